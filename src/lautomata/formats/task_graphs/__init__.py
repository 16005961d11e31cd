"""A reader for each format of task graphs."""
