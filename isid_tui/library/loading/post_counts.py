"""Counts and checks that need merged posts, and so run after the rows of a load are stored."""

from duckdb import DuckDBPyConnection

from isid_tui.model import limits
from isid_tui.model.errors import IsidError
from isid_tui.readers.context import SourceReport


def count_new_posts(connection: DuckDBPyConnection, reports: dict[int, SourceReport], checks_dates: bool) -> None:
    """Moves each post's first row from `merged` to `loaded`. `reports` are those of the new sources, by id.

    With `checks_dates`, it warns of a source whose save times may be the time of the export.
    """
    first_id = min(reports)
    join_clause = ""
    if first_id > 1:
        join_clause = f"""SEMI JOIN (FROM saves WHERE source >= {first_id}) USING ("user", url)"""
    daily_counts = connection.execute(f"""
        SELECT source, strftime(day, '%Y-%m-%d'), count(*), max(tags) FROM (
            SELECT min(source) AS source, min(time)::DATE AS day, sum(len(tags)) AS tags
            FROM saves {join_clause} GROUP BY "user", url
        ) GROUP BY source, day
    """).fetchall()
    peak_days: dict[int, tuple[int, str]] = {}
    for source_id, day, post_count, _ in daily_counts:
        if source_id not in reports:
            continue
        reports[source_id].loaded += post_count
        reports[source_id].merged -= post_count
        if day and checks_dates:
            peak_days[source_id] = max(peak_days.get(source_id, (0, "")), (post_count, day))
    for source_id, (post_count, day) in peak_days.items():
        report = reports[source_id]
        if post_count > max(2, report.loaded / 2):
            report.warnings.append(
                f"{post_count:,} of {report.loaded:,} posts share one day, {day}. If that is the time of the export, "
                "their trends mean nothing."
            )
    if any(tag_count > limits.MAX_TAGS_PER_POST for *_, tag_count in daily_counts):
        _check_tag_limit(connection, reports)


def _check_tag_limit(connection: DuckDBPyConnection, reports: dict[int, SourceReport]) -> None:
    violations = connection.execute(f"""
        WITH candidates AS (
            SELECT "user", url FROM saves GROUP BY ALL HAVING sum(len(tags)) > {limits.MAX_TAGS_PER_POST}
        )
        SELECT max(source), any_value(users.text), any_value(urls.text)
        FROM (SELECT source, "user", url, unnest(tags) AS tag FROM saves SEMI JOIN candidates USING ("user", url))
        JOIN users ON users.id = "user" JOIN urls ON urls.id = url
        GROUP BY "user", url HAVING count(DISTINCT tag) > {limits.MAX_TAGS_PER_POST} LIMIT 1
    """).fetchall()
    for source_id, user, url in violations:
        raise IsidError(
            f"{reports[source_id].name}: {user[:40]}'s post of {url[:80]} has more than "
            f"{limits.MAX_TAGS_PER_POST:,} tags, the limit. Remove its rows, or check the columns with --column."
        )
