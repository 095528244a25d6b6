"""The review of a push, and its results."""
