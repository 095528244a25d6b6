"""Access to one batch's columns by role, and validation of the role assignment."""

import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells import flags
from isid_tui.readers.cells.arrow_columns import to_mask, to_strings
from isid_tui.readers.cells.dois import resolve_doi_column
from isid_tui.readers.cells.url_detection import get_url_like_mask, is_url
from isid_tui.readers.context import ReadContext, SourceReport, UnrecognisedFormatError
from isid_tui.readers.layouts import (
    KNOWN_COLUMN_NAMES,
    PRIVACY_ROLES,
    STATUS_COLUMN_NAMES,
    Layout,
    Roles,
    normalize_name,
)
from isid_tui.readers.schema.derived_columns import derive_reddit_columns
from isid_tui.readers.schema.state_flags import FlagSource, find_flag_sources
from isid_tui.readers.schema.tools import REDDIT


def get_named_columns(table: pa.Table) -> dict[str, pa.Array]:
    """Returns the columns by name. A duplicate name gets its index appended, and struct fields become `outer.inner`."""
    columns: dict[str, pa.Array] = {}
    for index, (name, chunks) in enumerate(zip(table.column_names, table.columns, strict=True)):
        column = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        if name and name in columns:
            name = f"{name} {index}"
        columns.setdefault(name, column)
        if pa.types.is_struct(column.type):
            for field, part in zip(column.type, column.flatten(), strict=True):
                columns[f"{name}.{field.name}"] = part
    return columns


def format_names(names: Iterable[str], max_count: int = 12) -> str:
    names = [name[:24] for name in names if name]
    more = f" and {len(names) - max_count:,} more" if names[max_count:] else ""
    return ", ".join(names[:max_count]) + more


def format_missing_url_message(names: Iterable[str], candidate: str | None) -> str:
    """`candidate` is the name of a column whose cells look like URLs."""
    message = f"no column of URLs was found among: {format_names(names)}."
    if candidate:
        return f"{message} If it is {candidate[:24]}, add --column {shlex.quote(f'url={candidate}')}"
    return f"{message} Name it with --column url=NAME, or give its number if there is no header."


class BatchColumns:
    def __init__(self, table: pa.Table, layout: Layout, overrides: Mapping[str, str]) -> None:
        self.row_count = len(table)
        self.by_name = get_named_columns(table)
        if layout is REDDIT:
            self.by_name |= derive_reddit_columns(self.by_name)
        self.roles = layout.assign_roles(self.by_name, overrides)
        self._layout = layout
        self._overrides = overrides

    @cached_property
    def flag_sources(self) -> list[FlagSource]:
        return find_flag_sources(self.by_name, self.roles, self._layout, self._overrides)

    @property
    def folder_column(self) -> str | None:
        """The column of folder paths. In JSON without one, the enclosing groups are the path."""
        groups = [name for name in self.roles.get("category", []) if normalize_name(name) == "groupedunder"]
        return next(iter(self.roles.get("folder", []) + groups), None)

    def get_columns(self, role: str) -> list[pa.Array]:
        return [self.by_name[name] for name in self.roles.get(role, [])]

    def get_text(self, role: str) -> pa.Array:
        parts = [to_strings(column) for column in self.get_columns(role)]
        if not parts:
            return pa.repeat(pa.scalar(""), self.row_count)
        if len(parts) == 1:
            return parts[0]
        return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, "\n"))

    def get_urls(self) -> pa.Array:
        """A DOI becomes a URL. A DOI column is used in the rows that have no other URL."""
        columns = self.get_columns("url") or [self.get_text("url")]
        urls, *doi_columns = (resolve_doi_column(to_strings(column)) for column in columns)
        for doi_urls in doi_columns:
            urls = pc.if_else(~get_url_like_mask(urls) & get_url_like_mask(doi_urls), doi_urls, urls)
        return urls

    def get_unsaved_mask(self) -> np.ndarray:
        return self._union_masks(self._match_rule(self._layout.unsaved_when))

    def _find_privacy_marks(self, roles: Roles) -> list[np.ndarray]:
        marks = [flags.indicates_private(self.by_name[name]) for name in roles.get("private", [])]
        return marks + [flags.indicates_not_shared(self.by_name[name]) for name in roles.get("shared", [])]

    def get_private_mask(self, context: ReadContext) -> np.ndarray:
        masks = self._find_privacy_marks(self.roles)
        if self._overrides and not context.dump.is_only_input:
            # An option that is meant for another file must not displace this file's privacy columns.
            other_options = {role: name for role, name in self._overrides.items() if role not in PRIVACY_ROLES}
            masks += self._find_privacy_marks(self._layout.assign_roles(self.by_name, other_options))
        masks += [flags.is_one_of(column, ["private"]) for column in self._select_by_name(*STATUS_COLUMN_NAMES)]
        masks += self._match_rule(self._layout.private_when) + self._match_rule(self._layout.unsaved_when)
        if self._layout.is_private_unless_marked and not context.is_public_by_default:
            marks = [
                flags.is_one_of(column, flags.TRUE_VALUES + flags.PUBLIC_VALUES)
                for column in self.get_columns("shared")
            ]
            masks.append(~self._union_masks(marks))
        return self._union_masks(masks)

    def get_deleted_mask(self) -> np.ndarray:
        if self._overrides.get("deleted") == "":
            return self._union_masks([])
        masks = [flags.indicates_deleted(column) for column in self.get_columns("deleted")]
        masks += [
            flags.is_one_of(column, ["deleted", "trash", "trashed"])
            for column in self._select_by_name(*STATUS_COLUMN_NAMES)
        ]
        return self._union_masks(masks + self._match_rule(self._layout.deleted_when))

    def _match_rule(self, rule: tuple[str, str] | None) -> list[np.ndarray]:
        if rule is None:
            return []
        name, pattern = rule
        return [to_mask(pc.match_substring_regex(to_strings(column), pattern)) for column in self._select_by_name(name)]

    def _select_by_name(self, *names: str) -> list[pa.Array]:
        return [column for name, column in self.by_name.items() if normalize_name(name) in names]

    def _union_masks(self, masks: list[np.ndarray]) -> np.ndarray:
        return np.any([np.zeros(self.row_count, bool), *masks], axis=0)

    def check_required_columns(self, context: ReadContext) -> None:
        """Raises if the table has no URL column, or lacks a column that --column names."""
        for role, name in self._overrides.items():
            if not name or normalize_name(name) in map(normalize_name, self.by_name):
                continue
            message = f"--column {role}={name} names no column. It has: {format_names(self.by_name)}."
            if not context.dump.is_optional:
                raise context.make_error(message)
            context.add_warning(message)  # The option may be meant for another file in the directory.
        if "url" not in self.roles:
            raise context.make_error(
                format_missing_url_message(self.by_name, self._find_url_column()), error_type=UnrecognisedFormatError
            )

    def _find_url_column(self) -> str | None:
        for name, column in self.by_name.items():
            if any(map(is_url, to_strings(column[:20]).to_pylist())):
                return name
        return None

    def update_report(self, report: SourceReport) -> None:
        """Adds the read and unread columns to `report`. JSON batches can have different columns."""
        flag_roles = [(source.flag, [source.column_name]) for source in self.flag_sources]
        for role, names in [*self.roles.items(), *flag_roles]:
            report.columns[role] = list(dict.fromkeys(report.columns.get(role, []) + names))
        used = {name for names in report.columns.values() for name in names}
        parent_names = {name.partition(".")[0] for name in used}
        # An object is listed once, and not field by field.
        outer = [name for name in self.by_name if "." not in name or name.partition(".")[0] not in self.by_name]
        unread = dict.fromkeys(report.unread_columns + outer)
        report.unread_columns = [name for name in unread if name and name not in used and name not in parent_names]


def format_unread_columns_warning(context: ReadContext) -> str | None:
    """Returns a warning if the table lacks tags, users or times, and has unknown columns that might contain them."""
    report = context.report
    options = context.options
    assigned_roles = {*report.columns, *options.columns}
    if options.user:
        assigned_roles.add("user")
    if "tag" in assigned_roles:
        assigned_roles.add("tags")
    missing = [role for role in ("tags", "user", "time") if role not in assigned_roles]
    unknown = [
        name
        for name in report.unread_columns
        if normalize_name(name) not in {"id", *KNOWN_COLUMN_NAMES, *STATUS_COLUMN_NAMES}
    ]
    if not missing or not unknown:
        return None
    suggestions = " or ".join(f"--column {role}=NAME" for role in missing)
    return f"These columns were not read: {format_names(unknown)}. If one matters, use {suggestions}."
