"""Rewrites the member of a JSON object that holds its tags."""

from collections.abc import Iterator

from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.json_text import JsonSpan, JsonText
from isid_tui.documents.tag_values import TagSyntax
from isid_tui.readers.raw_rows import Record, to_text


def rewrite_tag_string(
    source: JsonText, record: Record, key: str, change: EntryChange, syntax: TagSyntax
) -> Replacement:
    """Writes the tags of `change` as one string, unless `record[key]` is an array."""
    if isinstance(record.get(key), list):
        return rewrite_tag_array(source, record, key, change)
    member = source.find_members(record).get(key)
    raw = source.get_raw(member.value) if member else ""
    is_string = raw.startswith('"')
    raw_value = f'"{syntax.rewrite_value(raw[1:-1] if is_string else "", change, source.escaping)}"'
    return Replacement(*member.value, raw_value) if member else source.set_member(record, key, raw_value)


def rewrite_tag_array(source: JsonText, record: Record, key: str, change: EntryChange) -> Replacement:
    """Writes the tags of `change` as an array. Retained tags and pseudo-tags keep their raw text."""
    tags = change.tags or ()
    if not isinstance(record.get(key), list):
        return source.set_member(record, key, f"[{','.join(map(source.format_string, tags))}]")
    array = source.find_members(record)[key].value
    raw_tags = dict(_find_raw_tags(source, array))
    raw_items = [raw_tags.get(tag) or source.format_string(tag) for tag in tags]
    non_pseudo_tags = {*change.entry.own_tags, *tags, ""}
    raw_items += [raw for tag, raw in raw_tags.items() if tag not in non_pseudo_tags]
    return Replacement(*array, source.rewrite_array(array, raw_items))


def _find_raw_tags(source: JsonText, array: JsonSpan) -> Iterator[tuple[str, str]]:
    for value, span in source.find_items(array):
        yield (to_text(value) or "").strip(), source.get_raw(span)
