"""Raw tags, the words (case-folded forms) that they map to, and the parents of nested tags."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.strings import StringArray, store_string_list, store_strings
from isid_tui.engine.text.tag_hierarchy import AncestorFinder, find_tag_ancestors
from isid_tui.runtime import files
lazy from isid_tui.engine.text.tag_normalization import fold_text, strip_separators


@dataclass(frozen=True, eq=False)
class RawTags:
    # The first `explicit_count` occur in the library. The rest occur only as parents of nested tags.
    texts: StringArray
    explicit_count: int
    # The sorted distinct folded forms, and the word id of each raw tag.
    words: StringArray
    word: Array
    # Parallel arrays of raw tag ids, sorted by child.
    child: Array
    parent: Array
    # A key is a word without its separators. These are the ones that differ from their word, in alphabetical order.
    keys: StringArray
    word_of_key: Array
    # A hash of the raw tags, used in the cache keys of derived data.
    content_key: str

    def __len__(self) -> int:
        return len(self.texts)

    def find_insertion_index(self, word: str) -> int:
        """Return the index at which `word` is, or would be inserted, in the sorted `words`."""
        return bisect_left(self.words, word)

    def find_word(self, raw_tag: str) -> int | None:
        return _find_sorted(self.words, fold_text(raw_tag))

    def find_nearest(self, raw_tag: str) -> int | None:
        """Return the id of `raw_tag`, or else of the first raw tag that folds to the same word, or None."""
        if (word := self.find_word(raw_tag)) is None:
            return None
        candidates = np.flatnonzero(self.word == word)
        texts = self.texts.take(candidates)
        return int(candidates[texts.index(raw_tag) if raw_tag in texts else 0])

    def find_word_ignoring_separators(self, raw_tag: str) -> int | None:
        """Returns the word id of `raw_tag`, or else of a word that differs only in separators, or None."""
        if (word := self.find_word(raw_tag)) is not None:
            return word
        key = strip_separators(fold_text(raw_tag))
        if (word := self.find_word(key)) is not None:
            return word
        index = _find_sorted(self.keys, key)
        return None if index is None else int(self.word_of_key[index])

    def find_words_by_key_prefix(self, prefix: str) -> list[int]:
        """Returns the ids of the words whose key starts with `prefix`.

        Of several words with separators and the same key, it may return only one.
        """
        words = [
            word
            for word in _find_prefix_range(self.words, prefix)
            if strip_separators(self.words[word]).startswith(prefix)
        ]
        return words + self.word_of_key[_find_prefix_range(self.keys, prefix)].tolist()

    def list_implicit_words(self) -> list[int]:
        """The words that occur only as a parent."""
        parents = self.word[self.explicit_count :]
        return np.setdiff1d(parents, self.word[: self.explicit_count]).tolist() if len(parents) else []

    def is_nested_under(self, raw_tag: str, parent: str) -> bool:
        is_child = self.word[self.child] == self.find_word_ignoring_separators(raw_tag)
        return self.find_word_ignoring_separators(parent) in self.word[self.parent[is_child]].tolist()


def _find_sorted(sorted_strings: StringArray, text: str) -> int | None:
    index = bisect_left(sorted_strings, text)
    return index if index < len(sorted_strings) and sorted_strings[index] == text else None


def _find_prefix_range(sorted_strings: StringArray, prefix: str) -> range:
    stop = bisect_right(sorted_strings, prefix, key=lambda text: text[: len(prefix)])
    return range(bisect_left(sorted_strings, prefix), stop)


def store_raw_tags(
    builder: EntryBuilder, explicit_tags: list[str], find_ancestors: AncestorFinder = find_tag_ancestors
) -> RawTags:
    return _store_folded_tags(builder, explicit_tags, list(map(fold_text, explicit_tags)), find_ancestors)


def extend_raw_tags(builder: EntryBuilder, raw_tags: RawTags, new_tags: list[str]) -> RawTags:
    """Append `new_tags` to `raw_tags`. The ids of the library's raw tags are preserved."""
    explicit_tags = raw_tags.texts.to_list()[: raw_tags.explicit_count] + new_tags
    folded = raw_tags.words.to_arrow(raw_tags.word[: raw_tags.explicit_count]).to_pylist()
    return _store_folded_tags(builder, explicit_tags, [*folded, *map(fold_text, new_tags)], find_tag_ancestors)


def _store_folded_tags(
    builder: EntryBuilder, explicit_tags: list[str], folded: list[str], find_ancestors: AncestorFinder
) -> RawTags:
    nested = find_ancestors(explicit_tags, folded)
    parents = dict.fromkeys(parent for _, parent in nested)
    index_by_tag = {raw_tag: index for index, raw_tag in enumerate(explicit_tags) if raw_tag in parents}
    implicit_tags = [parent for parent in parents if parent not in index_by_tag]
    index_by_tag |= {parent: index for index, parent in enumerate(implicit_tags, len(explicit_tags))}
    folded += map(fold_text, implicit_tags)

    words, word_of_raw_tag = _store_words(builder, folded)
    raw_tag_of_key = {key: index for index, word in enumerate(folded) if (key := strip_separators(word)) != word}
    keys = sorted(raw_tag_of_key)
    return RawTags(
        texts=store_string_list(builder, explicit_tags + implicit_tags),
        explicit_count=len(explicit_tags),
        words=words,
        word=word_of_raw_tag,
        child=np.array([child for child, _ in nested], np.int32),
        parent=np.array([index_by_tag[parent] for _, parent in nested], np.int32),
        keys=store_string_list(builder, keys),
        word_of_key=word_of_raw_tag[[raw_tag_of_key[key] for key in keys]],
        content_key=files.compute_short_hash(explicit_tags),
    )


def _store_words(builder: EntryBuilder, folded: list[str]) -> tuple[StringArray, Array]:
    """Store the sorted distinct words, and return them with the index of each element of `folded`."""
    encoded = pa.array(folded, pa.large_string()).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rank = np.argsort(order).astype(np.int32)
    words = store_strings(builder, [encoded.dictionary.take(order)])
    return words, rank[encoded.indices.to_numpy()]
