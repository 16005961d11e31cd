"""Learners that are driven from Python."""
