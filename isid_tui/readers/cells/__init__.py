"""Reads the values in a column, whatever the format: URLs, dates, flags and tags."""
