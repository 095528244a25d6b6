"""Derived arrays on disk. They are memory-mapped, so opening takes the same time at any size.

Any part of the cache may be deleted at any moment, by eviction or by the user. Mapped arrays stay readable,
and missing entries are rebuilt.
"""

from isid_tui.engine.cache.directories import CacheDirectory
from isid_tui.engine.cache.entries import CacheEntry
lazy from isid_tui.engine.cache.builder import ArrayWriter, EntryBuilder

__all__ = ["ArrayWriter", "CacheDirectory", "CacheEntry", "EntryBuilder"]
