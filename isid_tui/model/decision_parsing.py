"""Parses and validates a decision from the JSON value of its line."""

from datetime import datetime
from typing import Any

from isid_tui.model import decisions, edits
from isid_tui.model.decisions import MAPPING_FIELDS, SCORES, STORED_NAMES, Decision, get_stored_fields

_RULE_TYPES = (
    *(decisions.Merge, decisions.MergeGroups, decisions.Rename, decisions.Normalize, decisions.KeepApart),
    *(decisions.Distinct, decisions.Hide, decisions.Mute, decisions.Pin, decisions.Unpin, decisions.Rate),
    *(decisions.MarkHousekeeping, decisions.MarkSubject, decisions.Move, decisions.Prune),
)
_EDIT_TYPES = (edits.AddTags, edits.Accept, edits.RemoveTags, edits.RemoveTagsEverywhere, edits.Drop, edits.FreeTagName)
DECISION_TYPES: frozendict[str, type[Decision]] = frozendict(
    {
        decision_type.verb: decision_type
        for decision_type in (*_RULE_TYPES, *_EDIT_TYPES, edits.AppliedMarker, edits.ExportMarker)
    }
)
_MAPPING_EXAMPLES = frozendict(
    {
        "links": '{"python": ["https://example.org/"]}',
        "families": '{"javascript": ["js"]}',
        "savers": '{"ann": ["https://example.org/"]}',
    }
)


class InvalidDecisionError(ValueError):
    """The message states why the line is invalid."""


def parse_decision(entry: object, line: str = "") -> Decision:
    """`entry` is the JSON value of `line`."""
    if not isinstance(entry, dict):
        raise InvalidDecisionError("it is not a JSON object")
    decision_type = DECISION_TYPES.get(str(entry.get("do")))
    if decision_type is None:
        raise InvalidDecisionError(f'"do" must be one of {", ".join(DECISION_TYPES)}')
    values = {}
    for name, is_required in get_stored_fields(decision_type).items():
        stored_name = STORED_NAMES.get(name, name)
        if stored_name in entry:
            values[name] = _parse_field(stored_name, entry[stored_name])
        elif is_required:
            raise InvalidDecisionError(f'{decision_type.verb} needs "{stored_name}"')
    return decision_type(**values, line=line)


def _parse_field(name: str, value: object) -> Any:
    if name == "private":
        return bool(value)
    if name == "first":
        return _parse_first(value)
    if name == "score":
        if type(value) is not int or value not in SCORES:
            raise InvalidDecisionError('"score" must be an integer from 1 to 5')
        return value
    if name in ("tags", "urls"):
        return _parse_texts(value, f'"{name}" must be a list of one or more {name} in quotes')
    if name == "also":
        return _parse_texts(value, '"also" must be a list of one or more tags in quotes')
    if name in MAPPING_FIELDS:
        error_message = f'"{name}" must give each name a list, as in {_MAPPING_EXAMPLES[name]}'
        if not isinstance(value, dict) or not value or not all(map(str.strip, value)):
            raise InvalidDecisionError(error_message)
        return tuple((key, _parse_texts(texts, error_message)) for key, texts in value.items())
    if not isinstance(value, str):
        raise InvalidDecisionError(f'"{name}" must be text in quotes')
    if name != "name" and not value.strip():
        raise InvalidDecisionError(f'"{name}" must not be empty')
    return _check_time(name, value) if name in ("until", "last_saved") else value


def _parse_first(value: object) -> tuple[Decision, ...]:
    first = tuple(map(parse_decision, value)) if isinstance(value, list) else ()
    edit_types = edits.AddTags | edits.RemoveTags | edits.FreeTagName
    if not first or not all(isinstance(edit, edit_types) and not edit.first for edit in first):
        raise InvalidDecisionError('"first" must be a list of one or more "tag", "untag" or "free" edits')
    return first


def _parse_texts(value: object, error_message: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not value or not all(isinstance(text, str) for text in value):
        raise InvalidDecisionError(error_message)
    return tuple(value)


def _check_time(name: str, text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise InvalidDecisionError(f'"{name}" must be a time, as in "2024-01-31T12:00:00Z"') from None
    return text
