"""CSL-JSON, the citation format of Zotero, Pandoc and Crossref."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from isid_tui.readers.cells.markup import html_to_text
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats.references import REFERENCE_LAYOUT, normalize_date, select_url, split_keywords
from isid_tui.readers.raw_rows import UNSTORED_COLUMN, RawBatch, Record, batch_records, filter_objects, to_text

_LAYOUT = replace(REFERENCE_LAYOUT, name="CSL")
_DISTINCTIVE_TYPES = ("webpage", "article-journal", "article-magazine", "article-newspaper", "paper-conference")
_DISTINCTIVE_FIELDS = frozenset(["container-title", "citation-key", "title-short", "publisher-place"])
_READ_FIELDS = frozenset("id type URL DOI title keyword keywords tags categories accessed note abstract".split())
_SAMPLE_SIZE = 100


def _has_csl_fields(item: Record) -> bool:
    has_date = any(isinstance(item.get(name), dict) for name in ("issued", "accessed"))
    has_link = item["type"] in _DISTINCTIVE_TYPES and ("URL" in item or "DOI" in item)
    return has_date or has_link or not _DISTINCTIVE_FIELDS.isdisjoint(item)


def find_items(document: Any) -> list[Record]:
    """Returns the items of `document`, or [] if it is not CSL-JSON."""
    if isinstance(document, dict):
        document = document.get("items") or document.get("references") or [document]
    items = filter_objects(document)
    typed_items = [item for item in items[:_SAMPLE_SIZE] if "type" in item]
    is_csl = 2 * len(typed_items) > len(items[:_SAMPLE_SIZE]) and any(map(_has_csl_fields, typed_items))
    return items if is_csl else []


def _list_texts(value: Any) -> list[str]:
    return list(filter(None, map(to_text, value if isinstance(value, list) else [value])))


def _format_date(date: Any) -> str:
    """`date` is a CSL date: a string, or an object with `date-parts`, `raw` or `literal`."""
    if not isinstance(date, dict):
        return to_text(date) or ""
    match date.get("date-parts"):
        case [list(parts), *_] if parts:
            return normalize_date("-".join(_list_texts(parts)))
    return to_text(date.get("raw") or date.get("literal")) or ""


def _build_record(context: ReadContext, item: Record) -> Record:
    def get_text(name: str) -> str:
        return " ".join(_list_texts(item.get(name))).strip()

    tags = []
    for value in map(item.get, ("keyword", "keywords", "tags", "categories")):
        tags += split_keywords(context, value) if isinstance(value, str) else _list_texts(value)
    return {
        "url": select_url(*map(get_text, ("URL", "url", "DOI", "doi"))),
        "title": html_to_text(get_text("title")),
        "tags": tags,
        "time": _format_date(item.get("accessed")),
        "notes": get_text("note"),
        "text": html_to_text(get_text("abstract")),
        UNSTORED_COLUMN: [name for name, value in item.items() if value and name not in _READ_FIELDS],
    }


def read_items(context: ReadContext, items: list[Record]) -> Iterator[RawBatch]:
    return batch_records(enumerate((_build_record(context, item) for item in items), 1), _LAYOUT)
