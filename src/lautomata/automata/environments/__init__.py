"""Worlds that answer an action with a response."""
