"""Adds sources to a library and removes them."""
