"""Groups the events of pyromark's CommonMark parser into blocks of inline tokens."""

import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from typing import Any

lazy import pyromark

from isid_tui.model import limits
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import make_nesting_error
from isid_tui.readers.formats.markdown_inline import InlineToken

# CommonMark does not parse Markdown in an HTML block. An encoded space before the tag makes it inline HTML.
_HTML_BLOCK_START = re.compile(r"^((?:[ \t>]++|(?:[-*+]|\d++[.)])[ \t])*+)(?=<[A-Za-z/!?])", re.M)
_DEFINITION = re.compile(r"^[ \t]*+\[[^\[\]\n]++\]:[ \t]*+\S++", re.M)
_LABEL = re.compile(r"\[([^\[\]\n]++)\]")
_INLINE_ELEMENTS = frozenset(["Emphasis", "Strong"])

# (kind, line, inline tokens). The kind is a parser element that starts, such as Item, that name after a "/" where it
# ends, or the heading level H1 to H6 for the end of a heading. The tokens are those since the previous block event.
type BlockEvent = tuple[str, int, list[InlineToken]]


class MarkdownScanner:
    def __init__(self, context: ReadContext, text: str) -> None:
        self._context = context
        self._text = _HTML_BLOCK_START.sub(r"\1&#32;", text) if "<" in text else text

    def iter_blocks(self, first_line: int) -> Iterator[BlockEvent]:
        return self._scan_text(self._text, first_line, depth=0)

    def _scan_text(self, text: str, line: int, depth: int) -> Iterator[BlockEvent]:
        data = text.encode()
        offset = 0
        tokens: list[InlineToken] = []
        events: Iterator[Any] = iter(
            pyromark.events_with_range(text, options=pyromark.Options.ENABLE_TABLES, merge_text=True)
        )
        for event, span in events:
            if not tokens and (start := span["start"]) > offset:
                line += data.count(b"\n", offset, start)
                offset = start
            if type(event) is str:
                if event != "Rule":
                    tokens.append(("Break", None))
                continue
            [(kind, value)] = event.items()
            if kind != "Start" and kind != "End":
                tokens.append((kind, value))
                continue
            name = value if type(value) is str else next(iter(value))
            if name == "Link":
                tokens.append(("Link", value[name]["dest_url"]) if kind == "Start" else ("LinkEnd", None))
            elif name == "Image":
                tokens.append(("Image", value[name]["dest_url"]))
                _consume_element(events, name)
            elif name not in _INLINE_ELEMENTS:
                yield _get_block_kind(kind, name, value), line, tokens
                tokens = []
                if name == "CodeBlock":
                    code = _consume_element(events, name)
                    if value[name] == "Indented":
                        yield from self._scan_indented_text(code, line, depth + 1)

    @cached_property
    def _definitions(self) -> dict[str, str]:
        """The link reference definitions of the document, by label."""
        lines = map(str.strip, reversed(_DEFINITION.findall(self._text)))
        return {line[1 : line.index("]")].casefold(): line for line in lines}

    def _scan_indented_text(self, text: str, line: int, depth: int) -> Iterator[BlockEvent]:
        """Indented lines are lists that were nested carelessly, far more often than code."""
        if depth > limits.MAX_NESTING_DEPTH:
            raise make_nesting_error(self._context, line)
        labels = dict.fromkeys(map(str.casefold, _LABEL.findall(text)))
        definitions = [self._definitions[label] for label in labels if label in self._definitions]
        return self._scan_text("\n".join([textwrap.dedent(text).lstrip(" \t"), "", *definitions]), line, depth)


def _get_block_kind(event_kind: str, name: str, value: Any) -> str:
    if event_kind == "Start":
        return name
    return value[name] if name == "Heading" else f"/{name}"


def _consume_element(events: Iterator[Any], name: str) -> str:
    """Advances `events` past the end of the open element `name`, and returns its text."""
    texts = []
    depth = 1
    for event, _ in events:
        if isinstance(event, str):
            continue
        texts.append(event.get("Text", ""))
        depth += (name in event.get("Start", ())) - (event.get("End") == name)
        if not depth:
            break
    return "".join(texts)
