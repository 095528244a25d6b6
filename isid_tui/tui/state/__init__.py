"""The open collection, and the background jobs and queries that run on it."""
