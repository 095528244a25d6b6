"""Collects the `SourceFacts` that do not depend on the file's format."""

import time
from collections import Counter

import numpy as np
import pyarrow as pa

from isid_tui.readers.cells.dates import AmbiguousDateOrderError, DateParser
from isid_tui.readers.cells.spelled_dates import MICROSECONDS_PER_SECOND, NULL_TIME
from isid_tui.readers.context import ReadContext
from isid_tui.readers.layouts import PRIVACY_ROLES, Layout, normalize_name
from isid_tui.readers.raw_rows import RawBatch
from isid_tui.readers.schema import sensitive
from isid_tui.readers.schema.columns import BatchColumns
from isid_tui.readers.schema.private_tags import get_private_prefixes
from isid_tui.readers.schema.unstored_fields import count_unstored_fields
from isid_tui.readers.sources.owners import is_export_part

_MODIFICATION_COLUMNS = frozenset(
    """lastmodified datemodified modified modifiedat modifiedon modifieddate updated updatedat updatedon timeupdated
    dateupdated lastupdate lastupdated""".split()
)
# If the last row of a file was skipped for one of these reasons, the file is truncated.
_TRUNCATION_REASONS = ("a quote is not closed", "not a valid JSON object")


class FactCollector:
    """Takes each batch of one file, and completes `context.facts` in `finish`."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._facts = context.facts
        self._unstored_fields: Counter[str] = Counter()
        self._last_row_number = 0
        self._parsed_skip_count = 0
        self._has_password_fields = False
        self._has_privacy_column = False

    def add_batch(
        self, columns: BatchColumns, rows: RawBatch, layout: Layout, keep_mask: np.ndarray, times: np.ndarray
    ) -> None:
        """`keep_mask` selects the rows that become posts. `times` is the parsed `time` role."""
        self._unstored_fields += count_unstored_fields(columns, rows, layout, keep_mask, self._context.options.folders)
        self._has_password_fields |= any(map(sensitive.is_password, columns.by_name))
        self._has_privacy_column |= not layout.is_internal and any(role in columns.roles for role in PRIVACY_ROLES)
        self._last_row_number = max(self._last_row_number, int(rows.row_numbers.max(initial=0)))
        self._facts.is_complete &= not layout.is_feed
        for name, column in columns.by_name.items():
            if normalize_name(name) in _MODIFICATION_COLUMNS:
                is_parsed = columns.roles.get("time") == [name]
                self._update_last_modified(times if is_parsed else _parse_times(column, layout.date_order))

    def add_skipped_rows(self, skip_mask: np.ndarray, private_mask: np.ndarray, tags: pa.Array) -> None:
        self._parsed_skip_count += int(np.count_nonzero(skip_mask))
        prefixes = get_private_prefixes(self._context.report.format)
        skipped_tags = tags.filter(skip_mask).flatten().to_pylist() if prefixes else []
        has_private_tag = any(tag.startswith(prefixes) for tag in skipped_tags)
        self._facts.has_private_skipped_entries |= has_private_tag or bool((skip_mask & private_mask).any())

    def finish(self) -> None:
        facts = self._facts
        report = self._context.report
        self._update_last_modified(_parse_times(pa.array(self._context.modification_times, pa.string())))
        facts.unstored_fields = dict(self._unstored_fields.most_common())
        facts.unstored_entries |= {reason: len(row_numbers) for reason, row_numbers in report.skipped.items()}
        # The privacy of a row that could not be parsed is unknown.
        if report.skipped_rows > self._parsed_skip_count and (report.private or self._has_privacy_column):
            facts.has_private_skipped_entries = True
        if facts.is_history or is_export_part(self._context.dump.name) or self._is_truncated():
            facts.is_complete = False
        if facts.is_history or self._has_password_fields:
            facts.document_format = None

    def _is_truncated(self) -> bool:
        skipped = self._context.report.skipped
        return any(max(skipped.get(reason, [0])) > self._last_row_number for reason in _TRUNCATION_REASONS)

    def _update_last_modified(self, microseconds: np.ndarray) -> None:
        past = microseconds[(microseconds != NULL_TIME) & (microseconds <= time.time() * MICROSECONDS_PER_SECOND)]
        if len(past):
            self._facts.last_modified = max(int(past.max()) // MICROSECONDS_PER_SECOND, self._facts.last_modified or 0)


def _parse_times(column: pa.Array, date_order: str | None = None) -> np.ndarray:
    """Returns no times if the order of day and month is ambiguous."""
    try:
        return DateParser(date_order).parse(column)
    except AmbiguousDateOrderError:
        return np.empty(0, np.int64)
