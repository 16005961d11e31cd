"""Shows results as tables and pages."""
