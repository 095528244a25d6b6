"""The tag tree: a forest inferred from usage, names and nested tags. `tree.py` is the entry point."""
