"""Decodes input files, so that text readers only receive valid UTF-8."""

import codecs
import tempfile
from collections.abc import Iterator
from pathlib import Path

lazy import charset_normalizer

from isid_tui.model import limits
from isid_tui.model.errors import IsidError
from isid_tui.readers.context import ReadContext, UnrecognisedFormatError
from isid_tui.runtime.progress import report_progress

BLOCK_SIZE = 1 << 22
UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ENCODING_LABELS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


def ensure_utf8(context: ReadContext) -> None:
    """Sets `context.path` to a UTF-8 copy of the file, unless the file is already valid UTF-8."""
    encoding = context.options.encoding or _detect_encoding(context)
    if encoding is None:
        context.report.encoding = "UTF-8"
    else:
        context.report.encoding = _ENCODING_LABELS.get(encoding, encoding)
        context.path = _transcode_file(context, encoding)


def _detect_encoding(context: ReadContext) -> str | None:
    """Returns the encoding to transcode from, or None if the file is valid UTF-8."""
    has_multibyte_utf8 = False
    with context.path.open("rb") as file:
        if file.peek(2).startswith(UTF16_BOMS):
            return "utf_16"
        decoder = codecs.getincrementaldecoder("utf_8")()
        while block := file.read(1 << 20) + file.readline(BLOCK_SIZE):
            try:
                has_multibyte_utf8 |= not decoder.decode(block, final=not file.peek(1)).isascii()
            except UnicodeDecodeError as error:
                previous_lines = block[: error.start].rpartition(b"\n")[0]
                # Tools truncate titles inside a multibyte character. That does not indicate another encoding.
                if has_multibyte_utf8 or not previous_lines.isascii():
                    return "utf_8"
                return _detect_code_page(context, block)
    return None


def _detect_code_page(context: ReadContext, block: bytes) -> str:
    # A lower threshold rejects more of the other code pages, but also some valid French and Finnish.
    matches = charset_normalizer.from_bytes(block, cp_isolation=["cp1252"], threshold=1, enable_fallback=False)
    if not matches:
        raise context.make_error(
            "it is not UTF-8, UTF-16 or Windows-1252. Name its encoding, as in --encoding cp1251 for Cyrillic.",
            error_type=UnrecognisedFormatError,
        )
    return matches[0].encoding


def _transcode_file(context: ReadContext, encoding: str) -> Path:
    try:
        b"  ".decode(encoding, "replace")
    except LookupError, UnicodeError:
        raise context.make_error(
            f"--encoding {encoding} is not known. Use a name such as cp1251 or shift_jis."
        ) from None
    try:
        return _copy_as_utf8(context, encoding, errors="strict")[0]
    except UnicodeError:
        pass
    try:
        copy, line = _copy_as_utf8(context, encoding, errors="replace")
    except UnicodeError as error:
        raise context.make_error(
            f"it is not {encoding} ({error}). Name another --encoding.", error_type=UnrecognisedFormatError
        ) from None
    context.add_warning(
        f"Some characters are not valid {context.report.encoding}, first on line {line}, and show as \ufffd. "
        "If the text looks wrong, name its --encoding."
    )
    return copy


def _copy_as_utf8(context: ReadContext, encoding: str, errors: str) -> tuple[Path, int | None]:
    """Returns the path of the copy, and the number of its first line with U+FFFD, if any."""
    path = Path(tempfile.mkdtemp(dir=context.temporary_directory), "utf8")
    line = 1
    first_replacement_line = None
    with (
        context.path.open(encoding=encoding, errors=errors, newline="") as source,
        path.open("w", encoding="utf-8", errors="replace", newline="") as copy,
    ):
        while text := source.read(BLOCK_SIZE):
            if first_replacement_line is None and "\ufffd" in text:
                first_replacement_line = line + text.count("\n", 0, text.index("\ufffd"))
            line += text.count("\n")
            copy.write(text)
    return path, first_replacement_line


def read_text(context: ReadContext, size: int = -1) -> str:
    with context.path.open(encoding="utf-8") as file:
        return file.read(size).lstrip("\ufeff")


def check_document_size(context: ReadContext, description: str) -> None:
    """Raises if a file that is parsed whole is over the limit. `description` names its format."""
    if context.path.stat().st_size > limits.MAX_DOCUMENT_BYTES:
        raise context.make_error(f"{description} may be {limits.MAX_DOCUMENT_BYTES >> 20:,} MB at most. Split it.")
    if not context.dump.note_directory:
        report_read_progress(context, 0)


def read_document(context: ReadContext, description: str) -> str:
    check_document_size(context, description)
    return read_text(context)


def report_read_progress(context: ReadContext, position: int) -> None:
    report_progress(f"Reading {Path(context.dump.name).name}", position / max(1, context.path.stat().st_size))


def iter_line_blocks(context: ReadContext) -> Iterator[tuple[int, bytes]]:
    """Yields (number of the first line, block of complete lines). Line endings are normalized to LF."""
    line = 1
    partial_line = b""
    with context.path.open("rb") as file:
        while file.peek(3).startswith(codecs.BOM_UTF8):
            file.read(3)
        while chunk := file.read(BLOCK_SIZE) + file.readline(limits.MAX_RECORD_BYTES):
            report_read_progress(context, file.tell())
            block = partial_line + chunk
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if len(block) - block.rfind(b"\n") - 1 > limits.MAX_RECORD_BYTES:
                raise make_record_size_error(context, line + block.count(b"\n"))
            if not file.peek(1) and not block.endswith(b"\n"):
                block += b"\n"
            end = block.rfind(b"\n") + 1
            partial_line = block[end:]
            if end:
                yield line, block[:end]
            line += block.count(b"\n")


def iter_numbered_lines(context: ReadContext) -> Iterator[tuple[int, str]]:
    for first_line, block in iter_line_blocks(context):
        yield from enumerate(block.decode().split("\n")[:-1], first_line)


def make_record_size_error(context: ReadContext, line: int) -> IsidError:
    return context.make_error(
        f"a record is over {limits.MAX_RECORD_BYTES >> 20} MB, the limit. Shorten or remove it.", line
    )


def make_nesting_error(context: ReadContext, line: int | None = None) -> IsidError:
    return context.make_error(
        f"it is nested more than {limits.MAX_NESTING_DEPTH} deep, the limit. Flatten it, in a copy.", line
    )
