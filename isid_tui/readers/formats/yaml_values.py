"""Parses YAML into dicts, lists and strings, within the size and nesting limits.

Values are built from the parser's events. No tag is resolved, so nothing is executed and `no` or `1.10` stays text.
"""

from dataclasses import dataclass, field
from typing import Any

lazy import yaml

from isid_tui.model import limits
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import make_nesting_error
from isid_tui.runtime.progress import checkpoint

_NULL_SCALARS = frozenset(["", "~", "null", "Null", "NULL"])
_MERGE_KEY = "<<"
# Aliases may always expand a text to this many characters, however short it is.
_MIN_EXPANSION_LIMIT = 1 << 20


@dataclass(slots=True)
class _OpenCollection:
    value: Any
    anchor: str | None = None
    # The expanded size of the text before the collection.
    start_size: int = 0
    # In a mapping: the key whose value comes next.
    key: str | None = None
    merged_values: list[Any] = field(default_factory=list)


class _YamlBuilder:
    def __init__(self, context: ReadContext, text: str, first_line: int) -> None:
        self._context = context
        self._first_line = first_line
        self._max_size = min(limits.MAX_DOCUMENT_BYTES, limits.MAX_UNPACKED_RATIO * len(text) + _MIN_EXPANSION_LIMIT)
        self._expanded_size = 0
        # Anchor -> (value, expanded size).
        self._anchors: dict[str, tuple[Any, int]] = {}
        self.documents: list[Any] = []
        self._stack = [_OpenCollection(self.documents)]

    def add_event(self, event: Any) -> None:
        event_type = type(event)
        if event_type is yaml.ScalarEvent:
            self._add_scalar(event)
        elif event_type is yaml.MappingStartEvent:
            self._open_collection(event, {})
        elif event_type is yaml.SequenceStartEvent:
            self._open_collection(event, [])
        elif event_type is yaml.MappingEndEvent or event_type is yaml.SequenceEndEvent:
            self._close_collection(event)
        elif event_type is yaml.AliasEvent:
            self._add_alias(event)

    def _get_line(self, event: Any) -> int:
        return self._first_line + event.start_mark.line

    def _add_scalar(self, event: Any) -> None:
        size = len(event.value) + 1
        self._expanded_size += size
        if event.anchor:
            self._anchors[event.anchor] = (event.value, size)
        # In a sequence, `null` is a tag.
        is_null = event.value in _NULL_SCALARS and not event.style and self._stack[-1].key is not None
        self._add_value(event, None if is_null else event.value)

    def _open_collection(self, event: Any, value: Any) -> None:
        if len(self._stack) > limits.MAX_NESTING_DEPTH:
            raise make_nesting_error(self._context, self._get_line(event))
        self._anchors.pop(event.anchor, None)
        self._stack.append(_OpenCollection(value, event.anchor, self._expanded_size))
        self._expanded_size += 1

    def _close_collection(self, event: Any) -> None:
        checkpoint()
        collection = self._stack.pop()
        for merged in collection.merged_values:
            if isinstance(merged, dict):
                for key, value in merged.items():
                    collection.value.setdefault(key, value)
        if collection.anchor:
            self._anchors[collection.anchor] = (collection.value, self._expanded_size - collection.start_size)
        self._add_value(event, collection.value)

    def _add_alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            message = f"the alias *{event.anchor} is recursive or undefined. Replace it with its value, or quote it."
            raise self._context.make_error(message, self._get_line(event))
        value, size = self._anchors[event.anchor]
        self._expanded_size += size
        if self._expanded_size > self._max_size:
            message = f"its aliases expand to over {self._max_size >> 20:,} MB, the limit for its size. Remove them."
            raise self._context.make_error(message, self._get_line(event))
        self._add_value(event, value)

    def _add_value(self, event: Any, value: Any) -> None:
        parent = self._stack[-1]
        if isinstance(parent.value, list):
            parent.value.append(value)
            return
        key = parent.key
        if key is None:
            # A template's placeholder, such as {{date}}, has a mapping as its key.
            parent.key = value if isinstance(value, str) else ""
            return
        parent.key = None
        previous = parent.value.get(key)
        if key == _MERGE_KEY:
            parent.merged_values += value if isinstance(value, list) else [value]
        elif previous is None:
            parent.value[key] = value
        elif value is not None and value != previous:
            message = f"the key {key[:30]!r} has two different values. Rename or remove one."
            raise self._context.make_error(message, self._get_line(event))


def parse_yaml(context: ReadContext, text: str, first_line: int = 1) -> list[Any]:
    """Returns the non-empty documents in `text`, which starts at line `first_line` of the file."""
    builder = _YamlBuilder(context, text, first_line)
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            builder.add_event(event)
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        message = f"the YAML is invalid ({error.problem}). Correct it there; a value with ': ' in it needs quotes."
        raise context.make_error(message, line) from None
    except yaml.reader.ReaderError as error:
        line = first_line + text.encode().count(b"\n", 0, error.position)
        raise context.make_error(f"the YAML is invalid ({error.reason}). Remove that character.", line) from None
    return list(filter(None, builder.documents))
