"""Row identities that are stable across tables, so that a cursor can stay on its item."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from isid_tui.model.rows import Row


@dataclass(frozen=True)
class TagKey:
    name: str


@dataclass(frozen=True)
class WordKey:
    name: str


@dataclass(frozen=True)
class TopicKey:
    tags: tuple[str, ...]


@dataclass(frozen=True)
class UrlKey:
    url: str


@dataclass(frozen=True)
class UserKey:
    name: str


@dataclass(frozen=True)
class SiteKey:
    name: str


@dataclass(frozen=True)
class PostKey:
    user: str
    url: str


@dataclass(frozen=True)
class StoryKey:
    kind: str
    word: str
    start: str

    @classmethod
    def from_row(cls, story: Row) -> StoryKey:
        return cls(story["kind"], story["words"][0], story["start"])


@dataclass(frozen=True)
class CommunityKey:
    """`tag` is the community's leading tag, which identifies it if its name has changed."""

    name: str
    tag: str

    @classmethod
    def from_row(cls, community: Row) -> CommunityKey:
        return cls(community["name"], next(iter(community["tags"]), ""))


@dataclass(frozen=True)
class ValuesKey:
    """The key of any other row: the values of its identifying columns."""

    values: tuple[object, ...]


class NodeKind(IntEnum):
    """The kind of a row in the topic outline. The last two are groups, which hold a tag's further rows."""

    TAG = 0
    TOPIC = 1
    PIN = 2
    MORE_TAGS = 3
    MORE_TOPICS = 4


@dataclass(frozen=True)
class NodeKey:
    """The key of an outline row other than a tag. A topic is listed under each of its tags, so it has a `parent`."""

    kind: NodeKind
    tags: tuple[str, ...]
    parent: str = ""


RowKey = TagKey | WordKey | TopicKey | UrlKey | UserKey | SiteKey | PostKey | StoryKey | NodeKey | ValuesKey


class NodeAction(Enum):
    EXPAND = auto()
    COLLAPSE = auto()
    # Expands the ancestors of a tag.
    REVEAL = auto()


@dataclass(frozen=True)
class ExpansionChange:
    """An action on the outline row with `key`."""

    key: RowKey
    action: NodeAction
