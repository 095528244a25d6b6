"""Remotes: pulling an account from a bookmark server, and pushing decisions to it."""
