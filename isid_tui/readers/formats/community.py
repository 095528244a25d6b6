"""Research data sets that have no header, or whose ids are resolved through lookup files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import is_empty
from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.context import Dump, ReadContext
from isid_tui.readers.decoding import ensure_utf8, iter_line_blocks
from isid_tui.readers.formats.delimited import read_delimited
from isid_tui.readers.formats.headers import TableHeader
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.layouts import Layout, normalize_name
from isid_tui.readers.raw_rows import RawBatch

_MINUTE = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d"


@dataclass(frozen=True)
class _HeaderlessFormat:
    """Detected by `line_pattern`. The greedy column, marked `*` in `columns`, includes any extra separators."""

    name: str
    line_pattern: str
    separator: str
    columns: str
    has_references: bool = False

    def matches_sample(self, sample: FileSample) -> bool:
        lines = sample.non_blank_lines
        return 2 * sum(bool(re.match(self.line_pattern, line)) for line in lines) >= len(lines)

    def read(self, sample: FileSample) -> Iterator[RawBatch]:
        return add_movie_titles(sample.context, self.iter_batches(sample.context))

    def iter_batches(self, context: ReadContext) -> Iterator[RawBatch]:
        names = self.columns.replace("*", "").split()
        greedy_index = [name.startswith("*") for name in self.columns.split()].index(True)
        trailing_count = len(names) - greedy_index - 1
        # A greedy cell in the last column may be absent.
        min_separators = len(names) - 1 if trailing_count else len(names) - 2
        for first_line, block in iter_line_blocks(context):
            lines = pc.split_pattern(pa.array([block[:-1]], pa.binary()).cast(pa.string()), "\n").flatten()
            row_numbers = np.arange(first_line, first_line + len(lines))
            is_complete = pc.count_substring(lines, self.separator).to_numpy() >= min_separators
            context.report.skip("too few cells", row_numbers[~is_complete & ~is_empty(lines)])
            columns = self._split_lines(lines.filter(is_complete), greedy_index, trailing_count)
            layout = Layout(self.name, separator=self.separator)
            yield RawBatch(pa.table(columns, names=names), row_numbers[is_complete], layout, may_be_blank=True)

    def _split_lines(self, lines: pa.Array, greedy_index: int, trailing_count: int) -> list[pa.Array]:
        if not trailing_count:
            lines = pc.binary_join_element_wise(lines, "", self.separator)
        leading = pc.split_pattern(lines, self.separator, max_splits=greedy_index)
        trailing = pc.split_pattern(
            pc.list_element(leading, greedy_index), self.separator, max_splits=trailing_count, reverse=True
        )
        columns = [pc.list_element(leading, index) for index in range(greedy_index)]
        columns += [pc.list_element(trailing, index) for index in range(trailing_count + 1)]
        if not trailing_count:
            columns[greedy_index] = pc.utf8_rtrim(columns[greedy_index], self.separator)
        if self.has_references:
            has_ampersand = pc.match_substring(columns[greedy_index], "&")
            decoded = pa.array(
                map(decode_references, columns[greedy_index].filter(has_ampersand).to_pylist()), pa.string()
            )
            columns[greedy_index] = pc.replace_with_mask(columns[greedy_index], has_ampersand, decoded)
        return columns


_HEADERLESS_SPECS = [
    _HeaderlessFormat(
        "SocialBM0311", r"[0-9a-f]{32}\t[^\t]+\t[^\t]+\t\d+(\t|$)", "\t", "hash user url time *tags", True
    ),
    _HeaderlessFormat("PINTS", _MINUTE + r"[^\t]*\t\d+\t\d+\t[^\t]*$", "\t", "time user url *tag"),
    _HeaderlessFormat("CiteULike", r"\d+\|[0-9a-f]+\|" + _MINUTE, "|", "url user time *tag"),
    _HeaderlessFormat("MovieLens", r"\d+::\d+::.*::\d+$", "::", "userId movieId *tag time"),
]
_MOVIES = _HeaderlessFormat("MovieLens", r"\d+::", "::", "movieId *title genres")


def _read_lookup_table(context: ReadContext, *names: str) -> pa.Table | None:
    """Reads the first of the lookup files `names` that exists. Its first column contains the ids."""
    name = next((name for name in names if name in context.dump.lookup_files), None)
    if name is None:
        return None
    directory, slash, _ = context.dump.name.rpartition("/")
    dump = Dump(context.dump.lookup_files[name], directory + slash + name, owner="")
    lookup_context = ReadContext(dump, context.options, context.temporary_directory)
    ensure_utf8(lookup_context)
    _, first_block = next(iter_line_blocks(lookup_context), (1, b""))
    header_line = first_block.partition(b"\n")[0].decode()
    if not header_line:
        return None
    if re.match(_MOVIES.line_pattern, header_line):
        batches = _MOVIES.iter_batches(lookup_context)
    else:
        delimiter = next((candidate for candidate in "\t;" if candidate in header_line), ",")
        header = TableHeader(
            delimiter, [normalize_name(cell) for cell in header_line.split(delimiter)], 1, quoted=delimiter != "\t"
        )
        batches = read_delimited(lookup_context, header)
    table = pa.concat_tables(rows.table for rows in batches)

    if lookup_context.report.encoding != context.report.encoding:
        context.report.encoding += f" ({name}: {lookup_context.report.encoding})"
    for warning in lookup_context.report.warnings:
        context.add_warning(f"{name}: {warning}")
    for reason, lines in lookup_context.report.skipped.items():
        context.add_warning(f"{name}: {len(lines):,} rows name nothing ({reason}), first on line {lines[0]}.")
    return table.combine_chunks()


def _look_up_ids(ids: pa.ChunkedArray, table: pa.Table | None, *columns: str) -> pa.ChunkedArray:
    """Returns each id's value in the first of `columns` that `table` has, or null."""
    present = [] if table is None else [name for name in columns if name in table.column_names]
    if table is None or not present:
        return pa.chunked_array([pa.nulls(len(ids), pa.string())])
    names = table[table.column_names.index(present[0])].take(pc.index_in(ids, table[0]))
    return pc.if_else(pc.equal(names, ""), None, names)


def _build_hetrec_times(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray | None:
    """From one timestamp, or from the day, month and year, and then perhaps the hour, minute and second."""
    if len(parts) == 1:
        return parts[0]
    if len(parts) < 3:
        return None
    day, month, year, *time_parts = (pc.utf8_lpad(part, 2, "0") for part in parts)
    date = pc.binary_join_element_wise(year, month, day, "-")
    if len(time_parts) != 3:
        return date
    return pc.binary_join_element_wise(date, pc.binary_join_element_wise(*time_parts, ":"), " ")


def _read_hetrec(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    tags = _read_lookup_table(context, "tags.dat")
    if tags is None:
        raise context.make_error("a HetRec file needs its tags.dat beside it, and its own name. Load the whole folder.")
    items = _read_lookup_table(context, "bookmarks.dat", "artists.dat", "movies.dat")
    for rows in read_delimited(context, TableHeader("\t", sample.lines[0].split("\t"), 1, quoted=False)):
        user, item, tag, *time_parts = rows.table.columns
        columns = {
            "user": user,
            "url": pc.coalesce(_look_up_ids(item, items, "url"), item),
            "title": _look_up_ids(item, items, "title", "name"),
            "tag": pc.coalesce(_look_up_ids(tag, tags, "value", "tagvalue"), tag),
        }
        if (times := _build_hetrec_times(time_parts)) is not None:
            columns["time"] = times
        yield replace(rows, table=pa.table(columns), layout=Layout("HetRec", is_internal=True))


def add_movie_titles(context: ReadContext, batches: Iterator[RawBatch]) -> Iterator[RawBatch]:
    movies = _read_lookup_table(context, "movies.csv", "movies.dat")
    for rows in batches:
        if ids := [name for name in rows.table.column_names if normalize_name(name) == "movieid"]:
            titled = rows.table.append_column("title", _look_up_ids(rows.table[ids[0]], movies, "title"))
            rows = replace(rows, table=titled, layout=Layout("MovieLens"))
        yield rows


HETREC = InputFormat(
    "TSV",
    lambda sample: re.match(r"userID\t\w+ID\ttagID\b", sample.head),
    _read_hetrec,
    extensions=("dat",),
    has_generic_extension=True,
)
HEADERLESS = [InputFormat("dump", spec.matches_sample, spec.read) for spec in _HEADERLESS_SPECS]
