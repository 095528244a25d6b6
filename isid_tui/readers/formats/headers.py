"""Infers a table's columns from its first lines, with or without a header."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from isid_tui.model import limits
from isid_tui.model.errors import IsidError
from isid_tui.readers.cells.url_detection import contains_url, extract_urls, is_url
from isid_tui.readers.context import ReadContext, UnrecognisedFormatError
from isid_tui.readers.layouts import DEFAULT_COLUMN_NAMES, Layout, Roles, is_known_column
from isid_tui.readers.schema import sensitive
from isid_tui.readers.schema.columns import format_missing_url_message
from isid_tui.readers.schema.tools import detect_layout

_DELIMITERS = ",\t;|"
_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d.*|\d\d?[/.-]\d\d?[/.-]\d\d.*|1\d{9}(\d{3})?|\w{3}, \d\d? \w{3} \d{4}.*")
# How History Trends Unlimited writes the time of a visit.
_VISIT_TIME = re.compile(r"U\d{12,}[.\d]*")
_OUTLINE_MARK = re.compile(r"\s*+[#*-]++ ")
_PLAIN_NAME = re.compile(r"[\w .#-]++")
_CATEGORY_NAME = re.compile(r"[^\W\d_](?:[^\W\d]|[ &/'+,;|-])*+")
_MIN_CATEGORY_ROWS = 3
_PRIVACY_WORDS = {"private", "public", "shared"}


@dataclass
class TableHeader:
    delimiter: str
    names: list[str]
    # The number of lines before the first data row.
    line: int
    quoted: bool = True
    # For a table without a header: role -> inferred column number.
    inferred_roles: dict[str, str] = field(default_factory=dict)


def split_line(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(limits.MAX_RECORD_BYTES)
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _iter_header_candidates(lines: list[str]) -> Iterator[list[str]]:
    """Yields the cells of each possible header line.

    A data row tagged "password" is excluded, because it follows the header or has a URL or an id.
    """
    for number, line in enumerate(takewhile(lambda line: not contains_url(line), lines)):
        if _OUTLINE_MARK.match(line):
            continue
        splits = {delimiter: split_line(line, delimiter) for delimiter in _DELIMITERS}
        for delimiter, cells in splits.items():
            if len(cells) < 2 or any(map(str.isdigit, cells)):
                continue
            # Unlike a sentence, a header has rows under it. They may lack their last cell.
            max_cell_count = max((len(split_line(row, delimiter)) for row in lines[number + 1 : number + 6]), default=0)
            if max_cell_count >= max(2, len(cells) - 1):
                yield [cell for cell in cells if len(cell.split()) <= 3]
        if any(sum(map(is_known_column, cells)) > 1 for cells in splits.values()):
            return


def has_password_header(lines: list[str]) -> bool:
    return any(map(sensitive.has_secret_columns, _iter_header_candidates(lines)))


def has_history_header(lines: list[str]) -> bool:
    return any(map(sensitive.has_history_columns, _iter_header_candidates(lines)))


def find_header(lines: list[str], overrides: Mapping[str, str], delimiters: str = _DELIMITERS) -> TableHeader | None:
    """Returns the header among `lines` that names a URL column and the most other roles, if any."""
    best = None
    max_role_count = 0
    for number, line in enumerate(lines, 1):
        if contains_url(line):
            continue
        for delimiter in delimiters:
            names = split_line(line, delimiter)
            roles = detect_layout(names).assign_roles(names, overrides)
            if "url" not in roles or len(roles) <= max_role_count:
                continue
            header = TableHeader(delimiter, names, number)
            if "url" in overrides or _has_table_body(lines, header, roles):
                best = header
                max_role_count = len(roles)
    return best


def _parse_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Returns the non-blank rows in `lines`. A quoted cell may span lines."""
    csv.field_size_limit(limits.MAX_RECORD_BYTES)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]


def _has_table_body(lines: list[str], header: TableHeader, roles: Roles) -> bool:
    """Whether `header` starts a table, and is not a line of prose or code that has a word such as "link"."""
    url_index = header.names.index(roles["url"][0])
    is_first_line = not any(map(str.strip, lines[: header.line - 1]))
    rows = _parse_rows(lines[header.line :], header.delimiter)
    url_cells = [row[url_index] if url_index < len(row) else "" for row in rows]
    if rows and 2 * sum(map(is_url, url_cells)) >= len(rows):
        return True
    # Otherwise the URLs are sparse, or are item ids.
    if not _PLAIN_NAME.fullmatch(header.names[url_index]) or (len(roles) == 1 and not is_first_line):
        return False
    if len(header.names) == 1:
        return not _majority_matches(url_cells, lambda cell: " " in cell)
    has_plain_names = all(len(name.split()) <= 3 and _PLAIN_NAME.fullmatch(name or "_") for name in header.names)
    has_known_names = len(roles) >= min(3, len(header.names))
    if is_first_line and has_plain_names and (has_known_names or any(map(is_url, url_cells))):
        return True
    is_rectangular = 2 * sum(len(row) == len(header.names) for row in rows) >= len(rows)
    return is_rectangular and (has_plain_names or bool(rows))


def _infer_delimiter(lines: list[str]) -> str:
    return max("\t;,|", key=lambda delimiter: sum(delimiter in line for line in lines))


def _majority_matches(cells: list[str], predicate: Callable[[str], object]) -> bool:
    non_empty = [cell for cell in cells if cell]
    return 2 * sum(bool(predicate(cell)) for cell in non_empty) > len(non_empty)


def _transpose_rows(rows: list[list[str]]) -> dict[str, list[str]]:
    width = max(map(len, rows), default=0)
    return {str(n + 1): [row[n] for row in rows if n < len(row)] for n in range(width)}


def _find_url_column(rows: list[list[str]]) -> str | None:
    return next((number for number, cells in _transpose_rows(rows).items() if _majority_matches(cells, is_url)), None)


def build_numbered_header(
    lines: list[str], overrides: Mapping[str, str], delimiter: str | None = None
) -> TableHeader | None:
    """Numbers the columns of a table without a header. The URL column is detected, or numbered in `overrides`."""
    is_table = delimiter is not None
    url_lines = [line for line in lines if contains_url(line) or "www." in line]
    delimiter = delimiter or _infer_delimiter(url_lines or lines)
    rows = [split_line(line, delimiter) for line in lines]
    names = [
        "visit time" if _majority_matches(cells, _VISIT_TIME.fullmatch) else n
        for n, cells in _transpose_rows(rows).items()
    ]
    if overrides.get("url", "").isdigit():
        return TableHeader(delimiter, names, 0)
    first_url_index = next((number for number, row in enumerate(rows) if any(map(is_url, row))), None)
    if first_url_index is None or any(sum(map(bool, row)) > 1 for row in rows[:first_url_index]):
        return None  # The table has a header with unknown names.
    body = [row for row in rows[first_url_index:] if any(row)]
    # Some URLs contain a comma, so a list is a table only if most of its rows have several cells.
    is_table = is_table or sum(len(row) > 1 for row in body) >= 0.8 * len(body)
    url = _find_url_column(body)
    if not is_table or url is None or not _are_mostly_url_rows(rows):
        return None
    columns = _transpose_rows([row for row in body if any(map(is_url, row))])
    other_columns = {n: cells for n, cells in columns.items() if n != url and any(cells)}
    inferred_roles = {"url": url} | _infer_roles(other_columns, url_count=len(set(columns[url])))
    unassigned_roles = {
        role: n for role, n in inferred_roles.items() if role not in overrides and n not in overrides.values()
    }
    return TableHeader(delimiter, names, 0, inferred_roles=unassigned_roles)


def _are_mostly_url_rows(rows: list[list[str]]) -> bool:
    """Whether at least half of the non-blank `rows` have a cell that is a URL. A title line does not count."""
    non_blank_rows = [row for row in rows if any(row)]
    return 2 * sum(any(map(is_url, row)) for row in non_blank_rows) >= max(1, len(non_blank_rows) - 1)


def _infer_category_roles(texts: dict[str, list[str]], url_count: int) -> dict[str, str]:
    """Finds a column of a few repeated names. Any other text must be capitalised words or titles, unlike passwords."""
    repeated = [
        number
        for number, cells in texts.items()
        if 2 * len(set(filter(None, cells))) <= url_count and _majority_matches(cells, _CATEGORY_NAME.fullmatch)
    ]
    others = [number for number in texts if number not in repeated]
    if url_count < _MIN_CATEGORY_ROWS or len(repeated) != 1:
        return {}
    if not all(_majority_matches(texts[number], _may_be_title) for number in others):
        return {}
    cells = texts[repeated[0]]
    if _majority_matches(cells, lambda cell: len(cell.split()) > 4):
        return {}
    is_single_name = not any(re.search("[,;|]", cell) for cell in cells) and _majority_matches(cells, _may_be_title)
    roles = {"tag" if is_single_name else "tags": repeated[0]}
    return roles | {"title": others[0]} if others else roles


def _may_be_title(cell: str) -> bool:
    return _is_title(cell) or (cell.isalpha() and not cell[0].islower())


def _infer_roles(columns: dict[str, list[str]], url_count: int) -> dict[str, str]:
    """Infers only unambiguous roles. One of several single-word columns could contain anything, even passwords."""
    inferred_roles: dict[str, str] = {}
    texts = {}
    for number, cells in columns.items():
        if _majority_matches(cells, _DATE.fullmatch):
            inferred_roles.setdefault("time", number)
        elif _majority_matches(cells, lambda cell: cell.lower() in _PRIVACY_WORDS):
            inferred_roles.setdefault("private", number)
        elif not _majority_matches(cells, lambda cell: cell.isdigit() or is_url(cell)):
            texts[number] = cells
    if category_roles := _infer_category_roles(texts, url_count):
        return inferred_roles | category_roles
    for number, cells in texts.items():
        if _majority_matches(cells, _is_title):
            inferred_roles.setdefault("title", number)
    others = [number for number in texts if number != inferred_roles.get("title")]
    if len(others) == 1 and not _majority_matches(texts[others[0]], _is_title):
        inferred_roles["tags"] = others[0]
    return inferred_roles


def _is_title(cell: str) -> bool:
    """Distinguishes titles from tags, which have one or two words each."""
    parts = re.split(r"[,;|]", cell)
    is_capitalised_phrase = len(parts) == 1 and " " in cell and cell[0].isupper()
    return is_capitalised_phrase or any(len(part.split()) > 3 for part in parts)


def build_inferred_layout(context: ReadContext, header: TableHeader) -> Layout | None:
    """Returns a layout of `header.inferred_roles` and warns about them, or returns None if there are none."""
    if not header.inferred_roles:
        return None
    column_options = " ".join(f"--column {role}={number}" for role, number in header.inferred_roles.items())
    warning = f"There is no header, so the columns were guessed, as if by {column_options}."
    known = {*header.inferred_roles.values(), *context.options.columns.values()}
    if unread := [name for name in header.names if name not in known]:
        warning += f" Not read: column {', '.join(unread[:12])}."
    context.add_warning(warning)
    return Layout("", roles=dict.fromkeys(DEFAULT_COLUMN_NAMES, "") | header.inferred_roles)


def _is_rectangular(lines: list[str], delimiter: str) -> bool:
    """Whether `lines` are a header of short names, and rows that mostly have its number of cells."""
    names, *rows = _parse_rows(lines, delimiter)
    has_short_names = _majority_matches(names, lambda name: len(name.split()) <= 3 and _PLAIN_NAME.match(name))
    is_comment = bool(_OUTLINE_MARK.match(lines[0]))
    return has_short_names and not is_comment and sum(len(row) == len(names) for row in rows) >= max(1, 0.7 * len(rows))


def make_no_header_error(context: ReadContext, lines: list[str]) -> IsidError:
    delimiter = _infer_delimiter(lines)
    rows = [split_line(line, delimiter) for line in lines]
    start = next((number for number, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    if start is None or not (_are_mostly_url_rows(rows) or _is_rectangular(lines[start:], delimiter)):
        message = f"no known format starts with {lines[0][:30]!r}. docs/formats.md lists them."
        if any(extract_urls(line)[0] for line in lines):
            message += " To load the URLs in its text, give it the extension .md"
        return context.make_error(message, error_type=UnrecognisedFormatError)
    names = rows[start]
    if any(map(is_url, names)):
        message = "its rows have too many different lengths to infer the column of URLs."
        column_number = list(map(is_url, names)).index(True) + 1
        return context.make_error(
            f"{message} If it is column {column_number}, add --column url={column_number}",
            error_type=UnrecognisedFormatError,
        )
    if sensitive.has_history_columns(names):
        return sensitive.make_history_error(context)
    number = _find_url_column(rows[start + 1 :])
    candidate = names[int(number) - 1] if number and int(number) <= len(names) else None
    return context.make_error(format_missing_url_message(names, candidate), error_type=UnrecognisedFormatError)


def has_unknown_header(lines: list[str]) -> bool:
    """Whether the first row with a URL has several cells, and a line above it has as many."""
    delimiter = _infer_delimiter(lines)
    widths = set()
    for line in lines:
        cells = split_line(line, delimiter)
        if contains_url(line):
            return len(cells) > 1 and len(cells) in widths and any(map(is_url, cells))
        widths.add(len(cells))
    return False
