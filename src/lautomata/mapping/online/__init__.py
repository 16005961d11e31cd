"""Mapping while costs are unknown, or machines change."""
