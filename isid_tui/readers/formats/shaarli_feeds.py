"""What Shaarli's feeds do differently: the description is the note, and ends with a generated link."""

import re

from isid_tui.readers.cells.markup import decode_references, strip_html
from isid_tui.readers.cells.url_detection import is_url
from isid_tui.readers.raw_rows import Record

# "Permalink" or "Direct link", in the site's language: after a dash, or in parentheses in early versions.
_TRAILER = re.compile(r'<br\s*+/?>\s*+(?:&#8212;|&mdash;|—|\()\s*+<a href="([^"]*+)"[^<>]*+>[^<>]*+</a>\)?\s*+$')


def read_description(description: str, link: str | None, entry_id: str | None) -> Record:
    """Returns the `url`, `notes` and `text` of an entry whose HTML description is `description`."""
    trailer = _TRAILER.search(description)
    if trailer:
        description = description[: trailer.start()]
        # With permalinks enabled, the entry links to Shaarli, and only the trailer has the bookmark's URL.
        if link == entry_id and is_url(direct_url := decode_references(trailer[1])):
            link = direct_url
    return {"url": link, "notes": strip_html(description), "text": ""}
