"""The thesis's experiments, with theory beside measurement."""
