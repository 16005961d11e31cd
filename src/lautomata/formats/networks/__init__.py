"""A reader for each format of networks."""
