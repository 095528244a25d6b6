"""Accounts and their revisions: which exports are one person's, which is current, and what changed."""
