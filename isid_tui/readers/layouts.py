"""Maps a table's columns to roles: the default column names of each role, and per-tool overrides."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

# Role -> the names of its columns.
Roles = dict[str, list[str]]

# The default column names of each role, in order of priority, as `normalize_name` returns them.
DEFAULT_COLUMN_NAMES = {
    "user": "user username userid login screenname owner account member person savedby postedby createdby addedby "
    "uid nick who",
    "url": "url href link uri address weburl pageurl linkurl bookmarkurl htmlurl givenurl resolvedurl website "
    "websiteurl resource item bookmark urlid resourceid itemid bookmarkid movieid artistid articleid",
    "tags": "tags taglist tagnames labels keywords hashtags topics documenttags categories",
    "tag": "tag tagname tagvalue label keyword category",
    "time": "time timestamp datetime starredat createdat created dateadded timeadded adddate addedat addedon added "
    "savedat savedon saved datesaved datecreated createddate createdon creationdate bookmarkedat postedat posted date "
    "saveddate addeddate timeutc dateutc ts when epoch unixtime updated updatedat",
    "title": "title pagetitle name headline",
    "notes": "notes note description extended comment comments summary excerpt",
    "text": "text content body fulltext",
    "private": "private isprivate privacy secret confidential hidden unlisted",
    "shared": "shared isshared public ispublic visibility",
    "folder": "folder folders",
    "category": "groupedunder category categories subcategory collection collections list lists group section",
    "deleted": "deleted isdeleted deletedat trashed istrashed trashedat intrash removed",
    "unread": "unread isunread toread readlater",
    "archived": "archived isarchived archivedat",
    "favorite": "favorite favourite favorited favourited isfavorite isfavourite isfav starred isstarred important",
    "score": "score points votes upvotes ups karma votecount numvotes upvotecount numpoints netvotes",
}
# Patterns for further columns of a role: Tag 1, Tag 2; Private bookmark, meta.private; a DOI beside a URL.
_NAME_PATTERNS = {
    "url": re.compile(r"doi"),
    "tag": re.compile(r"tag\d+"),
    "tags": re.compile(r"tags\d+"),
    "private": re.compile(r"priv[aé].*|.*private"),
}
PRIVACY_ROLES = ("private", "shared")
_MULTI_COLUMN_ROLES = ("notes", "private", "shared", "category", "deleted")
# Beside a DOI and one of these, a `date` column has publication dates.
_CITATION_COLUMNS = frozenset(["author", "authors", "journal", "publisher", "publication"])
# Columns whose values include "private" or "deleted".
STATUS_COLUMN_NAMES = ("status", "state", "access")
KNOWN_COLUMN_NAMES = frozenset(" ".join(DEFAULT_COLUMN_NAMES.values()).split())


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def is_known_column(name: str) -> bool:
    """Whether a column of this name is read in a table of no known tool."""
    name = normalize_name(name)
    return (
        name in KNOWN_COLUMN_NAMES
        or name in STATUS_COLUMN_NAMES
        or any(pattern.fullmatch(name) for pattern in _NAME_PATTERNS.values())
    )


@dataclass(frozen=True)
class Layout:
    """How one tool writes its columns."""

    name: str
    # The layout matches a table with all `signature_columns` and no `excluded_columns` (space-separated).
    signature_columns: str = ""
    excluded_columns: str = ""
    # If set, the layout matches only in this format, because its signature is ambiguous in others.
    required_format: str | None = None
    # Overrides of `DEFAULT_COLUMN_NAMES`. "" disables a role.
    roles: Mapping[str, str] = field(default_factory=dict)
    # The tag separator. If None, it is detected per file.
    separator: str | None = None
    ignored_folders: tuple[str, ...] = ()
    folder_separator: str | None = "/"
    # A column, and the pattern in it that marks a deleted or a private bookmark.
    deleted_when: tuple[str, str] | None = None
    private_when: tuple[str, str] | None = None
    # A column, and the pattern in it that marks an entry which the tool lists but the user did not save.
    unsaved_when: tuple[str, str] | None = None
    # For `unread`, `archived` and `favorite`: a column, and the pattern in it that sets the flag.
    flag_rules: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # Whether a file has only the latest bookmarks.
    is_feed: bool = False
    # The tool may have private bookmarks without marking them, so only those marked as shared are public.
    is_private_unless_marked: bool = False
    date_order: str | None = None
    text_is_html: bool = False
    notes_are_html: bool = False
    # Whether a small comma stands for a comma inside a tag.
    escapes_commas: bool = False
    # Whether the reader, not the file, names the columns. The report does not list such columns.
    is_internal: bool = False

    def assign_roles(self, names: Iterable[str], overrides: Mapping[str, str]) -> Roles:
        """Assigns the columns `names` to roles.

        `overrides` holds the --column options. Those that name an absent column are ignored.
        """
        columns_by_name: dict[str, str] = {}
        for name in names:
            columns_by_name.setdefault(normalize_name(name), name)
        columns_by_name.pop("", None)
        overrides = {
            role: normalize_name(name)
            for role, name in overrides.items()
            if not name or normalize_name(name) in columns_by_name
        }
        unassigned = {name: column for name, column in columns_by_name.items() if name not in overrides.values()}

        roles = {role: [columns_by_name[name]] for role, name in overrides.items() if name}
        for role, candidates in self._get_candidate_names(unassigned, overrides).items():
            if columns := self._match_columns(role, candidates.split(), unassigned):
                roles[role] = columns
        if "tags" in roles:
            roles.pop("tag", None)
        if "time" not in overrides and "date" in unassigned and roles.get("time") == [unassigned.get("time")]:
            roles["time"].append(unassigned["date"])  # Beside a date, a time is often only the time of day.

        # Categories are the tags of a table that has no others.
        tag_columns = roles.get("tags", []) + roles.get("tag", [])
        roles["category"] = [column for column in roles.get("category", []) if column not in tag_columns]
        return {role: roles[role] for role in DEFAULT_COLUMN_NAMES if roles.get(role)}

    def _get_candidate_names(self, unassigned: Mapping[str, str], overrides: Mapping[str, str]) -> dict[str, str]:
        names = {
            role: candidates
            for role, candidates in {**DEFAULT_COLUMN_NAMES, **self.roles}.items()
            if role not in overrides
        }
        if "time" in names and "doi" in unassigned and not _CITATION_COLUMNS.isdisjoint(unassigned):
            names["time"] = " ".join(name for name in names["time"].split() if name != "date")
        if "tags" in overrides or "tag" in overrides:
            return names | {"tags": "", "tag": ""}
        if names["tag"] and "tag" in unassigned:
            return names | {"tags": "tags"}  # A `tag` column has priority over keywords and categories.
        return names

    def _match_columns(self, role: str, candidates: list[str], unassigned: Mapping[str, str]) -> list[str]:
        exact_matches = [name for name in candidates if name in unassigned]
        pattern_matches = []
        if candidates and role in _NAME_PATTERNS:
            pattern_matches = [
                name for name in unassigned if _NAME_PATTERNS[role].fullmatch(name) and name not in exact_matches
            ]
        # If a tool has several time columns, each row uses the first that has a value.
        uses_all_matches = role in _MULTI_COLUMN_ROLES or (role == "time" and role in self.roles)
        return [
            unassigned[name] for name in (exact_matches if uses_all_matches else exact_matches[:1]) + pattern_matches
        ]


GENERIC_LAYOUT = Layout("table")


def build_tool_roles(**names: str) -> dict[str, str]:
    """Returns the role overrides for a tool's export, where `owner` and `category` may have other meanings."""
    return {"user": "user username", "tag": "", "category": "groupedunder"} | names
