"""Streams well-formed XML through expat, which fetches nothing. A file that defines entities is rejected."""

import html
import re
from collections.abc import Iterator
from typing import NoReturn
from xml.parsers import expat

from isid_tui.model import limits
from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import iter_line_blocks, make_nesting_error, make_record_size_error
from isid_tui.readers.raw_rows import NumberedRecord

ENTITY_ERROR_MESSAGE = (
    "it defines an entity, which could expand without bound. Write its text out, and delete the ENTITY."
)
# XML forbids these, and a declaration after a blank line, but real files have them.
_CONTROL_REFERENCE = re.compile(rb"&#(?:x0*(?:[0-8bcef]|1[0-9a-f]|fff[ef])|0*(?:[0-8]|1[124-9]|2\d|3[01]));", re.I)
_DECLARATION = re.compile(rb"\A(\s*+)<\?xml\s[^<>\n]*+>")
_UNDEFINED_REFERENCE = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d++|#x[0-9a-fA-F]++);)(?:\w{1,32}+;)?", re.S
)


def _repair_reference(match: re.Match[bytes]) -> bytes:
    if match[0].startswith(b"<"):
        return match[0]
    return html.escape(decode_references(match[0].decode())).encode()


def repair_references(xml: bytes) -> bytes:
    """Escapes each bare & and decodes HTML's entities, such as &nbsp;, outside CDATA sections."""
    return _UNDEFINED_REFERENCE.sub(_repair_reference, _CONTROL_REFERENCE.sub(b" ", xml))


class XmlReader:
    """Subclasses override the `handle_*` methods and append to `pending_records`."""

    # Whether a bare & and HTML's entities are accepted.
    repairs_references = False

    def __init__(self, context: ReadContext) -> None:
        self.context = context
        self.pending_records: list[NumberedRecord] = []
        # The names of the elements that are open, in lower case.
        self.open_elements: list[str] = []
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._push_element
        self._parser.EndElementHandler = self._pop_element
        self._parser.CharacterDataHandler = self.handle_text
        self._parser.EntityDeclHandler = self._reject_entity
        self._parser.SkippedEntityHandler = lambda name, _: self.handle_text(decode_references(f"&{name};"))

    @property
    def line(self) -> int:
        return self._parser.CurrentLineNumber

    def handle_start(self, name: str, attributes: dict[str, str]) -> None:
        pass

    def handle_text(self, text: str) -> None:
        pass

    def handle_end(self, name: str) -> None:
        pass

    def iter_records(self) -> Iterator[NumberedRecord]:
        byte_count = 0
        try:
            for first_line, block in iter_line_blocks(self.context):
                if first_line == 1:
                    block = _DECLARATION.sub(rb"\1", block)
                block = repair_references(block) if self.repairs_references else _CONTROL_REFERENCE.sub(b" ", block)
                self._parser.Parse(block)
                byte_count += len(block)
                if byte_count - self._parser.CurrentByteIndex > limits.MAX_RECORD_BYTES + len(block):
                    raise make_record_size_error(self.context, self.line)
                yield from self.pending_records
                self.pending_records.clear()
            self._parser.Parse(b"", True)
            yield from self.pending_records
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            message = f"the XML is broken at column {error.offset + 1} ({cause}). Mend it there, or export it again."
            raise self.context.make_error(message, error.lineno) from None

    def _push_element(self, name: str, attributes: dict[str, str]) -> None:
        self.open_elements.append(name.lower())
        if len(self.open_elements) > limits.MAX_NESTING_DEPTH:
            raise make_nesting_error(self.context, self.line)
        self.handle_start(self.open_elements[-1], attributes)

    def _pop_element(self, _: str) -> None:
        self.handle_end(self.open_elements.pop())

    def _reject_entity(self, *_: object) -> NoReturn:
        raise self.context.make_error(ENTITY_ERROR_MESSAGE, self.line)
