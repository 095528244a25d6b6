"""Chunk sizes that make a small library take the code paths of a large one."""

from isid_tui.engine.index import post_builder
from isid_tui.engine.numeric import chunks
from isid_tui.library import writer

# The first gives each anchor a batch of its own. The second leaves several in a batch, for the loops within one.
SMALL_CHUNKS = [
    chunks.ChunkSizes(
        chunk_rows=3, chunk_entries=40, batch_posts=20, batch_entries=20, itemsets_per_chunk=4, bitset_words=2
    ),
    chunks.ChunkSizes(chunk_rows=2, chunk_entries=60, search_items=4, itemsets_per_chunk=30, bitset_words=20),
]


def use_small_chunks(monkeypatch, variant):
    """Splits the work on a small library into many chunks. The parity of `variant` selects from SMALL_CHUNKS."""
    monkeypatch.setattr(chunks, "sizes", SMALL_CHUNKS[variant % 2])
    monkeypatch.setattr(post_builder, "BOOKMARK_BATCH_SIZE", 30)
    monkeypatch.setattr(writer, "SEGMENT_BYTES", 1)
