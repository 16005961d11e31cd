"""Scoring one design, and keeping the scores."""
