"""Results, bounds and formulas."""
