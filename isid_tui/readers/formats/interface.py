"""The interface of an input format, and the file sample that formats are detected from."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import ensure_utf8, read_text
from isid_tui.readers.raw_rows import RawBatch

HEAD_LINES = 60
_HEAD_CHARACTERS = 1 << 20
# What may stand before the first element of an XML file: its declaration, comments and a DOCTYPE.
_FIRST_ELEMENT = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\])?\s*+>)*+<(?:[\w.-]++:)?([\w.-]++)", re.I | re.S
)


class FileSample:
    """The start of a file. Each property is computed on first access."""

    def __init__(self, context: ReadContext) -> None:
        self.context = context

    @cached_property
    def magic(self) -> bytes:
        with self.context.dump.path.open("rb") as file:
            return file.read(4096)

    @cached_property
    def head(self) -> str:
        """The first decoded characters. Access decodes the file, so binary formats must be detected first."""
        ensure_utf8(self.context)
        return read_text(self.context, _HEAD_CHARACTERS)

    @cached_property
    def lines(self) -> list[str]:
        return self.head.split("\n", HEAD_LINES)[:HEAD_LINES]

    @cached_property
    def non_blank_lines(self) -> list[str]:
        return [line for line in self.lines if line.strip()] or self.head.strip().split("\n", 1)[:1]

    @cached_property
    def is_markup(self) -> bool:
        return self.head.lstrip().startswith("<")

    @cached_property
    def root_element(self) -> str:
        """The name of the first element of HTML or XML, in lower case and without its prefix."""
        match = _FIRST_ELEMENT.match(self.head)
        return match[1].lower() if match else ""

    def has_extension(self, *extensions: str) -> bool:
        """Use only where the content is ambiguous between two formats."""
        return self.context.dump.name.lower().removesuffix(".gz").endswith(extensions)


@dataclass(frozen=True)
class InputFormat:
    """`detect` inspects the content, since several tools write files with no extension. `read` yields raw batches."""

    # For the report, after the name of the tool.
    name: str
    detect: Callable[[FileSample], object]
    read: Callable[[FileSample], Iterator[RawBatch]]
    # Removed from a file name to derive the user name. `final_extensions` are removed only at the end of the name:
    # example.org.html belongs to example.org.
    extensions: tuple[str, ...] = ()
    final_extensions: tuple[str, ...] = ()
    # Most files with these extensions contain no bookmarks, so skipping one needs no warning.
    has_generic_extension: bool = False
