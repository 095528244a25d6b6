"""Writes tables and whole collections to files."""
