"""What every result has: its summary, its wording and the look of its figures."""
