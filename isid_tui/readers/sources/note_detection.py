"""Decides whether the files of a directory or a zip are one person's notes, or several people's collections."""

import mimetypes
import re
from collections import Counter
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path, PurePath

from isid_tui.model.errors import Cancelled, IsidError
from isid_tui.readers.cells.url_detection import contains_url, extract_urls
from isid_tui.readers.context import Dump, ReadContext, ReadOptions
from isid_tui.readers.decoding import UTF16_BOMS
from isid_tui.readers.formats import json_files, outlines, yaml_files
from isid_tui.readers.formats.front_matter import parse_front_matter
from isid_tui.readers.formats.json_records import RecordFinder
from isid_tui.readers.formats.yaml_values import parse_yaml
from isid_tui.readers.sources import site_layout
from isid_tui.readers.sources.subject_lists import are_named_after_subjects
from isid_tui.runtime.progress import checkpoint
from isid_tui.text.escaping import pluralize

_TEXT_EXTENSIONS = (*outlines.MARKDOWN_EXTENSIONS, ".org")
_DATA_EXTENSIONS = (".json", *yaml_files.EXTENSIONS, ".txt")
_LIST_EXTENSIONS = (*_TEXT_EXTENSIONS, *yaml_files.EXTENSIONS)
_HEAD_BYTES = 1 << 18
# The verdict on a larger directory comes from this many evenly spaced files.
_SAMPLE_SIZE = 100
# More notes than this are not parsed a second time to find lists among them.
_MAX_NOTES_WITH_LISTS = 1000
_MAX_PERSON_NAME_WORDS = 3
# A list has a URL on at least this share of its lines. Prose has fewer.
_MIN_LINK_LINE_SHARE = 0.25
_NUMBERED_PERSON = re.compile(r"[\W_]*(u|p|user|member|person|student|participant|account|curator)[\W_]*", re.I)
_EXPORT_WORDS = re.compile(r"'s\b|bookmarks?|links|export|reading|list|backup|copy", re.I)
_TREE_KEY = re.compile(r'"(?:roots|root|children|collections|bookmarks)"\s*+:')
_TEMPLATE_DIRECTORY = re.compile(r"[\W\d_]*templates?", re.I)
_PLACEHOLDER = re.compile(r"\{\{|<%")
_SUBJECTS_NOTICE = (
    "Its lists seem to be named after subjects, so they were read as one user's, with their names as tags. "
    "If they are named after people, add --lists users"
)
_ATTACHMENT_TYPES = ("image/", "audio/", "video/", "font/", "application/pdf", "text/css", "text/javascript")


class _FileKind(Enum):
    NOTE = auto()
    COLLECTION = auto()
    WITHOUT_LINKS = auto()
    UNREADABLE = auto()


def _read_head(dump: Dump) -> str:
    """Only the ASCII structure matters here, so the code page does not."""
    try:
        with dump.path.open("rb") as file:
            data = file.read(_HEAD_BYTES)
    except OSError:
        return ""  # The reader reports it.
    encoding = "utf_16" if data.startswith(UTF16_BOMS) else "utf_8_sig"
    return "\n".join(data.decode(encoding, "replace").splitlines())


def _get_stem(dump: Dump) -> str:
    return PurePath(dump.name).stem


def _remove_digits(name: str) -> str:
    return re.sub(r"\d+", "", name)


def _are_revisions(dumps: list[Dump]) -> bool:
    """Whether the last two of `dumps` share most of their links, as backups do and daily posts do not."""
    if len(dumps) < 2:
        return False
    first, second = (set(extract_urls(_read_head(dump))[0]) for dump in dumps[-2:])
    return 2 * len(first & second) > max(len(first), len(second), 2)


def _find_note_names(dumps: list[Dump]) -> set[str]:
    """Returns the names of `dumps` that are dates, titles or a series, as issue-1 and issue-2 are."""
    if _are_revisions(dumps):
        return set()
    counts = Counter(_remove_digits(stem) for stem in set(map(_get_stem, dumps)))
    series = {
        name
        for name, count in counts.items()
        if count > max(1, len(dumps) / 2) and not _NUMBERED_PERSON.fullmatch(name)
    }
    return {dump.name for dump in dumps if _has_note_name(dump, series)}


def _has_note_name(dump: Dump, series: set[str]) -> bool:
    stem = _get_stem(dump)
    return (
        bool(outlines.find_date_in_name(dump.name))
        or _remove_digits(stem) in series
        or len(re.findall(r"[^\W\d_]+", _EXPORT_WORDS.sub("", stem))) > _MAX_PERSON_NAME_WORDS
    )


def _classify_text(context: ReadContext, text: str, has_note_name: bool) -> _FileKind:
    front_matter = parse_front_matter(context, text)
    if front_matter.get_url() or has_note_name:
        return _FileKind.NOTE
    is_named_after_author = _get_stem(context.dump).lower() in str(front_matter.values.get("author", "")).lower()
    if front_matter.get_time() and not is_named_after_author:
        return _FileKind.NOTE
    lines = [line for line in front_matter.body.split("\n") if line.strip() and line[0] not in "#:"]
    link_line_count = sum(map(contains_url, lines))
    return _FileKind.NOTE if link_line_count < _MIN_LINK_LINE_SHARE * len(lines) else _FileKind.COLLECTION


def _classify_data(context: ReadContext, text: str, has_note_name: bool) -> _FileKind:
    name = context.dump.name.lower()
    if name.endswith(".txt"):
        return _FileKind.NOTE if has_note_name and text.count("://") == 1 else _FileKind.COLLECTION
    if context.path.stat().st_size > _HEAD_BYTES or text.lstrip().startswith("["):
        return _FileKind.COLLECTION
    documents = [json_files.parse_json(context, text)] if name.endswith(".json") else parse_yaml(context, text)
    finder = RecordFinder(context.options.columns)
    is_one_link = len(documents) == 1 and finder.has_url(documents[0]) and len(finder.find_records(documents[0])) == 1
    return _FileKind.NOTE if is_one_link else _FileKind.COLLECTION


def _classify_file(dump: Dump, note_names: set[str], options: ReadOptions) -> _FileKind:
    checkpoint()
    text = _read_head(dump)
    if not contains_url(text):
        return _FileKind.WITHOUT_LINKS
    is_text = dump.name.lower().endswith(_TEXT_EXTENSIONS)
    classify = _classify_text if is_text else _classify_data
    try:
        return classify(ReadContext(dump, options, Path()), text, dump.name in note_names)
    except Cancelled:
        raise
    except IsidError, RecursionError:
        return _FileKind.UNREADABLE  # The reader reports it.


def _count_file_kinds(dumps: list[Dump], options: ReadOptions) -> Counter[_FileKind]:
    note_names = _find_note_names(dumps)
    counts: Counter[_FileKind] = Counter()
    step = max(1, len(dumps) // _SAMPLE_SIZE)
    for start in range(step):
        counts.update(_classify_file(dump, note_names, options) for dump in dumps[start::step])
        if counts[_FileKind.NOTE] + counts[_FileKind.COLLECTION] >= _SAMPLE_SIZE:
            break
    return counts


def _are_text_notes(dumps: list[Dump], options: ReadOptions) -> bool:
    """Files without links count as notes, unless no file has links."""
    counts = _count_file_kinds(dumps, options)
    collection_count = counts[_FileKind.COLLECTION]
    note_count = counts[_FileKind.NOTE] + counts[_FileKind.WITHOUT_LINKS]
    return note_count > collection_count and counts[_FileKind.NOTE] + collection_count > 0


def _is_generic_data(dump: Dump) -> bool:
    """Whether `dump` may be a daily post: it is small, and is not a tool's tree, which has its own reader."""
    text = _read_head(dump)
    return len(text) < _HEAD_BYTES / 2 and not _TREE_KEY.search(text)


def _select_data_notes(dumps: list[Dump], options: ReadOptions) -> list[Dump]:
    dated = [dump for dump in dumps if not re.search(r"[^\W\d]", _get_stem(dump))]
    dated = [dump for dump in dated if outlines.find_date_in_name(dump.name)]
    if 2 * len(dated) > len(dumps) > 1 and not _are_revisions(dated) and all(map(_is_generic_data, dated[-2:])):
        return dated
    counts = _count_file_kinds(dumps, options)
    if counts[_FileKind.NOTE] <= counts[_FileKind.COLLECTION]:
        return []
    note_names = _find_note_names(dumps)
    return [dump for dump in dumps if _classify_file(dump, note_names, options) is not _FileKind.COLLECTION]


def _is_attachment(dump: Dump) -> bool:
    return (mimetypes.guess_file_type(dump.name)[0] or "").startswith(_ATTACHMENT_TYPES)


def _is_template(dump: Dump) -> bool:
    return bool(
        _TEMPLATE_DIRECTORY.fullmatch(PurePath(dump.name).parent.name) and _PLACEHOLDER.search(_read_head(dump))
    )


def _list_candidates(dumps: list[Dump]) -> list[Dump]:
    return [dump for dump in dumps if dump.is_optional and not outlines.is_project_document(dump.name)]


def _select_notes(dumps: list[Dump], has_one_owner: bool, options: ReadOptions) -> list[Dump]:
    candidates = _list_candidates(dumps)
    texts = [dump for dump in candidates if dump.name.lower().endswith(_TEXT_EXTENSIONS)]
    data_files = [
        dump
        for dump in candidates
        if dump.name.lower().endswith(_DATA_EXTENSIONS) and not site_layout.is_configuration(dump)
    ]
    if not has_one_owner and not _are_text_notes(texts, options):
        texts = []
    return texts + _select_data_notes(data_files, options)


def _select_lists(dumps: list[Dump], options: ReadOptions) -> list[Dump]:
    """Returns the Markdown, org and YAML link lists whose names may be those of people or of subjects."""
    candidates = [
        dump
        for dump in _list_candidates(dumps)
        if dump.name.lower().endswith(_LIST_EXTENSIONS)
        and not site_layout.is_configuration(dump)
        and not outlines.find_date_in_name(dump.name, allows_prefix=True)
    ]
    note_names = set() if options.lists else _find_note_names(candidates)
    return [dump for dump in candidates if _classify_file(dump, note_names, options) is _FileKind.COLLECTION]


def _add_subject(dump: Dump) -> Dump:
    """`dump.owner` is its path in the directory, without extensions."""
    return replace(dump, subject_path=tuple(name for name in dump.owner.split("/") if name not in ("index", "_index")))


def _add_users_notice(dumps: list[Dump], lists: list[Dump]) -> list[Dump]:
    if len(lists) < 2:
        return dumps
    notice = (
        f"This list and {pluralize(len(lists) - 1, 'other')} beside it were read as one user each. "
        "If they are named after subjects, add --lists subjects"
    )
    return [replace(dump, notice=notice) if dump is lists[0] else dump for dump in dumps]


def _build_directory(container: Dump, dumps: list[Dump], notes: list[Dump], is_site: bool) -> list[Dump]:
    """Returns one dump for `notes`, followed by those of `dumps` that may be other exports."""
    name = container.name.rstrip("/")
    note_names = {note.name for note in notes}
    others = [
        replace(dump, note_directory=name, owner=container.owner if is_site else dump.owner)
        for dump in dumps
        if dump.name not in note_names and _may_be_export(dump) and not (is_site and site_layout.is_configuration(dump))
    ]
    unread_count = len(dumps) - len(notes) - len(others)
    members = tuple(replace(note, note_directory=name) for note in notes)
    return [replace(container, name=name, members=members, unread_count=unread_count, is_only_input=False), *others]


def _may_be_export(dump: Dump) -> bool:
    return not _is_attachment(dump) and not outlines.is_project_document(dump.name)


def group_notes(container: Dump, dumps: list[Dump], options: ReadOptions, was_notes: bool = False) -> list[Dump]:
    """Replaces the notes among `dumps`, the members of `container`, with one dump that has them as its `members`.

    With `was_notes`, an earlier load read `container` as notes, so this one does too, even if none are left.
    """
    if options.lists == "users":
        return dumps
    is_site = site_layout.is_site(container, dumps)
    if is_site:
        dumps = [dump for dump in site_layout.remove_generated_files(container, dumps) if not _is_template(dump)]
    notes = _select_notes(dumps, is_site or was_notes, options)
    lists = _select_lists(dumps, options) if options.lists or len(notes) <= _MAX_NOTES_WITH_LISTS else []
    if lists and (options.lists or are_named_after_subjects(lists, _read_head)):
        pages = _select_notes(dumps, has_one_owner=True, options=options)
        notes = list({dump.name: dump for dump in [*pages, *map(_add_subject, lists)]}.values())
        container = replace(container, notice="" if options.lists else _SUBJECTS_NOTICE)
    elif not was_notes:
        is_lone_note = len(notes) == 1 and not is_site and sum(map(_may_be_export, dumps)) > 1
        if not notes or is_lone_note:
            return _add_users_notice(dumps, lists)
    return _build_directory(container, dumps, notes, is_site)
