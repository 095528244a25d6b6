"""Converts raw rows of any format into saves, the schema that the library stores."""

import shlex
from collections import Counter, deque
from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.model import limits
from isid_tui.model.errors import AmbiguousDates
from isid_tui.readers.cells import url_detection
from isid_tui.readers.cells.arrow_columns import (
    clean_tag_lists,
    concatenate_lists,
    get_list_lengths,
    is_empty,
    is_list,
    to_mask,
    to_strings,
    wrap_in_lists,
)
from isid_tui.readers.cells.dates import AmbiguousDateOrderError, DateParser
from isid_tui.readers.cells.markup import html_to_text, strip_html_column
from isid_tui.readers.cells.scores import ScoreParser
from isid_tui.readers.cells.spelled_dates import NULL_TIME
from isid_tui.readers.cells.tags import PLACEHOLDERS, TagSplitter, split_cells, unescape_commas
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats.registry import read_raw_batches
from isid_tui.readers.layouts import GENERIC_LAYOUT, normalize_name
from isid_tui.readers.raw_rows import RawBatch
from isid_tui.readers.root_labels import remove_root_labels
from isid_tui.readers.schema import sensitive
from isid_tui.readers.schema.columns import BatchColumns, format_unread_columns_warning, get_named_columns
from isid_tui.readers.schema.derived_columns import is_page_owner_column, split_floccus_paths
from isid_tui.readers.schema.state_flags import FLAG_NAMES, merge_flag_sources
from isid_tui.readers.schema.tools import REDDIT, detect_layout
from isid_tui.readers.source_facts import FactCollector
from isid_tui.runtime.progress import prefetch_items
from isid_tui.text.escaping import pluralize

# Every table of saves ends with these columns. They are null where the source has no such field.
_OPTIONAL_COLUMNS = {
    "folder": pa.list_(pa.string()),
    "folder_tag_count": pa.int16(),
    **dict.fromkeys(FLAG_NAMES, pa.bool_()),
}
# The key of the folder paths that floccus stores as tags.
_FLOCCUS_PATHS = "floccus paths"


def read_saves(context: ReadContext) -> Iterator[pa.Table]:
    """Yields the file's saves in batches. `context.facts` is complete once the iterator is exhausted."""
    batches = _convert_groups(context)
    # A patch works on the document's folders as they are. Each note's title is already removed.
    return batches if context.trace or context.dump.is_note_directory else remove_root_labels(context, batches)


def _convert_groups(context: ReadContext) -> Iterator[pa.Table]:
    collector = FactCollector(context)
    for _, batches in groupby(prefetch_items(read_raw_batches(context)), key=lambda rows: rows.group):
        yield from _convert_batches(context, batches, collector)
    collector.finish()


def _convert_batches(context: ReadContext, batches: Iterator[RawBatch], collector: FactCollector) -> Iterator[pa.Table]:
    converter: _BatchConverter | None = None
    # Batches with ambiguous dates are buffered until a later batch determines the date order.
    pending_batches: deque[tuple[RawBatch, AmbiguousDateOrderError]] = deque()
    for rows in batches:
        converter = converter or _BatchConverter(context, rows, collector)
        try:
            saves = converter.convert_batch(rows)
        except AmbiguousDateOrderError as error:
            pending_batches.append((rows, error))
            continue
        while pending_batches and converter.date_parser.order:
            yield converter.convert_batch(pending_batches.popleft()[0])
        yield saves
    if pending_batches:
        rows, order_error = pending_batches[0]
        message = f"{order_error.text} could be day first or month first."
        raise context.make_error(message, int(rows.row_numbers[order_error.row_index]), AmbiguousDates)
    if converter:
        converter.finish()


class _BatchConverter:
    """Converts the batches of one file, so that its layout, tag separator and date order are chosen once."""

    def __init__(self, context: ReadContext, first_batch: RawBatch, collector: FactCollector) -> None:
        self._collector = collector
        self._context = context
        self._report = context.report
        self._options = context.options
        self._layout = first_batch.layout or detect_layout(get_named_columns(first_batch.table), self._report.format)
        self._splitter = TagSplitter(self._options.tag_separator or self._layout.separator)
        if context.dump.is_optional:
            # --dates may be meant for another file in the directory, so this file's detected order has priority.
            self.date_parser = DateParser(self._layout.date_order, default_order=self._options.dates)
        else:
            self.date_parser = DateParser(self._layout.date_order or self._options.dates)
        self._score_parser = ScoreParser()
        self._warning_row_counts: Counter[str] = Counter()
        self._first_warning_rows: dict[str, int] = {}

        self._column_overrides = self._build_column_overrides(first_batch)
        columns = BatchColumns(first_batch.table, self._layout, self._column_overrides)
        self._reject_passwords(columns)
        is_known_tool = bool(self._layout.signature_columns) or self._layout.is_internal
        if not is_known_tool and sensitive.has_history_columns(columns.by_name):
            sensitive.mark_as_history(context, "a history of visits")
        elif self._layout is REDDIT and PurePath(context.dump.name).name.startswith("hidden_posts"):
            sensitive.mark_as_history(context, "a list of hidden Reddit posts")
        elif context.dump.is_profile_data:
            sensitive.mark_as_history(context, "data from a browser profile")
        if not self._layout.is_internal:
            columns.check_required_columns(context)
        if self._layout is GENERIC_LAYOUT:
            self._report.user_column = columns.roles.get("user", [""])[0]
        elif not self._report.format.startswith(f"{self._layout.name} "):
            self._report.format = f"{self._layout.name} {self._report.format}".strip()

    def convert_batch(self, rows: RawBatch) -> pa.Table:
        columns = BatchColumns(rows.table, self._layout, self._column_overrides)
        self._reject_passwords(columns)
        if not self._layout.is_internal:
            columns.update_report(self._report)
        times = self._parse_times(columns)
        urls = columns.get_urls()
        tags, optional_columns = self._read_tags_and_folders(columns)
        optional_columns |= {flag: pa.array(mask) for flag, mask in merge_flag_sources(columns.flag_sources).items()}
        keep_mask, skip_mask = self._classify_rows(columns, urls, tags, rows)
        self._trace_rows(rows, keep_mask)
        undated_mask = times == NULL_TIME
        if (undated_mask & keep_mask).any():
            has_time_text = ~to_mask(pc.is_in(columns.get_text("time"), pa.array(["", "0"])))
            self._add_row_warning(
                "Dates that cannot be read leave their posts undated",
                rows.row_numbers[undated_mask & keep_mask & has_time_text],
            )
        private = columns.get_private_mask(self._context) | self._context.facts.is_history
        self._report.private += int(np.count_nonzero(private & keep_mask))
        self._collector.add_batch(columns, rows, self._layout, keep_mask, times)
        if skip_mask.any():
            self._collector.add_skipped_rows(skip_mask, private, tags)
        text = columns.get_text("text")
        saves = {
            "user": self._read_users(columns, keep_mask, rows.row_numbers),
            "url": urls,
            "title": columns.get_text("title"),
            "tags": tags,
            "time": pa.array(times, pa.timestamp("us"), mask=undated_mask),
            "private": private,
            "notes": self._read_notes(columns),
            "text": strip_html_column(text) if self._layout.text_is_html else text,
            "score": self._read_scores(columns, keep_mask, rows.row_numbers),
        }
        for name, column_type in _OPTIONAL_COLUMNS.items():
            saves[name] = (
                optional_columns[name] if name in optional_columns else pa.nulls(columns.row_count, column_type)
            )
        table = pa.table(saves)
        return table if keep_mask.all() else table.filter(keep_mask)

    def finish(self) -> None:
        self._report.tag_separator = self._splitter.description
        for row_numbers in self._report.skipped.values():
            row_numbers.sort()
        if self._layout is GENERIC_LAYOUT and (warning := format_unread_columns_warning(self._context)):
            self._context.add_warning(warning)
        for message, count in self._warning_row_counts.items():
            location = f"{self._report.unit} {self._report.format_position(self._first_warning_rows[message])}"
            self._context.add_warning(f"{message}: {pluralize(count, 'row')}, from {location}.")

    def _build_column_overrides(self, first_batch: RawBatch) -> dict[str, str]:
        """Returns the --column options, with the `user` role disabled if its column has the owners of the pages."""
        overrides = self._options.columns
        if self._layout is not GENERIC_LAYOUT or "user" in overrides:
            return overrides
        columns = BatchColumns(first_batch.table[:1000], self._layout, overrides)
        for name in columns.roles.get("user", []):
            if is_page_owner_column(name, columns.by_name, columns.get_urls()):
                self._context.add_warning(
                    f"The column {name} describes the pages. If it is who saved them, add --column "
                    + shlex.quote(f"user={name}")
                )
                return overrides | {"user": ""}
        return overrides

    def _trace_rows(self, rows: RawBatch, keep_mask: np.ndarray) -> None:
        if trace := self._context.trace:
            trace.row_numbers += rows.row_numbers.tolist()
            trace.keep_mask += keep_mask.tolist()
            trace.layout = self._layout
            trace.separator = self._splitter.separator

    def _reject_passwords(self, columns: BatchColumns) -> None:
        if self._layout.is_internal:
            return
        for name, column in columns.by_name.items():
            if sensitive.is_password(name) and not is_empty(to_strings(column)).all():
                raise sensitive.make_passwords_error(self._context)

    def _add_row_warning(self, message: str, row_numbers: np.ndarray) -> None:
        if len(row_numbers):
            self._warning_row_counts[message] += len(row_numbers)
            self._first_warning_rows.setdefault(message, int(row_numbers[0]))

    def _parse_times(self, columns: BatchColumns) -> np.ndarray:
        times = np.full(columns.row_count, NULL_TIME)
        for column in columns.get_columns("time"):
            times = np.where(times == NULL_TIME, self.date_parser.parse(column), times)
        return times

    def _read_scores(self, columns: BatchColumns, keep_mask: np.ndarray, row_numbers: np.ndarray) -> pa.Array:
        """Without a score column, the result has Arrow's null type, which allocates no buffer."""
        if "score" not in columns.roles:
            return pa.nulls(columns.row_count)
        scores, invalid_mask = self._score_parser.parse_column(columns.get_columns("score")[0])
        self._add_row_warning("Scores that are not numbers are left empty", row_numbers[invalid_mask & keep_mask])
        return scores

    def _read_notes(self, columns: BatchColumns) -> pa.Array:
        notes = columns.get_text("notes")
        return pa.array(map(html_to_text, notes.to_pylist()), pa.string()) if self._layout.notes_are_html else notes

    def _read_users(self, columns: BatchColumns, keep_mask: np.ndarray, row_numbers: np.ndarray) -> pa.Array:
        users = columns.get_text("user")
        missing_user_mask = is_empty(users) & keep_mask
        if not missing_user_mask.any():
            return users
        self._report.user = self._options.user or self._context.dump.owner
        if "user" in columns.roles:
            self._add_row_warning(
                f"Posts with no user are kept under {self._report.user}", row_numbers[missing_user_mask]
            )
        return pc.if_else(missing_user_mask, self._report.user, users)

    def _read_tags_and_folders(self, columns: BatchColumns) -> tuple[pa.Array, dict[str, pa.Array]]:
        """Returns the tags, and the `folder` and `folder_tag_count` columns if the batch has them."""
        tags, floccus_paths = split_floccus_paths(self._read_tags(columns))
        if trace := self._context.trace:
            trace.own_tag_counts += get_list_lengths(tags).tolist()
        groupings = {
            name: clean_tag_lists(lists, self._layout.ignored_folders) for name, lists in self._iter_groupings(columns)
        }
        folder_columns = {}
        if floccus_paths is not None:
            groupings[_FLOCCUS_PATHS] = floccus_paths
        if (paths := groupings.get(columns.folder_column or _FLOCCUS_PATHS)) is not None:
            folder_columns["folder"] = pc.if_else(get_list_lengths(paths) > 0, paths, None)
        if groupings and self._options.folders:
            folder_tags = reduce(concatenate_lists, groupings.values())
            # A row with more than the limit is skipped, so clipping changes no stored count.
            counts = np.minimum(get_list_lengths(folder_tags), limits.MAX_TAGS_PER_POST)
            folder_columns["folder_tag_count"] = pa.array(counts, pa.int16())
            tags = concatenate_lists(tags, folder_tags)
        return tags, folder_columns

    def _read_tags(self, columns: BatchColumns) -> pa.Array:
        tag_lists = [self._splitter.split_column(column) for column in columns.get_columns("tags")]
        for column in columns.get_columns("tag"):
            if is_list(column) or self._options.tag_separator:
                tag_lists.append(self._splitter.split_column(column))
            else:
                tag_lists.append(wrap_in_lists(to_strings(column)))
                self._splitter.description = self._splitter.description or "one in a cell"
        parts = [
            clean_tag_lists(lists, PLACEHOLDERS) for lists in tag_lists or [wrap_in_lists(columns.get_text("tags"))]
        ]
        if self._layout.escapes_commas:
            parts = list(map(unescape_commas, parts))
        return reduce(concatenate_lists, parts)

    def _iter_groupings(self, columns: BatchColumns) -> Iterator[tuple[str, pa.Array]]:
        """Yields (column name, lists) for each folder and category column. Their values become tags."""
        for name in columns.roles.get("folder", []):
            column = columns.by_name[name]
            yield name, column if is_list(column) else split_cells(to_strings(column), self._layout.folder_separator)
        for name in columns.roles.get("category", []):
            column = columns.by_name[name]
            is_multivalued = is_list(column) or normalize_name(name).endswith("s")
            yield name, TagSplitter(",").split_column(column) if is_multivalued else wrap_in_lists(to_strings(column))

    def _classify_rows(
        self, columns: BatchColumns, urls: pa.Array, tags: pa.Array, rows: RawBatch
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns (keep_mask, skip_mask), both of shape (row_count,). Blank lines are in neither mask."""
        keep_mask = np.ones(columns.row_count, bool)
        skip_mask = np.zeros(columns.row_count, bool)

        def skip(reason: str, mask: np.ndarray) -> None:
            self._report.skip(reason, rows.row_numbers[mask & keep_mask])
            skip_mask[mask & keep_mask] = True
            keep_mask[mask] = False

        skip("deleted", columns.get_deleted_mask())
        skip("an unsaved feed item", columns.get_unsaved_mask())
        skip("a separator", url_detection.get_separator_mask(urls))
        is_http_url = pc.starts_with(urls, "http")
        if is_http_url.false_count:
            missing = is_empty(urls)
            if missing.any() and rows.may_be_blank:
                keep_mask &= ~np.all([is_empty(to_strings(column)) for column in columns.by_name.values()], axis=0)
            skip("no address", missing)
            skip("not a link (a script, a saved search or a note)", url_detection.get_non_link_mask(urls))
            skip("the header again", _find_repeated_headers(columns, urls))
            if is_http_url.true_count >= is_http_url.false_count - missing.sum() > 0:
                # Among mostly HTTP URLs, a non-URL without tags or a title is a footer or a comment.
                is_not_url = ~url_detection.get_url_like_mask(urls)
                skip("not an address", is_not_url & (get_list_lengths(tags) == 0) & is_empty(columns.get_text("title")))
                if self._layout is GENERIC_LAYOUT:
                    self._add_row_warning(
                        "Values that are not URLs are loaded as item ids", rows.row_numbers[is_not_url & keep_mask]
                    )
        skip(
            f"more than {limits.MAX_TAGS_PER_POST:,} tags, the limit", get_list_lengths(tags) > limits.MAX_TAGS_PER_POST
        )
        return keep_mask, skip_mask


def _find_repeated_headers(columns: BatchColumns, urls: pa.Array) -> np.ndarray:
    if "url" not in columns.roles:
        return np.zeros(columns.row_count, bool)
    conditions = [pc.equal(urls, columns.roles["url"][0])]
    conditions += [pc.equal(to_strings(column), name) for name, column in list(columns.by_name.items())[:3]]
    return np.all(list(map(to_mask, conditions)), axis=0)
