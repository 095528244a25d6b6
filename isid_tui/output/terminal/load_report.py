"""Formats load reports: the rows that were read, merged and skipped."""

from collections.abc import Iterator, Sequence

from isid_tui.api import AnyTable, LoadStatus, SourceReport, Table
from isid_tui.text.escaping import pluralize, sanitize_line

_MAX_LISTED_POSITIONS = 8
_MAX_LISTED_COLUMNS = 12
_TABLE_COLUMNS = (
    "file status format encoding tag_separator user rows loaded merged skipped skips warnings columns unread_columns "
    "previous_revision added removed modified"
)


def _format_truncated_list(items: Sequence[object], max_count: int) -> str:
    more = f" and {len(items) - max_count:,} more" if items[max_count:] else ""
    return ", ".join(map(str, items[:max_count])) + more


def _list_used_columns(report: SourceReport) -> list[str]:
    return [f"{role}={name}" for role, names in report.columns.items() for name in names]


def _describe_read_settings(report: SourceReport) -> str:
    facts = [report.format, report.encoding]
    if report.member_names:
        facts.append(pluralize(len(report.member_names), "file"))
    elif report.tag_separator:
        facts.append(f"tags: {report.tag_separator}")
    if report.user_column:
        facts.append(f"users: column {report.user_column}")
    if report.user:
        facts.append(f"user: {report.user}")
    if report.private:
        facts.append(pluralize(report.private, "private row"))
    return ", ".join(filter(None, facts))


def describe_revisions(reports: Sequence[SourceReport]) -> str:
    """Returns the total added, removed and modified counts of `reports`, or "" if none is of a new revision."""
    if not any(report.previous_revision for report in reports):
        return ""
    counts = {kind: sum(getattr(report, kind) for report in reports) for kind in ("added", "removed", "modified")}
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())


def _iter_raw_summary_lines(report: SourceReport) -> Iterator[str]:
    if report.status is LoadStatus.ALREADY_LOADED:
        yield f"{report.name}: already loaded, nothing changed"
        return
    if report.status is LoadStatus.PASSED_OVER:
        yield f"{report.name}: passed over" + ("" if report.warnings else ", not a bookmark file")
        return
    yield f"{report.name}: {_describe_read_settings(report)}"
    yield (
        f"  {pluralize(report.rows, 'row')} read: {pluralize(report.loaded, 'new post')}, {report.merged:,} merged, "
        f"{report.skipped_rows:,} skipped"
    )
    if report.previous_revision:
        yield f"  a newer export of {report.previous_revision}: {describe_revisions([report])}"
    if report.files_without_links:
        yield f"  {pluralize(report.files_without_links, 'file')} without links"
    if report.root_labels:
        yield f"  not a tag, since nearly every link is under it: {' / '.join(report.root_labels)}"
    if report.columns:
        yield f"  columns: {', '.join(_list_used_columns(report))}"
    if report.unread_columns:
        yield f"  columns not read: {_format_truncated_list(report.unread_columns, _MAX_LISTED_COLUMNS)}"
    yield from _iter_skip_lines(report)


def _iter_skip_lines(report: SourceReport) -> Iterator[str]:
    for reason, positions in report.skipped.items():
        labels = list(map(report.format_position, positions))
        yield f"  skipped, {reason}: {report.unit} {_format_truncated_list(labels, _MAX_LISTED_POSITIONS)}"


def iter_summary_lines(report: SourceReport) -> Iterator[str]:
    return map(sanitize_line, _iter_raw_summary_lines(report))


def iter_pull_lines(report: SourceReport) -> Iterator[str]:
    heading = f"{report.name}: {pluralize(report.loaded + report.merged, 'link')}"
    if report.status is LoadStatus.ALREADY_LOADED:
        return map(sanitize_line, [f"{heading}, nothing changed"])
    lines = [f"{heading} from {_describe_pull_settings(report)}"]
    if report.previous_revision:
        lines.append(f"  since {report.previous_revision}: {describe_revisions([report])}")
    return map(sanitize_line, [*lines, *_iter_skip_lines(report)])


def _describe_pull_settings(report: SourceReport) -> str:
    return f"the {report.format}, {report.private:,} private, user: {report.user}"


def format_totals(reports: Sequence[SourceReport]) -> str:
    posts = pluralize(sum(report.loaded for report in reports), "new post")
    files = pluralize(
        sum(len(report.member_names) or 1 for report in reports if report.status is LoadStatus.READ), "file"
    )
    problem_counts = {
        "skipped row": sum(report.skipped_rows for report in reports),
        "warning": sum(len(report.warnings) for report in reports),
    }
    return ", ".join(
        [f"{posts} from {files}", *(pluralize(count, noun) for noun, count in problem_counts.items() if count)]
    )


def iter_warning_lines(report: SourceReport) -> Iterator[str]:
    return (sanitize_line(f"{report.name}: {warning}") for warning in report.warnings)


def _make_report_row(report: SourceReport) -> dict[str, object]:
    skips = [
        f"{report.unit} {report.format_position(position)}: {reason}"
        for reason, positions in report.skipped.items()
        for position in positions
    ]
    return vars(report) | {
        "file": report.name,
        "rows": report.rows,
        "skipped": report.skipped_rows,
        "skips": skips,
        "columns": _list_used_columns(report),
    }


def make_report_table(reports: Sequence[SourceReport]) -> AnyTable:
    """One row for each file. `skips` lists every skipped row."""
    return Table.from_rows(_TABLE_COLUMNS.split(), list(map(_make_report_row, reports)))
