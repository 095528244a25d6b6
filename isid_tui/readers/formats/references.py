"""What the formats of reference managers share."""

import re

from isid_tui.readers.cells.dois import resolve_doi
from isid_tui.readers.cells.url_detection import is_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.layouts import Layout, build_tool_roles

REFERENCE_LAYOUT = Layout("", roles=build_tool_roles(category="groups"), is_internal=True)
_DATE = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?:/(\d\d?:\d\d(?::\d\d)?)?|\.)?")


def select_url(*candidates: str) -> str | None:
    """Returns the first of `candidates` that is a DOI or a URL. A local attachment is not a link."""
    urls = map(resolve_doi, filter(None, candidates))
    return next((url for url in urls if is_url(url) and not url.startswith(("file:", "internal-pdf:"))), None)


def split_keywords(context: ReadContext, value: str) -> list[str]:
    """Splits at semicolons if `value` has any, since its keywords may then contain commas. Otherwise at commas."""
    return value.split(context.options.tag_separator or (";" if ";" in value else ","))


def normalize_date(value: str) -> str:
    """Rewrites 2020.03.04 and 2020/03/04/10:00:00 as ISO dates. Returns any other `value` unchanged."""
    if not (match := _DATE.fullmatch(value)):
        return value
    return f"{match[1]}-{match[2]:0>2}-{match[3]:0>2} {match[4] or ''}".strip()
