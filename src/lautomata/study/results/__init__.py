"""Storing a study's runs, and what follows from them."""
