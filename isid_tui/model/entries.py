"""The input of a full export: entries, and the sources that they were read from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum


class DocumentFormat(StrEnum):
    """The formats whose source documents are retained, so that an export can patch them."""

    NETSCAPE_HTML = "netscape-html"
    # The plain lists of Pocket and Instapaper.
    LIST_HTML = "list-html"
    PINBOARD_JSON = "pinboard-json"
    POSTS_XML = "posts-xml"
    FIREFOX_JSON = "firefox-json"
    KARAKEEP_JSON = "karakeep-json"
    XBEL = "xbel"
    CSV = "csv"


@dataclass
class SourceFacts:
    """File-level metadata that a reader collects. The library stores it with the source."""

    # None if the file cannot be patched, or must not be retained.
    document_format: DocumentFormat | None = None
    # False for a feed, a part of a split export, one page of a list, a truncated file and a history of visits.
    is_complete: bool = True
    # A history of visits, of which no copy may be kept outside the library.
    is_history: bool = False
    # Whether an entry that was skipped, such as a note without a link, is private.
    has_private_skipped_entries: bool = False
    # The latest modification or export time that the content states, in seconds since 1970.
    last_modified: int | None = None
    # For each field that isid does not store, such as an icon or a keyword: the number of entries that have it.
    unstored_fields: dict[str, int] = field(default_factory=dict)
    # For each kind of entry that is no post, such as a bookmarklet or a separator: how many the file has.
    unstored_entries: dict[str, int] = field(default_factory=dict)
    # For a directory of notes: a key of its absolute path. Each load of it supersedes the previous one.
    directory: str | None = None
    # For a pull: the name and the base URL of its remote.
    remote_name: str | None = None
    remote_url: str | None = None


@dataclass(frozen=True)
class ExportedSource:
    """A current source with posts in an export. `format` is the name in the load report."""

    id: int
    name: str
    format: str
    facts: SourceFacts


@dataclass(slots=True)
class ExportEntry:
    """One user's bookmark of one raw URL in one folder, with the decisions applied to its tags."""

    user: str
    url: str
    title: str = ""
    notes: str = ""
    # ISO 8601 in UTC.
    time: str | None = None
    private: bool = False
    tags: list[str] = field(default_factory=list)
    # A subset of `tags`.
    private_tags: list[str] = field(default_factory=list)
    # The tags that come from its folder or its categories. They are not in `tags`.
    folder_tags: list[str] = field(default_factory=list)
    # The path of folder names, from the top down.
    folder: list[str] = field(default_factory=list)
    unread: bool = False
    archived: bool = False
    favorite: bool = False
    score: float | None = None
    has_page_text: bool = False
    # Whether some tag was assigned on a later day than `time`.
    has_later_tags: bool = False


# Takes an entry's raw URL, explicit tags and folder tags, as read. Returns its new explicit tags, or None to delete it.
type EditEntry = Callable[[str, Sequence[str], Sequence[str]], list[str] | None]
