"""`Curator`, which turns a curator's requests into decisions."""
