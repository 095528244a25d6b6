"""Summaries of a whole view: tag and URL statistics, themes and similar links."""
