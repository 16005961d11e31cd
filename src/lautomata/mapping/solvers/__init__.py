"""Searching for a good schedule."""
