"""Lenient scanner for the HTML and XML of bookmark tools.

Real exports are often malformed, so the file is split at each entry and the chunks are parsed separately. A stray
`<script>` or `&` then affects only its own entry.
"""

import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from isid_tui.model import limits
from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import make_record_size_error, report_read_progress
from isid_tui.text.escaping import SMALL_COMMA

# Some writers escape nothing, so a quote ends a value only where another attribute or the tag's end follows.
ATTRIBUTE = re.compile(
    r"""[\s/]*+(?:([^\s=>/]++)(?:\s*+=\s*+(?:"((?:[^"]++|"(?![\s>]|/>|[\w-]++="))*+)"|'([^']*+)'|([^\s>]*+)))?|>)"""
)
_ESCAPED_COMMA = re.compile(r"&(?:#0*44|#[xX]0*2[cC]|comma);")
_TEXT_END = re.compile(r"</(?:a|h3|h1)\s*>|<dd\b", re.I)
_MAX_ATTRIBUTES = 100


@dataclass
class MarkupElement:
    line: int
    name: str
    attributes: dict[str, str]
    # From the end of the start tag to the next scanned element.
    trailing_markup: str

    @property
    def text(self) -> str:
        end = _TEXT_END.search(self.trailing_markup)
        inside = self.trailing_markup[: end.start()] if end else self.trailing_markup.partition("\n")[0]
        return " ".join(decode_references(inside).split())


def scan_elements(context: ReadContext, pattern: re.Pattern[bytes]) -> Iterator[MarkupElement]:
    """Yields the elements that `pattern` matches. Its last group captures the element's name."""
    with context.path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    line = 1
    start = 0
    for index, (match, next_match) in enumerate(pairwise(chain(pattern.finditer(data), [None]))):
        assert match and match.lastindex
        line += data[start : match.start()].count(b"\n")
        start = match.start()
        end = next_match.start() if next_match else len(data)
        if end - start > limits.MAX_RECORD_BYTES:
            raise make_record_size_error(context, line)
        if index % 2000 == 0:
            report_read_progress(context, start)
        chunk = data[match.end() : end].decode().replace("\r\n", "\n")
        yield MarkupElement(line, match[match.lastindex].decode().lower(), *_split_tag(chunk))


def _split_tag(chunk: str) -> tuple[dict[str, str], str]:
    """Returns the attributes at the start of `chunk`, and the text after the tag."""
    attributes = {}
    position = 0
    for _ in range(_MAX_ATTRIBUTES):
        match = ATTRIBUTE.match(chunk, position)
        if not match:
            break
        position = match.end()
        if not match[1]:
            break
        name = match[1].lower()
        value = match[match.lastindex or 1]  # A bare flag stands for its own name.
        if name == "tags":
            value = _ESCAPED_COMMA.sub(SMALL_COMMA, value)
        attributes[name] = value if name.startswith("icon") else decode_references(value)
    return attributes, chunk[position:]


def warn_truncated(context: ReadContext) -> None:
    context.facts.is_complete = False
    context.add_warning("The file ends in the middle of its list. If it was cut short, export it again.")
