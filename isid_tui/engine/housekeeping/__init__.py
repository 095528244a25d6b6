"""Housekeeping tags: those that record a link's origin or status instead of its subject. See docs/method.md.

`association` measures how far a tag depends on the content of its posts, and `detection` applies the rules.
"""
