"""Adds to each load report the file's position among its account's revisions, and the number of changes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection

from isid_tui.library.revisions.changes import ChangeKind, find_changes
from isid_tui.library.sources import SourceRecord, SourceRole
from isid_tui.readers.context import SourceReport
from isid_tui.text.escaping import pluralize


def report_revisions(
    connection: DuckDBPyConnection,
    sources: Sequence[SourceRecord],
    reports: Mapping[int, SourceReport],
    is_standalone: bool,
) -> None:
    """Updates `reports`, which is keyed by new source id. With `is_standalone`, the library is only a cache."""
    by_id = {source.id: source for source in sources}
    revisions = [by_id[source] for source in reports if by_id[source].previous and by_id[source].is_current]
    counts = Counter((change.source, change.kind) for change in find_changes(connection, revisions, sources))
    for source_id, report in reports.items():
        source = by_id[source_id]
        if report.user and source.user:
            report.user = source.user
        if not source.is_current:
            report.warnings.append(describe_earlier_revision(source, sources, is_standalone))
        elif source.previous:
            previous = [by_id[each] for each in source.previous]
            report.previous_revision = previous[-1].name
            report.added = counts[source_id, ChangeKind.ADDED]
            report.removed = counts[source_id, ChangeKind.REMOVED]
            report.modified = counts[source_id, ChangeKind.MODIFIED]
            if previous[-1].role is not SourceRole.BASELINE:
                _report_supersession(report, source, previous, is_standalone)


def describe_earlier_revision(source: SourceRecord, sources: Sequence[SourceRecord], is_standalone: bool) -> str:
    account = (each for each in sources if each.account == source.account)
    latest = max(account, key=lambda each: each.revision or 0)
    advice = "" if is_standalone else f" If it is the newer one, run isid sources --remove {latest.id}."
    return f"This is an earlier revision of {latest.name}, which is the current one.{advice}"


def _report_supersession(
    report: SourceReport, source: SourceRecord, previous: list[SourceRecord], is_standalone: bool
) -> None:
    known_count = max(0, report.loaded - report.added)
    report.loaded -= known_count
    report.merged += known_count
    for earlier in previous:
        if earlier.is_current:
            advice = "open it by itself" if is_standalone else f"run isid sources --remove {earlier.id}"
            report.warnings.append(
                f"It lacks most links of {earlier.name}, so it was treated as a partial export, and those links stay. "
                f"If you deleted them, {advice}."
            )
    if report.removed and source.is_pull:
        report.warnings.append(
            f"Removed {pluralize(report.removed, 'link')} that the server does not have; isid changes lists them. "
            f"To undo this pull, run isid sources --remove {source.id}."
        )
    elif report.removed:
        advice = "add --append" if is_standalone else "load it again with --append"
        report.warnings.append(
            f"Removed {pluralize(report.removed, 'link')} that this export no longer has; isid changes lists them. "
            f"If the export is only partial, {advice} to keep them."
        )
