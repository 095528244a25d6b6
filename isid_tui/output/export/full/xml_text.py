"""Text as well-formed XML."""

import html
import re
from collections.abc import Iterator, Mapping

from isid_tui.text.escaping import encode_unsafe_characters, sanitize_multiline

_NONCHARACTERS = re.compile("[\ufffe\uffff]")


def escape_text(text: str) -> str:
    """Characters that XML forbids become U+FFFD."""
    return encode_unsafe_characters(html.escape(_NONCHARACTERS.sub("\ufffd", sanitize_multiline(text)), quote=False))


def format_attributes(attributes: Mapping[str, str]) -> str:
    """Each attribute, after a space."""
    return "".join(f' {name}="{_escape_attribute(value)}"' for name, value in attributes.items())


def _escape_attribute(value: str) -> str:
    # A parser normalizes a literal line break in an attribute to a space.
    return escape_text(value).replace('"', "&quot;").replace("\n", "&#10;")


def write_prolog_lines(comment: str) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    if comment:
        yield f"<!-- {re.sub('-{2,}', '-', escape_text(comment))} -->"
