"""Stores a pulled account as the latest revision, and reads it back."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

lazy from duckdb import DuckDBPyConnection

from isid_tui.library import database
from isid_tui.library.documents import read_document
from isid_tui.library.sources import READ_OPTIONS_KEY_LENGTH, SourceRecord, SourceRole, read_sources, write_sources
from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import Remote, RemoteLink
from isid_tui.readers.context import Dump, ReadContext, ReadOptions
lazy from isid_tui.library.loading.loader import get_version_prefix
lazy from isid_tui.library.loading.registration import LoadResult, NewSource, register_sources
lazy from isid_tui.library.writer import SaveWriter
lazy from isid_tui.readers.formats import pull_document
lazy from isid_tui.readers.saves import read_saves


@dataclass(frozen=True)
class StoredPull:
    """The latest pull of an account. `later_revision` is an export file that has superseded it, if any."""

    source: SourceRecord
    links: list[RemoteLink]
    later_revision: SourceRecord | None

    @property
    def remote_name(self) -> str | None:
        return self.source.facts.remote_name if self.source.facts else None

    @property
    def remote_url(self) -> str | None:
        return self.source.facts.remote_url if self.source.facts else None

    def is_labelled_with(self, remote: Remote) -> bool:
        return (self.remote_name, self.remote_url) == (remote.name, remote.url)

    def has_current_reader_version(self) -> bool:
        return self.source.digest.startswith(get_version_prefix())


def read_latest_pulls(connection: DuckDBPyConnection, remote: Remote) -> list[StoredPull]:
    """Returns the latest pull of each account that has the name or the URL of `remote`, newest first."""
    sources = read_sources(connection)
    revisions = sorted(sources, key=lambda source: source.revision or 0)
    latest_revisions = {source.account: source for source in revisions}
    latest_pulls = {source.account: source for source in sources if source.is_pull}
    pulls = []
    for source in sorted(latest_pulls.values(), key=lambda source: source.id, reverse=True):
        if source.facts and (source.facts.remote_name == remote.name or source.facts.remote_url == remote.url):
            links = pull_document.decode_links(read_document(connection, source.id) or b"")
            latest = latest_revisions[source.account]
            pulls.append(StoredPull(source, links, None if latest is source else latest))
    return pulls


def relabel_pull(library: Path, source_id: int, remote: Remote) -> None:
    """Records that the pull `source_id`, and no other, now belongs to `remote`, whose settings have changed."""
    with database.stage_library(library) as staged_library:
        connection = staged_library.open_new_file(copy=True)
        sources = read_sources(connection)
        for source in sources:
            if source.id == source_id and source.facts:
                source.facts = replace(source.facts, remote_name=remote.name, remote_url=remote.url)
            elif source.facts and source.facts.remote_name == remote.name:
                source.facts = replace(source.facts, remote_name=None)
        write_sources(connection, sources)
        staged_library.commit()


def load_pull(library: Path, remote: Remote, links: Sequence[RemoteLink], previous_id: int | None) -> LoadResult:
    """Adds `links` to the DuckDB file `library`. `previous_id` is the source of the account's last pull, if any."""
    pull_time = datetime.now(UTC)
    content = pull_document.encode_document(remote.kind, links, pull_time)
    with database.stage_library(library) as staged_library:
        connection = staged_library.open_new_file(copy=staged_library.had_library)
        sources = {source.id: source for source in read_sources(connection)}
        if previous_id is not None and previous_id not in sources:
            raise IsidError(f"{library} changed during the pull of {remote.name}. Pull again.")
        previous = sources.get(previous_id or 0)
        user = (previous and previous.user) or _choose_user_name(connection, remote.name)
        dump = Dump(staged_library.staging_directory / "pull.json", remote.name, user)
        dump.path.write_bytes(content)
        context = ReadContext(dump, ReadOptions(), staged_library.staging_directory)
        source_id = max(sources, default=0) + 1
        writer = staged_library.exit_stack.enter_context(SaveWriter(connection))
        for saves in read_saves(context):
            writer.add_saves(source_id, saves)
            context.report.merged += len(saves)
        writer.flush()
        source = SourceRecord(
            id=source_id,
            name=f"{remote.name} at {pull_time:%Y-%m-%d %H:%M} UTC",
            format=context.report.format,
            digest=get_version_prefix().ljust(READ_OPTIONS_KEY_LENGTH, "0")
            + f"{hashlib.sha256(content).hexdigest()}:{user}",
            loaded=pull_time.replace(tzinfo=None),
            rows=context.report.merged,
            role=SourceRole.REVISION,
            user=user,
            file_modified=pull_time.timestamp(),
            facts=replace(context.facts, remote_name=remote.name, remote_url=remote.url),
        )
        result = register_sources(staged_library, [NewSource(source, dump, context.report, previous)], False)
        staged_library.commit()
    context.report.user = source.user or user
    return replace(result, reports=[context.report])


def _choose_user_name(connection: DuckDBPyConnection, remote_name: str) -> str:
    """Returns `remote_name`, with a number if a user has that name: the posts of equally named users are merged."""
    rows = connection.execute('SELECT text FROM users UNION SELECT "user" FROM sources').fetchall()
    used_names = {name for (name,) in rows}
    numbered_names = (f"{remote_name} ({number})" for number in itertools.count(2))
    return next(name for name in itertools.chain([remote_name], numbered_names) if name not in used_names)
