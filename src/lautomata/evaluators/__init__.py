"""Users' programs that score a mapping or a design: running them, and telling one from another."""
