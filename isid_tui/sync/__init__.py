"""Reads from and writes to a curator's own bookmark server, on explicit request."""
