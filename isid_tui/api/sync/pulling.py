"""Pulls a remote's account into a library, as a new revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from isid_tui.api.library_file import LibraryFile, PathLike
from isid_tui.api.sync.remotes import get_remote
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.library import database
from isid_tui.library.loading.pulls import StoredPull, load_pull, read_latest_pulls, relabel_pull
from isid_tui.model.errors import IsidError, UnrelatedPull
from isid_tui.model.remotes import Remote, RemoteLink
from isid_tui.readers.context import LoadStatus, SourceReport
from isid_tui.runtime import files
from isid_tui.text.escaping import pluralize
lazy from isid_tui.api.sync.decision_import import import_file_decisions
lazy from isid_tui.sync.account_listing import list_account
lazy from isid_tui.sync.journal import Journal

# A pull is refused if it retains a smaller fraction of the previous pull's URLs.
_MIN_RETAINED_FRACTION = 0.05


@dataclass(frozen=True)
class PulledAccount:
    """An account's current revision. `user` is its user name in the library."""

    user: str
    links: list[RemoteLink]
    content_key: str


def pull_remote(name: str | None = None, db: PathLike | None = None, force: bool = False) -> SourceReport:
    """Reads the account of the remote `name`, or of the only remote, into the library `db` or the default one.

    The report's status is "already loaded" if nothing has changed. Unless `force`, raises UnrelatedPull if the account
    has next to none of the links of the previous pull.
    """
    return pull_into_library(LibraryFile(db), name, force)


def pull_into_library(library: LibraryFile, name: str | None, force: bool) -> SourceReport:
    remote = get_remote(name)
    journal = Journal(remote)
    lock_directory = files.make_private_directory(files.get_cache_directory())
    # Without the lock, a slower pull could store an older listing after a newer one.
    with files.lock_path(lock_directory / f"pull-{files.compute_short_hash(library.path)}", "Waiting for another pull"):
        pulls = _read_pulls(library, remote)
        known_links = [link for pull in pulls if pull.is_labelled_with(remote) for link in pull.links]
        journal_signature = files.get_file_signature(journal.path)
        links = list_account(remote, known_links)
        previous = _find_previous_pull(pulls, remote, links)
        if previous and _is_unchanged(previous, links):
            if not previous.is_labelled_with(remote):
                journal_signature = journal_signature or _move_journal(previous, journal)
                relabel_pull(library.path, previous.source.id, remote)
            if journal_signature:
                journal.record_pull(previous.source.content_key, journal_signature)
            return SourceReport(
                remote.name,
                LoadStatus.ALREADY_LOADED,
                format=previous.source.format,
                user=previous.source.user or "",
                merged=previous.source.rows,
            )
        if previous and not force:
            _check_overlap(remote, previous.links, links)
        if previous:
            _move_journal(previous, journal)
        previous_id = previous.source.id if previous else None
        [report] = library.run_load(lambda: load_pull(library.path, remote, links, previous_id))
        if previous is None:
            report.warnings += import_file_decisions(library, report.user)
        return report


@memoized
def read_pulled_account(version: LibraryVersion, remote: Remote) -> PulledAccount:
    """Returns the account of `remote`. Raises IsidError unless its current revision in `version` is a pull."""
    with version.open_connection() as connection:
        pull = next((pull for pull in read_latest_pulls(connection, remote) if pull.is_labelled_with(remote)), None)
    if pull is None:
        raise IsidError(f"This library has no pull of the remote {remote.name}. Run isid pull {remote.name} first.")
    if pull.later_revision:
        raise IsidError(
            f"{pull.later_revision.name} was loaded after the last pull of {remote.name}, and has none of the server's "
            f"ids. Run isid pull {remote.name} again."
        )
    return PulledAccount(pull.source.user or "", pull.links, pull.source.content_key)


def _read_pulls(library: LibraryFile, remote: Remote) -> list[StoredPull]:
    if not library.exists() or not library.path.stat().st_size:
        return []
    with database.open_read_only(library.path) as connection:
        return read_latest_pulls(connection, remote)


def _find_previous_pull(pulls: list[StoredPull], remote: Remote, links: Sequence[RemoteLink]) -> StoredPull | None:
    """Prefers a pull of the same server that shares a bookmark, since two users of one server never share an id."""
    get_identity = attrgetter("id", "url")
    identities = set(map(get_identity, links))
    same_name = [pull for pull in pulls if pull.remote_name == remote.name]
    same_account = [
        pull
        for pull in pulls
        if pull.remote_url == remote.url and not identities.isdisjoint(map(get_identity, pull.links))
    ]
    return next(iter(same_account + same_name), None)


def _move_journal(previous: StoredPull, journal: Journal) -> files.FileSignature | None:
    """Retains the held changes and the rollback of a remote whose name or URL changed. Returns the new signature."""
    if previous.remote_name and previous.remote_url:
        journal.move_from(previous.remote_name, previous.remote_url)
    return files.get_file_signature(journal.path)


def _is_unchanged(previous: StoredPull, links: list[RemoteLink]) -> bool:
    return not previous.later_revision and previous.links == links and previous.has_current_reader_version()


def _check_overlap(remote: Remote, previous_links: Sequence[RemoteLink], links: Sequence[RemoteLink]) -> None:
    previous_urls = {link.url for link in previous_links}
    retained_count = len(previous_urls.intersection(link.url for link in links))
    if retained_count >= _MIN_RETAINED_FRACTION * len(previous_urls):
        return
    previous_count = pluralize(len(previous_urls), "link")
    if links:
        raise UnrelatedPull(remote.name, f"has only {retained_count:,} of the {previous_count} of its last pull")
    raise UnrelatedPull(remote.name, f"is empty, but had {previous_count} at its last pull")
