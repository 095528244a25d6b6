"""Patches a source document, so that an export differs from it only in the edited entries.

`patching` is the entry point. `source` parses the document with the readers, one of `patchers` turns the changes into
text replacements, and `verification` parses the result again. `patchers/interface.py` describes how to add a format.
"""
