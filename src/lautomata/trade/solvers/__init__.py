"""Searching for the designs worth considering."""
