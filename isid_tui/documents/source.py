"""A source document as the readers parse it."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from isid_tui.documents.encoding import DocumentEncoding, resolve_encoding
from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import Dump, ReadContext, ReadOptions, ReadTrace, SourceReport
from isid_tui.readers.layouts import GENERIC_LAYOUT, Layout
from isid_tui.readers.saves import read_saves
from isid_tui.runtime.progress import checkpoint

_ENTRY_BATCH_SIZE = 10_000


class DocumentEntry(NamedTuple):
    """An entry that the readers turn into a post."""

    # Its index among the raw rows, which include the skipped ones.
    row_index: int
    url: str
    own_tags: tuple[str, ...]
    folder_tags: tuple[str, ...]

    @classmethod
    def from_fields(cls, row_index: int, url: str, own_tags: list[str], folder_tags: list[str]) -> DocumentEntry:
        return cls(row_index, url, tuple(own_tags), tuple(folder_tags))


@dataclass
class SourceDocument:
    content: bytes
    options: ReadOptions
    document_format: DocumentFormat | None
    report: SourceReport
    trace: ReadTrace
    # One row for each entry.
    saves: pa.Table

    @cached_property
    def row_indices(self) -> np.ndarray:
        """The index of each row of `saves` among the raw rows."""
        return np.flatnonzero(np.array(self.trace.keep_mask, bool))

    @cached_property
    def own_tag_counts(self) -> np.ndarray:
        """For each row of `saves`, the number of leading tags that do not come from folders."""
        return np.array(self.trace.own_tag_counts, np.int64)[self.row_indices]

    def iter_entries(self, save_indices: np.ndarray | None = None) -> Iterator[DocumentEntry]:
        """Yields the entry of each row of `saves`, or only of those at the ascending `save_indices`."""
        return (DocumentEntry.from_fields(*fields) for fields in self.iter_entry_fields(save_indices))

    def iter_entry_fields(
        self, save_indices: np.ndarray | None = None
    ) -> Iterator[tuple[int, str, list[str], list[str]]]:
        """Like `iter_entries`, but yields the arguments of `DocumentEntry.from_fields`, which is cheaper."""
        indices = np.arange(len(self.saves)) if save_indices is None else save_indices
        for start in range(0, len(indices), _ENTRY_BATCH_SIZE):
            checkpoint()
            batch = indices[start : start + _ENTRY_BATCH_SIZE]
            saves = self.saves.select(["url", "tags"]).slice(batch[0], batch[-1] - batch[0] + 1).take(batch - batch[0])
            columns = (self.row_indices[batch].tolist(), saves["url"].to_pylist(), saves["tags"].to_pylist())
            for row_index, url, tags, count in zip(*columns, self.own_tag_counts[batch].tolist(), strict=True):
                yield row_index, url, tags[:count], tags[count:]

    @cached_property
    def encoding(self) -> DocumentEncoding:
        return resolve_encoding(self.content, self.report.encoding)

    @cached_property
    def text(self) -> str:
        """The decoded content, with its BOM and its line endings. Patchers' offsets refer to it."""
        return self.encoding.decode_content(self.content)

    @property
    def layout(self) -> Layout:
        return self.trace.layout or GENERIC_LAYOUT

    @property
    def is_separator_detected(self) -> bool:
        """Whether the tag values alone determine the separator, so that an edit can change it."""
        return not (self.options.tag_separator or self.layout.separator)

    def get_row_number(self, entry: DocumentEntry) -> int:
        """The line of `entry` in a table, or its entry number in JSON. Both start at 1."""
        return self.trace.row_numbers[entry.row_index]


def parse_document(content: bytes, options: ReadOptions) -> SourceDocument:
    """Parses `content` as a load with `options` does."""
    # Dates are only compared with each other. A fixed order also keeps the batches in document order.
    options = replace(options, dates=options.dates or "dmy")
    trace = ReadTrace()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "document")
        path.write_bytes(content)
        read_context = ReadContext(Dump(path, "the document", owner="owner"), options, Path(directory), trace=trace)
        batches = list(read_saves(read_context))
    saves = pa.concat_tables(batches, promote_options="permissive") if batches else pa.table({})
    return SourceDocument(content, options, read_context.facts.document_format, read_context.report, trace, saves)
