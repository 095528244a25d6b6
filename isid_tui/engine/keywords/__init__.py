"""The text of each URL as a keyword vector."""
