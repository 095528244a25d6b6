"""Plots and timelines drawn with characters."""
