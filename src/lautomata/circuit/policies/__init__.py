"""The built-in ways of routing calls."""
