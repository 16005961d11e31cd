"""The built-in ways of routing packets."""
