"""Users' programs that score a mapping or a design: running them, and telling one from another."""

TIMEOUT = 60.0
"""The seconds that one evaluation may take, by default."""
