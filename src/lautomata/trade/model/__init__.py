"""Slots, components and goals."""
