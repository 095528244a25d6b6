"""Browser profiles, recognised by their file names. Only their known bookmark files are read."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePath

from isid_tui.readers.schema.sensitive import ENCRYPTED_BOOKMARK_FILE
from isid_tui.readers.sources import reddit_export

# Any one of these files or directories identifies its parent directory as a profile.
_FIREFOX_MARKERS = """prefs.js, compatibility.ini, sessionstore.jsonlz4, sessionstore.js, sessionstore-backups,
    sessionCheckpoints.json, formhistory.sqlite, cookies.sqlite, key4.db, addonStartup.json.lz4, bookmarkbackups,
    browser-extension-data, extension-preferences.json, autofill-profiles.json"""
_CHROMIUM_MARKERS = """Secure Preferences, Web Data, Login Data, Visited Links, Top Sites, Current Session,
    Last Session, Current Tabs, Last Tabs, Session Storage, Local Extension Settings, Sync Extension Settings"""
_SAFARI_MARKERS = """History.db, LastSession.plist, RecentlyClosedTabs.plist, TopSites.plist, CloudTabs.db,
    SafariTabs.db, BrowserState.db, Form Values"""
# These identify a directory that contains a browser's profiles.
_CONTAINER_MARKERS = frozenset(["profiles.ini", "installs.ini", "Local State"])
_MARKERS = _CONTAINER_MARKERS | set(re.split(r",\s+", f"{_FIREFOX_MARKERS}, {_CHROMIUM_MARKERS}, {_SAFARI_MARKERS}"))
# Names that other directories use too. They count only beside one of the browser's own bookmark files.
_AMBIGUOUS_MARKERS = frozenset(
    "Preferences History Sessions Extensions Cookies extensions extensions.json addons.json storage".split()
)
_NATIVE_BOOKMARK_FILES = frozenset(["places.sqlite", "Bookmarks", "AccountBookmarks", "Bookmarks.plist"])
_EXPORTED_BOOKMARK_FILE = re.compile(r"bookmarks([-_ ].*)?\.(html?|json|jsonlz4|xbel)", re.I)
_BACKUP_DIRECTORY = "bookmarkbackups"
# The deepest bookmark file in a container is Profiles/NAME/places.sqlite.
_MAX_PROFILE_DEPTH = 2


def find_excluded_files(names: Collection[PurePath]) -> dict[PurePath, list[PurePath]]:
    """For each profile or Reddit export among the relative paths `names`: its files that must not be read."""
    children: dict[PurePath, set[str]] = defaultdict(set)
    for name in names:
        for path in [name, *name.parents][:-1]:
            children[path.parent].add(path.name)
    profiles = {directory for directory, entries in children.items() if _is_profile(entries)}
    excluded = defaultdict(list)
    for name in names if profiles else []:
        # The outermost profile decides, since an add-on's directory can look like a profile.
        profile = next((directory for directory in reversed(name.parents) if directory in profiles), None)
        if profile is None:
            continue
        is_container = not _CONTAINER_MARKERS.isdisjoint(children[profile])
        if not _is_bookmark_path(name.relative_to(profile), is_container) or _is_superseded(name, children):
            excluded[profile].append(name)
    return reddit_export.find_activity_files(names) | excluded


def describe_excluded_files(names: Collection[PurePath]) -> str:
    """`names` is one value of `find_excluded_files`."""
    if all(name.suffix == ".csv" for name in names) and any(map(reddit_export.is_activity_file, names)):
        return "of a Reddit export, where only saved posts and comments are read."
    return "of a browser profile, where only bookmark files are read."


def is_profile_data(path: Path) -> bool:
    """Whether the absolute `path` lies inside a profile on disk, and is not one of its bookmark files."""
    for directory in reversed(path.parents):
        markers = {marker for marker in _MARKERS - _CONTAINER_MARKERS if os.path.lexists(directory / marker)}
        # One marker may be a stray copy, which must not affect every file under its directory.
        if len(markers) > 1:
            relative_path = path.relative_to(directory)
            return relative_path.name != _BACKUP_DIRECTORY and not _is_bookmark_path(relative_path, is_container=False)
    return False


def _is_native_bookmark_file(name: str) -> bool:
    return name in _NATIVE_BOOKMARK_FILES or ENCRYPTED_BOOKMARK_FILE.fullmatch(name) is not None


def _is_profile(entries: set[str]) -> bool:
    has_native_bookmarks = any(map(_is_native_bookmark_file, entries))
    return not _MARKERS.isdisjoint(entries) or (has_native_bookmarks and not _AMBIGUOUS_MARKERS.isdisjoint(entries))


def _is_bookmark_path(relative_path: PurePath, is_container: bool) -> bool:
    *directories, name = relative_path.parts
    if directories[-1:] == [_BACKUP_DIRECTORY]:
        directories.pop()
    if not _is_native_bookmark_file(name) and not _EXPORTED_BOOKMARK_FILE.fullmatch(name):
        return False
    max_depth = _MAX_PROFILE_DEPTH if is_container else 0
    return len(directories) <= max_depth and _AMBIGUOUS_MARKERS.isdisjoint(directories[:1] + directories[-1:])


def _is_superseded(name: PurePath, children: dict[PurePath, set[str]]) -> bool:
    """Whether `name` is an encrypted copy of a plain file, or an older backup. Backup names sort by date."""
    if encrypted := ENCRYPTED_BOOKMARK_FILE.fullmatch(name.name):
        return encrypted[1] in children[name.parent]
    if name.parent.name != _BACKUP_DIRECTORY:
        return False
    backups = filter(_EXPORTED_BOOKMARK_FILE.fullmatch, children[name.parent])
    return "places.sqlite" in children[name.parent.parent] or name.name != max(backups, default="")
