"""Detects likely spam. Each kind has a module, and `detection.py` runs and caches them."""
