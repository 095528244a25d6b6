"""Exports the whole collection, and reports what the file contains and what it omits."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from isid_tui.api import Collection
from isid_tui.api.export.content import ExportContent, UnpatchableDocument
from isid_tui.model.entries import DocumentFormat, ExportedSource, ExportEntry
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import make_invalid_choice_error
from isid_tui.output.export.full.formats import EXPORT_FORMATS, ExportFormat
from isid_tui.output.export.full.losses import find_losses, list_importer_warnings
from isid_tui.output.sharing import open_output, write_lines
from isid_tui.text.escaping import pluralize

# The extensions that select a source's original format. The first is the default.
_PATCHED_EXTENSIONS = frozendict(
    {
        DocumentFormat.NETSCAPE_HTML: ("html", "htm"),
        DocumentFormat.LIST_HTML: ("html", "htm"),
        DocumentFormat.PINBOARD_JSON: ("json",),
        DocumentFormat.FIREFOX_JSON: ("json",),
        DocumentFormat.KARAKEEP_JSON: ("json",),
        DocumentFormat.POSTS_XML: ("xml",),
        DocumentFormat.XBEL: ("xbel", "xml"),
        DocumentFormat.CSV: ("csv",),
    }
)


@dataclass
class _ExportOutcome:
    """Sentences for the report."""

    summary: str
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    importer_warnings: list[str] = field(default_factory=list)


def export_all(
    collection: Collection,
    path: str | os.PathLike[str],
    public: bool = False,
    user: str | None = None,
    overwrite: bool = False,
    format: str | None = None,
    folder_tags: bool = False,
) -> str:
    """Writes `collection`, or only the posts of `user`, with the decisions applied. Returns a report.

    If the extension of `path` is that of the only source, that file is written again with only the decisions changed.
    Otherwise the extension selects the format of a new file, unless `format` names one of EXPORT_FORMATS. An existing
    file is an error unless `overwrite`.

    By default the file is complete and readable only by its owner. With `public`, it omits what is private, hidden or
    muted. With `folder_tags`, the tags that come from folders are written as tags too.
    """
    path = Path(path).expanduser()
    if format is not None and format not in EXPORT_FORMATS:
        raise make_invalid_choice_error("format", format, EXPORT_FORMATS)
    content = ExportContent((collection.using(private=False) if public else collection).snapshot, user, folder_tags)
    privacy = _describe_privacy(collection, content)
    reasons: list[str] = []
    outcome = None if format or content.is_public else _write_patched_source(content, path, overwrite, reasons)
    if outcome is None:
        outcome = _write_new_file(
            content, path, overwrite, EXPORT_FORMATS[format] if format else _find_format(path), privacy
        )
        outcome.notes += reasons
        if not folder_tags and any("folder" in loss or "categories" in loss for loss in outcome.losses):
            outcome.losses.append("To keep folders and categories as tags, export with --folder-tags.")
    content.record_export(path)
    lines = [outcome.summary, _describe_date_range(collection, content), privacy, *outcome.notes]
    lines += [*_describe_effects(content), _describe_tag_variants(content)]
    lines += _format_list("This file cannot hold everything:", outcome.losses)
    lines += _format_list("When you import it:", outcome.importer_warnings)
    return "\n".join(filter(None, lines))


def find_source_format(collection: Collection, user: str | None) -> tuple[str, str] | None:
    """The extension under which an export patches the only source, and the name of that one's format."""
    match ExportContent(collection.snapshot, user, writes_folder_tags=False).sources:
        case [source] if extensions := _get_extensions(source):
            return f".{extensions[0]}", source.format
    return None


def _get_extensions(source: ExportedSource) -> tuple[str, ...]:
    if source.facts.document_format is None:
        return ()
    default_extensions = (
        ("tsv",) if source.format.endswith("TSV") else _PATCHED_EXTENSIONS[source.facts.document_format]
    )
    source_extension = _get_extension(Path(source.name))
    is_reserved = any(source_extension in export_format.extensions for export_format in EXPORT_FORMATS.values())
    return (
        default_extensions
        if source_extension in ("gz", "zip", "jsonlz4") or (is_reserved and source_extension != "csv")
        else (*default_extensions, source_extension)
    )


def _get_extension(path: Path) -> str:
    return path.suffix.lower().lstrip(".")


def _find_format(path: Path) -> ExportFormat:
    for export_format in EXPORT_FORMATS.values():
        if _get_extension(path) in export_format.extensions:
            return export_format
    raise IsidError(f"{path}: the name must end in .html for a browser, .json for Pinboard, .csv, .md, .xml or .xbel.")


def _write_patched_source(
    content: ExportContent, path: Path, overwrite: bool, reasons: list[str]
) -> _ExportOutcome | None:
    """None if a new file must be written. If the user may not expect that, a sentence is added to `reasons`."""
    sources = content.sources
    if outdated := content.list_outdated_sources():
        reasons.append(
            f"An earlier isid loaded {outdated[0]} without its folders and flags, so this file lacks them. "
            "Load that file again, and export again."
        )
    if not any(_get_extension(path) in _get_extensions(source) for source in sources):
        return None
    if len(sources) > 1:
        reasons.append(f"The links come from {len(sources):,} files, so this is a new file and not one of those.")
        return None
    [source] = sources
    try:
        patched = content.patch_source()
    except UnpatchableDocument as error:
        reasons.append(f"This is a new file, because {source.name} cannot be changed in place: {error}.")
        return None
    if patched is None:
        return None
    document, losses = patched
    with open_output(path, overwrite, owner_only=True) as temporary_file:
        temporary_file.write_bytes(document)
    effects = content.effects
    counts = {"retagged": len(effects.retagged), "left out": len(effects.excluded)}
    changes = " and ".join(f"{pluralize(count, 'link')} {change}" for change, count in counts.items() if count)
    difference = f"with {changes}" if changes else "unchanged"
    summary = (
        f"Wrote {pluralize(content.count_links(), 'link')} to {path}. It is {Path(source.name).name}, {difference}."
    )
    outcome = _ExportOutcome(summary, losses=losses)
    if source.facts.document_format is DocumentFormat.NETSCAPE_HTML:
        outcome.importer_warnings = list_importer_warnings(content.list_undated_entries(), EXPORT_FORMATS["html"], path)
    if source.facts.document_format is DocumentFormat.FIREFOX_JSON:
        outcome.importer_warnings = ["Firefox's Restore deletes any bookmark saved since you made the backup."]
    return outcome


def _write_new_file(
    content: ExportContent, path: Path, overwrite: bool, export_format: ExportFormat, privacy: str
) -> _ExportOutcome:
    entries = content.list_entries()
    if not entries:
        raise IsidError(f"There are no {'public ' if content.is_public else ''}links to write.")
    write_lines(path, export_format.write_lines(entries, privacy), overwrite, owner_only=not content.is_public)
    return _ExportOutcome(
        summary=f"Wrote {pluralize(len(entries), 'link')} to {path}, as {export_format.description}.",
        notes=_describe_private_tags(entries, privacy),
        losses=find_losses(entries, [] if content.is_public else content.sources, path, export_format),
        importer_warnings=list_importer_warnings(entries, export_format),
    )


def _describe_privacy(collection: Collection, content: ExportContent) -> str:
    if content.is_public:
        return "Private links and tags are left out." if collection.snapshot.has_private else ""
    if private_count := content.count_private_links():
        return f"It includes {pluralize(private_count, 'private link')}. Only you can read the file."
    return ""


def _describe_private_tags(entries: list[ExportEntry], privacy: str) -> list[str]:
    has_private_tags = not privacy and any(entry.private_tags for entry in entries)
    return ["It includes private tags. Only you can read the file."] if has_private_tags else []


def _describe_date_range(collection: Collection, content: ExportContent) -> str:
    count = content.count_links()
    total = content.count_links(ignore_date_range=True)
    if count == total:
        return ""
    dates = f"from {collection.settings.since or 'the start'} to {collection.settings.until or 'the end'}"
    return f"This is not the whole collection: the date range {dates} has only {count:,} of {total:,} links."


def _describe_effects(content: ExportContent) -> Iterator[str]:
    effects = content.effects
    if effects.in_changed_folders and not content.is_public:
        links = pluralize(len(effects.in_changed_folders), "link")
        yield f"{links} had a tag from a folder that you changed. Folders stay as they are; a new name becomes a tag."
    if effects.with_revealed_tags:
        links = pluralize(len(effects.with_revealed_tags), "public link")
        yield f"{links} had a private tag that you gave an ordinary name. Others may then see it."


def _describe_tag_variants(content: ExportContent) -> str:
    if content.is_public or not (count := content.count_tags_with_raw_variants()):
        return ""
    return f"Spellings are as you typed them. For {pluralize(count, 'tag')} with several, isid normalize picks one."


def _format_list(heading: str, sentences: list[str]) -> list[str]:
    return [heading, *(f"- {sentence}" for sentence in sentences)] if sentences else []
