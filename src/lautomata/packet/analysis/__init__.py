"""Results, the static optimum, and the time to settle."""
