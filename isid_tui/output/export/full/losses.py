"""What an export loses, as sentences that fit in 80 columns after a list marker."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from isid_tui.api.export.read_back import read_entries
from isid_tui.model.entries import ExportedSource, ExportEntry
from isid_tui.model.errors import Cancelled, IsidError
from isid_tui.output.export import bookmark_html
from isid_tui.output.export.full.comparison import FieldChange, RoundTripComparison, compare_entries
from isid_tui.output.export.full.formats import ExportFormat
from isid_tui.output.export.full.safety import is_script_url
from isid_tui.text.escaping import pluralize, sanitize_line

_MAX_SENTENCE_WIDTH = 78
_MAX_NAME_WIDTH = 24
# For changes that the default wording, "its FIELD is lost", does not explain.
_DESCRIPTIONS = frozendict(
    {
        ("user", FieldChange.LOST): "the user is not named. --user exports one person",
        ("private", FieldChange.GAINED): "flagged private as a whole, because of a private tag",
        ("private_tags", FieldChange.LOST): "private tags become ordinary tags",
        ("private_tags", FieldChange.CHANGED): "other tags count as private than before",
        ("private_tags", FieldChange.GAINED): "a tag that starts with . or for: becomes private",
        ("folder_tags", FieldChange.LOST): "tags from categories or lists are lost",
        **{("notes", change): f"the notes are {change}" for change in FieldChange},
        ("has_page_text", FieldChange.LOST): "the page text stays in the library",
        ("has_later_tags", FieldChange.LOST): "tags that were added later take the link's date",
        **{
            (flag, FieldChange.LOST): f"the {flag} flag is lost"
            for flag in ("private", "unread", "archived", "favorite")
        },
    }
)
_ANCHOR_WITH_REFERENCE = re.compile(r"<DT>\s*+<A\s(?:[^<&]*+&)+?#?\w++;", re.I)
_CHARACTER_REFERENCE = re.compile(r"&#?\w++;")


def find_losses(
    entries: Sequence[ExportEntry], sources: Sequence[ExportedSource], written_path: Path, export_format: ExportFormat
) -> list[str]:
    """Compares `entries` with the file at `written_path`, and adds what the library did not store of `sources`."""
    return [
        *_describe_file_losses(entries, written_path, export_format),
        *_describe_unstored_fields(_sum_counts(source.facts.unstored_fields for source in sources)),
        *_describe_unstored_entries(_sum_counts(source.facts.unstored_entries for source in sources)),
    ]


def _describe_file_losses(entries: Sequence[ExportEntry], path: Path, export_format: ExportFormat) -> Iterator[str]:
    if not entries:
        return
    users = {entry.user for entry in entries}
    try:
        # A file of one user loses nothing by not naming them.
        read_back = read_entries(path, default_user=entries[0].user if len(users) == 1 else "")
    except Cancelled:
        raise
    except IsidError as error:
        problem = sanitize_line(str(error).removeprefix(str(path)).lstrip(":, "))
        yield f"isid cannot read this {export_format.description} back, so other losses are unknown: {problem}"
        return
    yield from _describe_comparison(compare_entries(entries, read_back))


def _describe_comparison(comparison: RoundTripComparison) -> Iterator[str]:
    script_count = sum(is_script_url(entry.url) for entry in comparison.missing_entries)
    if script_count:
        yield f"{pluralize(script_count, 'link')}: left out, because the URL is a script."
    if other_count := len(comparison.missing_entries) - script_count:
        yield f"{pluralize(other_count, 'link')}: skipped when isid reads the file back."
    for (name, change), count in comparison.change_counts.most_common():
        description = _DESCRIPTIONS.get((name, change), f"the {name.replace('_', ' ')} is {change}")
        if name == "tags":
            example = f', such as "{_shorten_name(comparison.changed_tag)}"' if comparison.changed_tag else ""
            description = f"tags are {change}{example}"
        yield f"{pluralize(count, 'link')}: {description}."


def _sum_counts(counts: Iterable[dict[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for source_counts in counts:
        total.update(source_counts)
    return total


def _shorten_name(name: str) -> str:
    return sanitize_line(name if len(name) <= _MAX_NAME_WIDTH else f"{name[: _MAX_NAME_WIDTH - 1]}…")


def _describe_unstored_fields(counts: Counter[str]) -> list[str]:
    """Lists as many fields in each sentence as fit."""
    sentences: list[str] = []
    for name, count in counts.most_common():
        item = f"{_shorten_name(name)} ({count:,})"
        if sentences and len(extended := f"{sentences[-1].removesuffix('.')}, {item}.") <= _MAX_SENTENCE_WIDTH:
            sentences[-1] = extended
        else:
            sentences.append(f"Source fields lost: {item}.")
    return sentences


def _describe_unstored_entries(counts: Counter[str]) -> list[str]:
    return [f"Source entries lost: {sanitize_line(kind)} ({count:,})." for kind, count in counts.most_common()]


def list_importer_warnings(
    entries: Sequence[ExportEntry], export_format: ExportFormat, written_path: Path | None = None
) -> list[str]:
    """Describes the known problems that importers of `export_format` have with `entries`.

    Pass `written_path` for a patched file, which keeps its source's escaping instead of isid's. Then only the
    undated `entries` are needed.
    """
    links = [entry for entry in entries if not is_script_url(entry.url)]
    counts = {}
    if export_format.name == "html":
        counts["undated, so Shaarli may fail, or use the time of the import"] = sum(
            entry.time is None for entry in links
        )
        counts["Shaarli leaves entities such as &amp; in URLs and titles"] = (
            _count_references_in_file(written_path) if written_path else sum(map(_needs_references, links))
        )
    if export_format.name == "linkding":
        counts["linkding turns each space in a tag into -"] = sum(" " in "".join(entry.tags) for entry in links)
    if export_format.name in ("linkding", "pinboard", "xml"):
        repeat_count = len(links) - len({entry.url for entry in links})
        counts["the URL is repeated, and the importer keeps one link"] = repeat_count
    return [f"{pluralize(count, 'link')}: {warning}." for warning, count in counts.items() if count]


def _needs_references(entry: ExportEntry) -> bool:
    escaped = bookmark_html.escape_attribute(entry.url) + bookmark_html.escape_text(entry.title)
    return "&" in escaped and _CHARACTER_REFERENCE.search(escaped) is not None


def _count_references_in_file(path: Path) -> int:
    """The number of links whose anchor has a character reference."""
    return len(_ANCHOR_WITH_REFERENCE.findall(path.read_text(encoding="utf-8", errors="replace")))
