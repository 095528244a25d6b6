"""Rules that several export formats share, so that an importer neither publishes nor runs anything."""

import re

from isid_tui.model.entries import ExportEntry

_SCRIPT_SCHEME = re.compile(r"(?:javascript|vbscript|data):", re.I)


def needs_private_flag(entry: ExportEntry) -> bool:
    """For formats without private tags, where an entry with one is flagged private as a whole."""
    return entry.private or bool(entry.private_tags)


def is_script_url(url: str) -> bool:
    if url.startswith("http"):
        return False
    # A browser ignores spaces and control codes in a scheme.
    return _SCRIPT_SCHEME.match(re.sub(r"[\x00-\x20]", "", url)) is not None
