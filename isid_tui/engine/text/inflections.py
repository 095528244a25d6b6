"""Groups the inflected forms of words and phrases under the form that names them."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from isid_tui.engine.numeric.arrays import Array, stable_argsort
from isid_tui.engine.text.raw_tags import RawTags
lazy from isid_tui.engine.text.tag_normalization import TagNormalization
lazy from isid_tui.engine.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Inflections:
    """Parallel arrays of raw tag ids. A headword is the lemma if that occurs, else the most frequent form."""

    forms: Array
    headwords: Array

    def join_groups(self, raw_tags: RawTags, normalization: TagNormalization) -> TagNormalization:
        """Returns `normalization` with the group of each form merged into that of its headword."""
        groups = normalization.groups
        targets = np.arange(len(groups), dtype=groups.dtype)
        targets[groups[raw_tags.word[self.forms]]] = groups[raw_tags.word[self.headwords]]
        return replace(normalization, groups=targets[targets[groups]])

    def append_to_tags(self, tag_count: int, raw_tags: RawTags) -> Inflections:
        """Returns the ids in `raw_tags`, where `tag_count` tags precede the words. A form that is a tag is omitted."""
        is_tag = np.isin(raw_tags.word[self.forms + tag_count], raw_tags.word[:tag_count])
        return Inflections(self.forms[~is_tag] + tag_count, self.headwords[~is_tag] + tag_count)


def find_inflections(tokens: Tokens, lemmas: dict[str, str]) -> Inflections | None:
    """Returns indices into `tokens.words`, or None if `lemmas` is empty."""
    if not lemmas:
        return None
    forms_of_lemma = defaultdict(list)
    for word_id in stable_argsort(tokens.count_words(), descending=True).tolist():
        lemma = " ".join(lemmas.get(word, word) for word in tokens.words[word_id].split(" "))
        forms_of_lemma[lemma].append(word_id)
    pairs = []
    for lemma, forms in forms_of_lemma.items():
        headword = next((form for form in forms if tokens.words[form] == lemma), forms[0])
        pairs += [(form, headword) for form in forms if form != headword]
    forms_array, headwords = np.array(pairs, np.int32).reshape(-1, 2).T
    return Inflections(forms_array.copy(), headwords.copy())
