"""Checks that well-known events are detected in the collections that cover their dates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import isid_tui
from benchmarks.quality.data import Experiment, format_table


class KnownStory(NamedTuple):
    """`since` is when the collection first shows it."""

    collection: str
    word: str
    kind: str
    since: str


KNOWN_STORIES = [
    KnownStory("lobsters", "heartbleed", "event", "2014-04-07"),
    KnownStory("lobsters", "swift", "event", "2014-06-02"),
    KnownStory("lobsters", "shellshock", "event", "2014-09-22"),
    KnownStory("lobsters", "left-pad", "event", "2016-03-24"),
    KnownStory("lobsters", "sha1", "event", "2017-02-23"),
    KnownStory("lobsters", "cloudflare", "event", "2017-02-23"),
    KnownStory("lobsters", "wannacry", "event", "2017-05-15"),
    KnownStory("lobsters", "equifax", "event", "2017-09-07"),
    KnownStory("lobsters", "krack", "event", "2017-10-16"),
    KnownStory("link-blog", "openid", "phase", "2006-12"),
]


def _build_row(collection: isid_tui.Collection, known: KnownStory) -> list[object]:
    matches = collection.stories(known.kind).filter(f'"{known.word}"')
    if not matches:
        return [known.word, known.kind, known.since, "not found", "", "", ""]
    story = matches[0]
    headings = re.findall(r"^## (.*)", isid_tui.digest(collection, known.since[:7]), re.MULTILINE)
    section_number = headings.index(story["name"]) + 1 if story["name"] in headings else "none"
    return [known.word, known.kind, known.since, story["name"], story["start"], story["end"], section_number]


def generate_report(experiment: Experiment) -> Iterator[str]:
    rows = (
        _build_row(data.open(), known)
        for known in KNOWN_STORIES
        if (data := experiment.find_data_set(known.collection))
    )
    yield from format_table(["word", "kind", "expected from", "story", "start", "end", "section of its digest"], rows)
