"""Decodes a document losslessly: the BOM, the line endings and invalid bytes are all encoded again as they were."""

import codecs
import sys
from dataclasses import dataclass

from isid_tui.documents.errors import UnpatchableDocument

# The names in a load report that are not codec names.
_CODEC_NAMES = frozendict({"UTF-8": "utf-8", "UTF-16": "utf-16", "Windows-1252": "cp1252"})


@dataclass(frozen=True)
class DocumentEncoding:
    """A codec that neither strips nor adds a BOM, and the error handler that preserves invalid input."""

    codec: str
    errors: str

    def decode_content(self, content: bytes) -> str:
        """Raises UnpatchableDocument unless encoding the result gives `content` again."""
        try:
            text = content.decode(self.codec, self.errors)
            if self.encode_text(text) == content:
                return text
        except UnicodeError:
            pass
        raise UnpatchableDocument(f"its bytes do not survive decoding and encoding as {self.codec}")

    def encode_text(self, text: str) -> bytes:
        return text.encode(self.codec, self.errors)

    def can_encode(self, text: str) -> bool:
        try:
            return text.encode(self.codec).decode(self.codec) == text
        except UnicodeError:
            return False


def resolve_encoding(content: bytes, reported_name: str) -> DocumentEncoding:
    """The lossless variant of `reported_name`, which is the `SourceReport.encoding` of `content`."""
    codec = codecs.lookup(_CODEC_NAMES.get(reported_name, reported_name)).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec = _add_byte_order(codec, content)
    return DocumentEncoding(codec, "surrogatepass" if codec.startswith(("utf-16", "utf-32")) else "surrogateescape")


def _add_byte_order(codec: str, content: bytes) -> str:
    for candidate in (f"{codec}-le", f"{codec}-be"):
        if content.startswith("\ufeff".encode(candidate)):
            return candidate
    return f"{codec}-{sys.byteorder[0]}e"
