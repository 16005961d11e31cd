"""Mapping and scheduling task graphs on heterogeneous machines."""
