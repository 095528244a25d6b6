"""Chunk sizes for bulk array operations, chosen to fit the CPU cache and to bound memory use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ChunkSizes:
    """Results do not depend on these sizes. An entry is one tag on one post."""

    # At most 2**15, so that a row index within a chunk fits in 64 bits beside an id and a day.
    chunk_rows: int = 1 << 15
    chunk_entries: int = 1 << 18
    # Limits on a batch of anchor tags that are projected together.
    batch_posts: int = 120_000
    batch_entries: int = 600_000
    # The number of items per pyfim call, whose running time is quadratic in it.
    search_items: int = 500
    # The number of itemsets converted from Python objects to arrays at a time.
    itemsets_per_chunk: int = 1 << 17
    # The number of 64-bit words of bitsets intersected at a time.
    bitset_words: int = 1 << 18


# Access this as `chunks.sizes` at each use: a child process replaces it with its parent's value.
sizes = ChunkSizes()
