"""Tag usage by distinct URL: frequency, agreement between users, and the inclusion of one tag in another."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.columns import Columns
from isid_tui.runtime.progress import map_in_threads

_PARENT_BITS = 11
_COUNT_BITS = 20
_MAX_COUNT = (1 << _COUNT_BITS) - 1
# The numbers of most frequent tags that are candidate parents, and that get an inferred parent.
MAX_PARENT_COUNT = 1 << _PARENT_BITS
MAX_CHILD_COUNT = 50_000
# The number of URLs that are sampled for a candidate parent, and for a less frequent tag.
_FREQUENT_SAMPLE_SIZE = 400
_RARE_SAMPLE_SIZE = 10
# Only a URL's most assigned tags count as its candidate parents.
_MAX_TAGS_PER_URL = 20


@dataclass(frozen=True, eq=False)
class Inclusions(Columns):
    """One row per pair of tags that share a URL, sorted by `child` and then by `parent`.

    `degree` is the fuzzy inclusion of the child in the parent. It is P(parent | child) if each URL has one post.
    """

    child: Array
    parent: Array
    degree: Array


@dataclass(frozen=True, eq=False)
class TagUsage:
    """Each array has one element for each of the `MAX_CHILD_COUNT` most frequent tags."""

    # The number of tagged URLs in the collection.
    url_total: int
    url_counts: Array
    sample_sizes: Array
    # The fraction of the tag's posts that have no other tag.
    sole_rates: Array
    # The number of the tag's posts whose URL another user also tagged.
    shared_post_counts: Array
    # For such a post, the mean fraction of the other users who assigned the tag too.
    agreement: Array
    inclusions: Inclusions

    @property
    def base_rates(self) -> Array:
        """The fraction of tagged URLs that have each tag."""
        return np.maximum(self.url_counts, 1) / max(self.url_total, 1)


def measure_usage(index: TagIndex) -> TagUsage:
    urls, user_counts = _count_users_by_url(index)
    is_tagged = index.postings.by_post.sizes > 0
    tagger_counts = arrays.count_ids(len(index.url_post_counts), index.posts.url, is_tagged)
    max_sizes = np.where(np.arange(len(urls)) < MAX_PARENT_COUNT, _FREQUENT_SAMPLE_SIZE, _RARE_SAMPLE_SIZE)
    sample_sizes = np.minimum(urls.sizes, max_sizes)
    profiles = _UrlProfiles.build(urls, user_counts, len(tagger_counts))
    return TagUsage(
        int(np.count_nonzero(tagger_counts)),
        urls.sizes,
        sample_sizes,
        _measure_sole_rates(index)[: len(urls)],
        *_measure_agreement(urls, user_counts, tagger_counts),
        _measure_inclusions(urls, user_counts, sample_sizes, profiles),
    )


def _measure_sole_rates(index: TagIndex) -> Array:
    by_post = index.postings.by_post
    sole_tags = by_post.values[by_post.offsets[:-1][by_post.sizes == 1]]
    return arrays.count_ids(len(index.counts), sole_tags) / np.maximum(index.counts, 1)


def _count_users_by_url(index: TagIndex) -> tuple[Ragged, Array]:
    """Returns each tag's distinct URLs, and parallel to them, the number of users who assigned it to each."""
    by_tag = index.postings.by_tag

    def count_chunk(chunk: slice) -> tuple[Ragged, Array]:
        sizes, entries = by_tag.locate_slice(chunk)
        keys = arrays.pack_keys(arrays.expand_row_indices(sizes), index.posts.url[by_tag.values[entries]])
        keys, counts = arrays.count_unique(keys)
        row, url = arrays.unpack_keys(keys)
        offsets = arrays.compute_offsets(np.bincount(row, minlength=len(sizes)))
        return Ragged(offsets, url.astype(np.int32)), counts.astype(np.int32)

    chunks = arrays.iter_chunks(by_tag.offsets[: MAX_CHILD_COUNT + 1])
    parts = list(map_in_threads(count_chunk, chunks, "Building the tag tree"))
    user_counts = arrays.concatenate_arrays([counts for _, counts in parts], np.int32)
    return Ragged.concatenate([urls for urls, _ in parts], np.int32), user_counts


def _measure_agreement(urls: Ragged, user_counts: Array, tagger_counts: Array) -> tuple[Array, Array]:
    """Returns `TagUsage.shared_post_counts` and `TagUsage.agreement`."""
    shared_post_counts = np.zeros(len(urls))
    agreement_sums = np.zeros(len(urls))
    for chunk in arrays.iter_chunks(urls.offsets):
        sizes, entries = urls.locate_slice(chunk)
        row = arrays.expand_row_indices(sizes)
        other_counts = tagger_counts[urls.values[entries]] - 1
        counts = user_counts[entries].astype(float)
        shared_post_counts[chunk] = np.bincount(row, counts * (other_counts > 0), len(sizes))
        agreement_sums[chunk] = np.bincount(row, counts * (counts - 1) / np.maximum(other_counts, 1), len(sizes))
    return shared_post_counts, agreement_sums / np.maximum(shared_post_counts, 1)


@dataclass(frozen=True, eq=False)
class _UrlProfiles:
    """Each URL's candidate parents, most assigned first. A value packs a complemented user count and a tag id."""

    rows: Ragged

    @classmethod
    def build(cls, urls: Ragged, user_counts: Array, url_count: int) -> _UrlProfiles:
        sizes, entries = urls.locate_slice(slice(0, min(len(urls), MAX_PARENT_COUNT)))
        values = (_MAX_COUNT - np.minimum(user_counts[entries], _MAX_COUNT)) << _PARENT_BITS
        values |= np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        keys = arrays.pack_keys(urls.values[entries], values)
        keys.sort()
        offsets = arrays.compute_offsets(arrays.count_ids(url_count, urls.values[entries]))
        # The cast keeps the low 32 bits.
        return cls(Ragged(offsets, keys.astype(np.int32)))

    def get_tags(self, urls: Array) -> tuple[Array, Array, Array]:
        """Returns three parallel arrays: an index into `urls`, a tag id, and its user count on that URL."""
        starts = self.rows.offsets[urls]
        sizes = np.minimum(self.rows.offsets[urls + 1] - starts, _MAX_TAGS_PER_URL)
        values = self.rows.values[arrays.concatenate_ranges(starts, sizes)]
        return arrays.expand_row_indices(sizes), values & (MAX_PARENT_COUNT - 1), _MAX_COUNT - (values >> _PARENT_BITS)


def _measure_inclusions(urls: Ragged, user_counts: Array, sample_sizes: Array, profiles: _UrlProfiles) -> Inclusions:
    """Computes Σ min(child, parent) / Σ child over a systematic sample of each child's URLs (Kosko's subsethood).

    A tag's weight on a URL is the square root of its user count, so that no popular URL dominates.
    """

    def measure_chunk(chunk: slice) -> Inclusions:
        sizes = sample_sizes[chunk]
        url_counts, _ = urls.locate_slice(chunk)
        row = arrays.expand_row_indices(sizes)
        rank = np.arange(len(row)) - arrays.compute_offsets(sizes)[row]
        entries = urls.offsets[chunk.start + row] + rank * url_counts[row] // sizes[row]
        child_counts = user_counts[entries]
        sample, parent, parent_counts = profiles.get_tags(urls.values[entries])
        keys = row[sample] << _PARENT_BITS | parent
        order = arrays.stable_argsort(keys)
        pair_keys, pair_sizes = arrays.run_length_encode(keys[order])
        weights = np.sqrt(np.minimum(child_counts[sample], parent_counts))[order]
        overlaps = np.bincount(arrays.expand_row_indices(pair_sizes), weights)
        pair_row = pair_keys >> _PARENT_BITS
        pairs = Inclusions(
            (chunk.start + pair_row).astype(np.int32),
            (pair_keys & (MAX_PARENT_COUNT - 1)).astype(np.int32),
            (overlaps / np.bincount(row, np.sqrt(child_counts))[pair_row]).astype(np.float32),
        )
        return pairs.select_rows(pairs.child != pairs.parent)

    chunks = arrays.iter_chunks(arrays.compute_offsets(sample_sizes), max_entries=1 << 14)
    return Inclusions.concatenate(list(map_in_threads(measure_chunk, chunks, "Building the tag tree")))
