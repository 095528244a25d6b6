"""The notes of bookmarks, read from the library on first use."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy import pyarrow as pa

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, pack_keys
from isid_tui.engine.text.strings import StringArray, store_strings
from isid_tui.library.queries import Connection
from isid_tui.library.queries.bookmarks import iter_bookmark_texts
from isid_tui.runtime.progress import report_progress

_NOTE_BATCH_SIZE = 100_000


@dataclass(frozen=True, eq=False)
class Notes(CacheEntry):
    """`by_post` has each post's ids in `texts`, in load order. A post that was saved again can have several."""

    texts: StringArray
    by_post: Ragged

    def get_texts(self, posts: Array) -> list[str]:
        """Returns the joined notes of each post id in `posts`."""
        return [join_notes(notes) for notes in self.texts.take_rows(self.by_post.take(posts))]

    def filter_posts_with_notes(self, posts: Array) -> Array:
        sizes, _ = self.by_post.locate_rows(posts)
        return posts[sizes > 0]


def join_notes(notes: list[str]) -> str:
    """Join `notes`, omitting any that is a duplicate or a substring of another."""
    distinct = list(dict.fromkeys(notes))
    maximal_notes = [note for note in distinct if not any(note in other for other in distinct if other != note)]
    return "\n\n".join(maximal_notes)


def build_notes(connection: Connection, posts: Posts, builder: EntryBuilder) -> Notes:
    keys = []

    def iter_texts() -> Iterator[pa.Array]:
        for user, raw_url, notes in iter_bookmark_texts(connection, "notes", _NOTE_BATCH_SIZE):
            report_progress("Reading notes")
            keys.append(pack_keys(user, raw_url))
            yield notes

    stored = store_strings(builder, iter_texts())
    post = posts.find_by_bookmarks(*arrays.unpack_keys(arrays.concatenate_arrays(keys, np.int64)))
    return Notes(stored, Ragged.from_groups(np.arange(len(stored), dtype=np.int32), by=post, min_row_count=len(posts)))
