"""Reads the notes and one-link files of a directory as one source. Its row numbers are the numbers of its files."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from isid_tui.model.errors import Cancelled, IsidError
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import ensure_utf8, read_document
from isid_tui.readers.formats import folders, json_files, markdown, org, outlines, url_lists, yaml_files
from isid_tui.readers.layouts import GENERIC_LAYOUT, Layout, build_tool_roles
from isid_tui.readers.raw_rows import NumberedRecord, RawBatch, Record, batch_records, filter_objects, flatten_record
from isid_tui.readers.schema import sensitive
from isid_tui.readers.schema.tools import detect_layout
from isid_tui.runtime.files import compute_short_hash
from isid_tui.runtime.progress import report_progress
from isid_tui.text.escaping import pluralize

FORMAT_NAME = "notes"
# In one person's files, an `owner` or an `account` belongs to the linked page.
_RECORD_LAYOUT = replace(GENERIC_LAYOUT, name="", roles={"user": build_tool_roles()["user"]})
_MAX_LISTED_FAILURES = 3


def _read_data_records(context: ReadContext, text: str) -> list[Record]:
    if context.dump.name.lower().endswith(yaml_files.EXTENSIONS):
        values = yaml_files.find_yaml_records(context, text)
    else:
        values = json_files.find_json_records(context, text)
    records = filter_objects(values)
    names = {name for record in records for name in flatten_record(record)}
    if any(sensitive.is_password(name) and value for record in records for name, value in record.items()):
        raise sensitive.make_passwords_error(context)
    if sensitive.has_history_columns(names):
        raise sensitive.make_history_error(context)
    return records


def _read_text_records(context: ReadContext, text: str) -> list[Record]:
    name = context.dump.name.lower()
    if name.endswith(".org"):
        numbered_records = org.iter_org_records(context)
    elif name.endswith(".txt"):
        numbered_records = url_lists.iter_url_records(context)
    else:
        numbered_records = markdown.iter_markdown_records(context, text)
    records = [record for _, record in numbered_records]
    for record in records:
        if record.get("folder", [])[:1] == [context.title]:
            record["folder"] = record["folder"][1:]
    return records


class _NoteDirectoryReader:
    """Groups the records by their columns' roles, since two files may have different names for one role."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._records_by_group: dict[str, list[NumberedRecord]] = defaultdict(list)
        self._layout_by_group = {"": outlines.LAYOUT}
        self._find_group = cache(self._assign_group)

    def _assign_group(self, names: tuple[str, ...]) -> str | None:
        """Returns None for a record without a URL column."""
        layout: Layout = detect_layout(names)
        if layout is GENERIC_LAYOUT:
            layout = _RECORD_LAYOUT
        roles = layout.assign_roles(names, self._context.options.columns)
        group = f"{layout.name} {layout.signature_columns} {roles}"
        self._layout_by_group[group] = layout
        return group if "url" in roles else None

    def _read_member(self, context: ReadContext, file_number: int) -> bool:
        """Returns whether the file has links."""
        if context.dump.error_message:
            raise context.make_error(context.dump.error_message)
        ensure_utf8(context)
        text = read_document(context, "a note")
        is_data = context.dump.name.lower().endswith((".json", *yaml_files.EXTENSIONS))
        records = _read_data_records(context, text) if is_data else _read_text_records(context, text)
        date = outlines.find_date_in_name(context.dump.name, allows_prefix=True)
        has_links = False
        for record in records:
            if context.dump.subject_path:
                record = _add_subject(record, context.dump.subject_path, is_data)
            if date:
                record = _add_default_time(record, date, is_data)
            group = self._find_group(tuple(flatten_record(record))) if is_data else ""
            if group is not None:
                self._records_by_group[group].append((file_number, record))
                has_links = True
        return has_links

    def iter_batches(self) -> Iterator[RawBatch]:
        context = self._context
        members = context.dump.members or ()
        failures = []
        linkless_count = 0
        for index, member in enumerate(members):
            report_progress("Reading notes", index / len(members))
            try:
                member_context = ReadContext(member, context.options, context.temporary_directory)
                linkless_count += not self._read_member(member_context, index + 1)
            except Cancelled:
                raise
            except IsidError as error:
                failures.append(str(error).removeprefix(f"{context.dump.name}/"))
            except OSError as error:
                failures.append(f"{context.report.member_names[index]}: {error.strerror}.")
        self._report_failures(failures)
        context.report.files_without_links += linkless_count
        for group, records in self._records_by_group.items():
            for batch in batch_records(records, self._layout_by_group[group]):
                yield replace(batch, group=group)

    def _report_failures(self, failures: list[str]) -> None:
        for failure in failures[:_MAX_LISTED_FAILURES]:
            self._context.add_warning(f"Skipped {failure}")
        if other_count := len(failures[_MAX_LISTED_FAILURES:]):
            self._context.add_warning(f"Skipped {pluralize(other_count, 'more unreadable file')}.")


def _add_subject(record: Record, subject_path: tuple[str, ...], is_data: bool) -> Record:
    key = "grouped under" if is_data else "folder"
    return record | {key: [*folders.path_to_tags(list(subject_path)), *record.get(key, [])]}


def _add_default_time(record: Record, date: str, is_data: bool) -> Record:
    has_time = "time" in detect_layout(record).assign_roles(record, {}) if is_data else record.get("time")
    return record if has_time else record | {"time": date}


def compute_directory_key(path: Path) -> str:
    """Returns the value of `SourceFacts.directory` for the directory at `path`."""
    return compute_short_hash(path.resolve())


def read_note_directory(context: ReadContext) -> Iterator[RawBatch]:
    dump = context.dump
    context.report.format = FORMAT_NAME
    context.report.unit = "file"
    context.report.member_names = [member.name.removeprefix(f"{dump.name}/") for member in dump.members or ()]
    context.report.files_without_links = dump.unread_count
    if dump.path.is_dir():
        context.facts.directory = compute_directory_key(dump.path)
    return _NoteDirectoryReader(context).iter_batches()
