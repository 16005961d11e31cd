"""Circuit-switched routing."""
