"""Names a story by its terms as its titles spell them, by a phrase that they share, or by its central title."""

import math
import re
import textwrap
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.analysis.similarity import compute_centrality
from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.stories.timeline import Timeline
from isid_tui.engine.view import View
from isid_tui.model.settings import StoryKind, Subjects
from isid_tui.runtime import files
lazy from isid_tui.engine.stories.phrases import Mentions
lazy from isid_tui.engine.stories.records import StoryRecord
lazy from isid_tui.engine.stories.titles import read_titles, select_distinct_links
lazy from isid_tui.engine.text.tag_normalization import STOP_WORDS, fold_text, make_loose_key

_CACHED_NAME_COUNT = 20
_SAMPLE_SIZE = 60
# Thresholds for including any term other than the highest-scoring one.
_MIN_MENTIONS = 2
_MIN_TITLE_FRACTION = 0.3
_MIN_SUBSTITUTE_FRACTION = 0.8
_MAX_COMPOUND_NAME_LENGTH = 36
# One title cannot represent an event with more links than this.
_MAX_LINK_COUNT_FOR_TITLE = 12
_MAX_TITLE_LENGTH = 48
_MIN_CLAUSE_WORDS = 3
_CLAUSE_SEPARATOR = re.compile(r"\s+[-–—|·»~/]+\s+|[:;]\s+|(?<=[a-z]{3}[?!.])\s+|\s*[(\[][^)\]]*[)\]]\s*")


@dataclass(frozen=True, eq=False)
class _StoryNames(CacheEntry):
    names: list[str]


@dataclass(frozen=True)
class _NameCandidate:
    """A term as a phrase. `is_weak` is true for one common word that is not a tag, such as "beating"."""

    text: str
    title_count: int
    is_weak: bool


def list_term_names(view: View, story: StoryRecord) -> list[str]:
    """Returns the folded names of the terms. If a tag and a word have the same key, only the word is listed."""
    names: dict[str, str] = {}
    for term in story.terms:
        name = fold_text(term.get_name(view))
        key = make_loose_key(name)
        if key not in names or term.subjects is Subjects.WORDS:
            names[key] = name
    return list(names.values())


def get_story_name(view: View, timeline: Timeline, story: int) -> str:
    """Returns the name of `story`. Those of the first stories are cached, since naming loads Arrow and a dictionary."""

    def build_entry(_: EntryBuilder) -> _StoryNames:
        stories = range(min(_CACHED_NAME_COUNT, len(timeline.kind)))
        return _StoryNames([_build_story_name(view, timeline.get_record(each)) for each in stories])

    if story in timeline.names:
        return timeline.names[story]
    if story < _CACHED_NAME_COUNT:
        key = files.compute_short_hash(timeline.items.values.tolist(), timeline.posts.sizes.tolist())
        entry = view.cache.get_or_build_entry(f"story-names-{key}", _StoryNames, build_entry, "Naming stories")
        timeline.names.update(enumerate(entry.names))
    else:
        timeline.names[story] = _build_story_name(view, timeline.get_record(story))
    return timeline.names[story]


def _build_story_name(view: View, story: StoryRecord) -> str:
    if not math.isnan(story.annual_change) and story.terms[0].subjects is Subjects.TAGS:
        return story.terms[0].get_name(view)  # As in the table of growth.
    sample = sample_ids(story.posts, _SAMPLE_SIZE)
    sample = sample[select_distinct_links(view, sample)]
    titles = read_titles(view, sample)
    top_term, *other_terms = list_term_names(view, story)
    tag_keys = {make_loose_key(term.get_name(view)) for term in story.terms if term.subjects is Subjects.TAGS}

    def build_candidate(term: str, texts: list[str]) -> _NameCandidate | None:
        if not (mentions := Mentions.find(term, texts)):
            return None
        text = mentions.build_phrase()
        is_weak = " " not in text and make_loose_key(term) not in tag_keys and mentions.is_common_word()
        return _NameCandidate(text, len(mentions), is_weak)

    top = build_candidate(top_term, titles) or build_candidate(top_term, view.get_notes().get_texts(sample))
    # A tag that occurs in no text is replaced only by a word that occurs in nearly all titles.
    min_count = max(_MIN_MENTIONS, (_MIN_TITLE_FRACTION if top else _MIN_SUBSTITUTE_FRACTION) * len(titles))
    others = filter(None, (build_candidate(term, titles) for term in other_terms))
    candidates = [*filter(None, [top]), *(other for other in others if other.title_count >= min_count)]
    if names := [candidate.text for candidate in candidates if not candidate.is_weak]:
        return _join_names(names)
    if top and story.kind is StoryKind.EVENT and len(sample) <= _MAX_LINK_COUNT_FOR_TITLE:
        return _shorten_central_title(view, sample, titles, top_term) or top.text
    return top.text if top else top_term


def _join_names(names: list[str]) -> str:
    """Returns the first of `names`, joined with the next that is capitalized and adds a word."""
    first, *others = names
    first_key = make_loose_key(first)
    for other in others:
        other_key = make_loose_key(other)
        if first_key != other_key and other_key.startswith(first_key) and " " in other:
            return other
        is_new = first_key not in other_key and other_key not in first_key
        if is_new and not other.islower() and len(name := f"{first} and {other}") <= _MAX_COMPOUND_NAME_LENGTH:
            return name
    return first


def _shorten_central_title(view: View, posts: Array, titles: list[str], term: str) -> str:
    """Returns the most central of the `titles` of `posts` that mention `term`, shortened. "" if none does."""
    index = view.get_index()
    selection = Selection(index, posts, index.posts.day[posts])
    centrality = compute_centrality(view, selection)[np.searchsorted(selection.urls.ids, index.posts.url[posts])]
    mentions = Mentions.find(term, [titles[position] for position in np.argsort(-centrality, kind="stable")])
    return shorten_title(mentions.matches[0].string, term) if mentions else ""


def shorten_title(title: str, term: str) -> str:
    """Returns the clause of `title` that has `term`, unless it is only a word or two, truncated at a word boundary."""
    clauses = Mentions.find(term, _CLAUSE_SEPARATOR.split(title)).matches
    if clauses and len(clauses[0].string.split()) >= _MIN_CLAUSE_WORDS:
        title = clauses[0].string
    title = " ".join(title.split()).rstrip(".")
    if len(title) <= _MAX_TITLE_LENGTH:
        return title
    words = textwrap.wrap(title, _MAX_TITLE_LENGTH - 1, break_on_hyphens=False)[0].split()
    while len(words) > 1 and words[-1].lower() in STOP_WORDS:
        words.pop()
    return " ".join(words).rstrip(",:;") + "…"
