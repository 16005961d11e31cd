"""Task graphs and machines."""
