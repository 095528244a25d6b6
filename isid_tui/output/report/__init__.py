"""The digest of a period."""
