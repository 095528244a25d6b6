"""Recommended links and similar users. docs/method.md gives the formulas."""
