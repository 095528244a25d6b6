"""Registers loaded files as sources: assigns accounts, orders revisions and stores source documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from isid_tui.library import database
from isid_tui.library.documents import store_document
from isid_tui.library.loading.copying import copy_sources
from isid_tui.library.loading.post_counts import count_new_posts
from isid_tui.library.loading.revision_reports import report_revisions
from isid_tui.library.revisions import history
from isid_tui.library.revisions.accounts import AccountResolver
from isid_tui.library.sources import SourceRecord, read_sources, write_sources
from isid_tui.readers.context import Dump, SourceReport
from isid_tui.runtime.progress import report_progress

# Only this many pulls of an account are retained, so that scheduled pulls do not grow the library.
MAX_PULLS_PER_ACCOUNT = 5


@dataclass(frozen=True)
class NewSource:
    source: SourceRecord
    dump: Dump
    report: SourceReport
    # The previous source of the same file, which this one replaces, or the previous pull of the same account.
    replaced: SourceRecord | None


@dataclass(frozen=True)
class LoadResult:
    """The reports of a load, and the changes that affect the library's decisions."""

    reports: list[SourceReport] = field(default_factory=list)
    # The new revisions that are current, of accounts that had one before.
    revisions: list[SourceRecord] = field(default_factory=list)
    # The new name of each user who was renamed.
    renamed_users: dict[str, str] = field(default_factory=dict)


def _find_expired_pulls(sources: Sequence[SourceRecord]) -> list[SourceRecord]:
    """`sources` are in order of id."""
    pull_counts: Counter[int | None] = Counter()
    expired = []
    for source in reversed(sources):
        pull_counts[source.account] += source.is_pull
        if source.is_pull and pull_counts[source.account] > MAX_PULLS_PER_ACCOUNT:
            expired.append(source)
    return expired


def register_sources(
    staged_library: database.StagedLibrary, added: Sequence[NewSource], is_standalone: bool
) -> LoadResult:
    """Registers `added`. With `is_standalone`, the library is only a cache of these files."""
    report_progress("Counting posts")
    connection = staged_library.connection
    sources = [*read_sources(connection), *(new_source.source for new_source in added)]
    reports = {new_source.source.id: new_source.report for new_source in added}
    resolver = AccountResolver(connection, sources)
    member_ids = {new_source.source.id for new_source in added if new_source.dump.is_optional}
    replaced = {new_source.source.id: new_source.replaced for new_source in added if new_source.replaced}
    renamed_users = resolver.assign_accounts(reports, member_ids, replaced)
    for new_source in added:
        facts = new_source.source.facts
        if facts and new_source.source.user is None and new_source.source.rows:
            facts.document_format = None  # A community's dump is not retained.
        if new_source.source.is_pull or (facts and facts.document_format):
            store_document(connection, new_source.source.id, new_source.dump.path)

    if expired := _find_expired_pulls(sources):
        sources = [source for source in sources if source not in expired]
        resolver = AccountResolver(connection, sources)
        resolver.order_accounts({source.account for source in expired})
    has_joined_accounts = any(new_source.source.account not in (None, new_source.source.id) for new_source in added)
    if is_standalone:
        history.add_baselines(connection, sources, resolver.get_links)
    if has_joined_accounts or expired:
        connection = copy_sources(connection, staged_library, sources, "Replacing the earlier revision")
    else:
        write_sources(connection, sources)
    count_new_posts(connection, reports, checks_dates=not any(new_source.source.is_pull for new_source in added))
    report_revisions(connection, sources, reports, is_standalone)
    revisions = [
        new_source.source for new_source in added if new_source.source.previous and new_source.source.is_current
    ]
    return LoadResult(revisions=revisions, renamed_users=renamed_users)
