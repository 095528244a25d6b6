"""Substring matching on a string array under `normalize_for_search`, without an inverted index."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import Memo, memoized
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search.text_index import PROGRESS_LABEL
from isid_tui.engine.text.strings import StringArray, store_strings
from isid_tui.engine.view import View
from isid_tui.runtime.progress import report_progress
from isid_tui.text.matching import normalize_for_search

_BATCH_SIZE = 100_000
# Up to this many strings are folded directly, so that filtering a short list never builds the cache entry.
_MAX_UNCACHED_STRINGS = 300


@dataclass(frozen=True, eq=False)
class _FoldedVariants(CacheEntry):
    """The folded forms of the strings that folding changes in more than case, and the ids of those strings."""

    ids: Array
    texts: StringArray


class FoldedStrings:
    """Scans the original strings, and the cached folded forms of the few that differ from them."""

    def __init__(self, view: View, name: str, strings: StringArray, is_percent_encoded: bool = False) -> None:
        """`name` is the cache key of `strings` within the library version of `view`."""
        self._cache = view.version.cache
        self._name = name
        self._strings = strings
        self._is_percent_encoded = is_percent_encoded
        self.memo: Memo = {}

    def mask_containing(self, text: str, ids: Array | None = None) -> Array:
        """Returns a mask over `ids` (default: all) of the strings that contain `text`. An id of -1 never matches."""
        query = normalize_for_search(text)
        mask = self._strings.mask_containing(query, ids)
        if ids is not None and len(ids) <= _MAX_UNCACHED_STRINGS:
            return mask | np.array([query in self._fold_string(string) for string in self._strings.take(ids)], bool)
        variants = self._get_variants()
        # The last element is for an id of -1.
        is_match = np.zeros(len(self._strings) + 1, bool)
        is_match[variants.ids] = variants.texts.mask_containing(query, is_folded=True)
        return mask | (is_match[:-1] if ids is None else is_match[ids])

    def find_ids(self, find: Callable[[StringArray], Array]) -> Array:
        """Returns the ids that `find` selects among the strings, which must be lower-case, or their folded forms."""
        variants = self._get_variants()
        return np.append(find(self._strings), variants.ids[find(variants.texts)])

    def _fold_string(self, string: str) -> str:
        return normalize_for_search(unquote(string) if self._is_percent_encoded else string)

    @memoized
    def _get_variants(self) -> _FoldedVariants:
        return self._cache.get_or_build_entry(
            f"folded-{self._name}", _FoldedVariants, self._build_variants, PROGRESS_LABEL
        )

    def _build_variants(self, builder: EntryBuilder) -> _FoldedVariants:
        all_strings = self._strings.to_arrow()
        ids = []

        def iter_batches() -> Iterator[pa.Array]:
            for start in range(0, len(all_strings), _BATCH_SIZE):
                report_progress(PROGRESS_LABEL, start / len(all_strings))
                batch = all_strings[start : start + _BATCH_SIZE]
                may_differ = pc.invert(pc.string_is_ascii(batch))
                if self._is_percent_encoded:
                    may_differ = pc.or_(may_differ, pc.match_substring(batch, "%"))
                candidates = batch.filter(may_differ).to_pylist()
                folded = list(map(self._fold_string, candidates))
                differs = np.array([new != old.lower() for new, old in zip(folded, candidates, strict=True)], bool)
                ids.append(start + pc.indices_nonzero(may_differ).to_numpy().astype(np.int32)[differs])
                yield pa.array(folded, batch.type).filter(differs)

        texts = store_strings(builder, iter_batches())
        return _FoldedVariants(arrays.concatenate_arrays(ids, np.int32), texts)


@memoized
def get_folded_words(view: View) -> FoldedStrings:
    raw_tags = view.get_tagging().raw_tags
    return FoldedStrings(view, f"words-{raw_tags.content_key}-{view.scope.subjects}", raw_tags.words)


@memoized
def get_folded_users(view: View) -> FoldedStrings:
    return FoldedStrings(view, "users", view.get_posts().users)


@memoized
def get_folded_titles(view: View) -> FoldedStrings:
    return FoldedStrings(view, "titles", view.get_posts().titles)


@memoized
def get_folded_urls(view: View) -> FoldedStrings:
    return FoldedStrings(view, "urls", view.get_posts().raw_urls, is_percent_encoded=True)


@memoized
def get_folded_sites(view: View) -> FoldedStrings:
    return FoldedStrings(view, "sites", view.get_sites().names)
