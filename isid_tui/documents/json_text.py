"""Locates and edits objects, members and array items in JSON text, without serializing the rest again."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from isid_tui.documents.changes import Replacement
from isid_tui.documents.escaping import Escaping
from isid_tui.documents.source import SourceDocument
from isid_tui.readers.raw_rows import Record
from isid_tui.text.escaping import escape_json

_WHITESPACE = " \t\r\n"
_SPACE = re.compile(r"[\s\ufeff]*+")
_COMMA = re.compile(r"\s*+,\s*+")
_COLON = re.compile(r"\s*+:\s*+")
# A member with a string value and no escape sequence in its key, up to the next member or the closing brace.
_PLAIN_MEMBER = re.compile(r'(?P<key>"(?P<name>[^"\\]*+)")\s*+:\s*+(?P<value>"(?:[^"\\]++|\\.)*+")\s*+(?:,\s*+)?', re.S)
_NEXT_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+(?:(\{)|\}|\Z)', re.S)
_ESCAPE_SEQUENCE = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.")
_NON_ASCII_ESCAPE = re.compile(r"\\u(?!00[0-7])")
# As in the readers, numbers stay text.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


class JsonSpan(NamedTuple):
    start: int
    end: int


class JsonMember(NamedTuple):
    key: JsonSpan
    value: JsonSpan

    @property
    def span(self) -> JsonSpan:
        return JsonSpan(self.key.start, self.value.end)


class JsonText:
    """The JSON of `document`. `root` is its parsed value, whose objects `get_span` locates."""

    def __init__(self, document: SourceDocument) -> None:
        self.text = document.text
        self._encoding = document.encoding
        self._is_ascii_only = self.text.isascii() and _NON_ASCII_ESCAPE.search(self.text) is not None
        self._escapes_slashes = ":\\/\\/" in self.text
        self.escaping = Escaping(_ESCAPE_SEQUENCE, lambda raw: json.loads(f'"{raw}"'), self._escape_string)
        # In the order of their closing braces.
        self.objects: list[Record] = []
        self.root = self._parse_documents()
        self._spans = dict(zip(map(id, self.objects), _find_object_spans(self.text), strict=True))

    def has_object(self, record: Record) -> bool:
        """Whether `record` is one of `objects`, and not a copy."""
        return id(record) in self._spans

    def get_span(self, record: Record) -> JsonSpan:
        return self._spans[id(record)]

    def get_raw(self, span: JsonSpan) -> str:
        return self.text[span.start : span.end]

    def format_string(self, value: str) -> str:
        return f'"{self._escape_string(value)}"'

    def find_members(self, record: Record) -> dict[str, JsonMember]:
        members = {}
        offset = _skip_pattern(_SPACE, self.text, self.get_span(record).start + 1)
        while self.text[offset] != "}":
            if plain := _PLAIN_MEMBER.match(self.text, offset):
                members[plain["name"]] = JsonMember(JsonSpan(*plain.span("key")), JsonSpan(*plain.span("value")))
                offset = plain.end()
                continue
            key, key_end = _DECODER.raw_decode(self.text, offset)
            value_start = _skip_pattern(_COLON, self.text, key_end)
            value_end = _DECODER.raw_decode(self.text, value_start)[1]
            members[key] = JsonMember(JsonSpan(offset, key_end), JsonSpan(value_start, value_end))
            offset = self._skip_to_next_item(value_end)
        return members

    def find_items(self, array: JsonSpan) -> Iterator[tuple[Any, JsonSpan]]:
        offset = _skip_pattern(_SPACE, self.text, array.start + 1)
        while self.text[offset] != "]":
            value, end = _DECODER.raw_decode(self.text, offset)
            yield value, JsonSpan(offset, end)
            offset = self._skip_to_next_item(end)

    def set_member(self, record: Record, key: str, raw_value: str) -> Replacement:
        """Replaces the value of `key`, or appends the member, formatted like the last one."""
        members = self.find_members(record)
        if key in members:
            return Replacement(*members[key].value, raw_value)
        last = max(members.values())
        indentation = self.text[self._skip_space_backwards(last.key.start) : last.key.start]
        colon = self.text[last.key.end : last.value.start]
        return Replacement(last.value.end, last.value.end, f',{indentation}"{key}"{colon}{raw_value}')

    def rewrite_array(self, array: JsonSpan, raw_items: Sequence[str]) -> str:
        """The text of `array` with `raw_items` as its items, and its own indentation."""
        spans = [span for _, span in self.find_items(array)]
        if not spans or not raw_items:
            return f"[{','.join(raw_items)}]"
        opening = self.text[array.start : spans[0].start]
        comma = self.text[spans[0].end : spans[1].start] if len(spans) > 1 else f",{opening[1:]}"
        return opening + comma.join(raw_items) + self.text[spans[-1].end : array.end]

    def delete_items(self, spans: Iterable[JsonSpan]) -> Iterator[Replacement]:
        """Deletes array items or object members, with one comma for each."""
        for start, end in self._merge_adjacent_items(spans):
            previous_end = self._skip_space_backwards(start)
            if comma := _COMMA.match(self.text, end):
                yield Replacement(start, comma.end())
            elif self.text[previous_end - 1] == ",":
                yield Replacement(self._skip_space_backwards(previous_end - 1), end)
            else:
                yield Replacement(previous_end, _skip_pattern(_SPACE, self.text, end))

    def _merge_adjacent_items(self, spans: Iterable[JsonSpan]) -> list[JsonSpan]:
        runs: list[JsonSpan] = []
        for span in sorted(spans):
            if runs and _COMMA.fullmatch(self.text, runs[-1].end, span.start):
                runs[-1] = JsonSpan(runs[-1].start, span.end)
            else:
                runs.append(span)
        return runs

    def _parse_documents(self) -> Any:
        """As in the readers, concatenated documents make one list."""
        decoder = json.JSONDecoder(object_hook=self._register_object, parse_int=str, parse_float=str, strict=False)
        documents = []
        offset = 0
        while (offset := _skip_pattern(_SPACE, self.text, offset)) < len(self.text):
            document, offset = decoder.raw_decode(self.text, offset)
            documents.append(document)
        return documents[0] if len(documents) == 1 else documents

    def _register_object(self, record: Record) -> Record:
        self.objects.append(record)
        return record

    def _skip_to_next_item(self, offset: int) -> int:
        return _skip_pattern(_COMMA, self.text, _skip_pattern(_SPACE, self.text, offset))

    def _skip_space_backwards(self, offset: int) -> int:
        while offset and self.text[offset - 1] in _WHITESPACE:
            offset -= 1
        return offset

    def _escape_string(self, value: str) -> str:
        ensure_ascii = self._is_ascii_only or not self._encoding.can_encode(value)
        escaped = escape_json(json.dumps(value, ensure_ascii=ensure_ascii))[1:-1]
        return escaped.replace("/", "\\/") if self._escapes_slashes else escaped


def _skip_pattern(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _find_object_spans(text: str) -> Iterator[JsonSpan]:
    """In the order of their closing braces."""
    starts = []
    for match in _NEXT_BRACE.finditer(text):
        if match[1]:
            starts.append(match.start(1))
        elif starts:
            yield JsonSpan(starts.pop(), match.end())
