"""The tagged links of each collection, and of a community's most active members, as personal collections."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

import isid_tui
from benchmarks.quality.data import Experiment
from isid_tui.model.rows import LinkRow

_MAX_LINKS = 20_000
_MEMBER_COUNT = 2
_MIN_LINKS_PER_MEMBER = 1_000


@dataclass(frozen=True)
class LinkSet:
    """One link for each URL, newest first."""

    name: str
    links: list[LinkRow]

    @property
    def is_personal(self) -> bool:
        return len({link["user"] for link in self.links}) == 1

    def strip_notes(self) -> LinkSet:
        return LinkSet(f"{self.name}, titles only", [link | {"notes": ""} for link in self.links])

    def list_note_variants(self) -> list[LinkSet]:
        return [self, self.strip_notes()] if any(link["notes"] for link in self.links) else [self]


def iter_link_sets(experiment: Experiment) -> Iterator[LinkSet]:
    for data in experiment.data_sets:
        links = list({link["url"]: link for link in data.open().links() if link["tags"]}.values())
        yield LinkSet(data.name, links[:_MAX_LINKS])
        members = Counter(link["user"] for link in links)
        for number, (user, count) in enumerate(members.most_common(_MEMBER_COUNT), 1):
            if _MIN_LINKS_PER_MEMBER <= count < len(links):
                yield LinkSet(f"{data.name}, member {number}", [link for link in links if link["user"] == user])


def open_links(experiment: Experiment, links: list[LinkRow], **settings: object) -> isid_tui.Collection:
    return experiment.open(pa.Table.from_pylist(links), **settings)
