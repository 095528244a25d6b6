"""Assigns each new source to an account by content, so that a newer export is a revision and not another user."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import PurePath

from duckdb import DuckDBPyConnection

from isid_tui.library.revisions.evidence import (
    IS_DEFAULT_BOOKMARK_SQL,
    NamePrior,
    are_names_related,
    is_same_collection,
)
from isid_tui.library.revisions.ordering import is_same_directory, order_revisions
from isid_tui.library.revisions.source_links import read_source_links
from isid_tui.library.sources import SourceRecord, SourceRole, format_sql_id_list

_SAMPLE_SIZE = 32
# Format 1 did not record that a source is a feed or a part of a split export, but its format or its name shows it.
_FEED_FORMAT = re.compile(r"\b(RSS|Atom|feed)\b")
_PART_NAME = re.compile(r"part_\d+|metadata_\d+_to_\d+")


class AccountResolver:
    """Updates `sources`, which are all those of the library in order of id. It writes nothing to the library."""

    def __init__(self, connection: DuckDBPyConnection, sources: Sequence[SourceRecord]) -> None:
        self._connection = connection
        self._sources = {source.id: source for source in sources}
        self.get_links = cache(partial(read_source_links, connection))

    def assign_accounts(
        self, new_ids: Collection[int], member_ids: Collection[int], replaced: Mapping[int, SourceRecord]
    ) -> dict[str, str]:
        """Returns the new name of each user who was renamed.

        `member_ids` are those of the new sources that were found in a directory or an archive. `replaced` gives
        the previous source of a file that was loaded before, by the new source's id.
        """
        self._find_sole_users([source for source in self._sources.values() if source.id in new_ids or not source.role])
        renamed: dict[str, str] = {}
        joined_ids: set[int] = set()
        for source_id, earlier in replaced.items():
            if earlier.account and not earlier.has_embedded_user_names and self._sources[source_id].account:
                renamed |= self._join_accounts(self._sources[source_id], earlier, new_ids)
                joined_ids.add(source_id)
        for later, earlier in self._find_reloaded_directories(new_ids):
            renamed |= self._join_accounts(later, earlier, new_ids)
            joined_ids.add(later.id)
        unmatched_ids = {source for source in new_ids if not (source in joined_ids and self._sources[source].is_pull)}
        candidates = self._find_candidates(unmatched_ids)
        pairs = [(self._sources[later], self._sources[earlier]) for later, earlier in candidates]
        for later, earlier in sorted(pairs, key=lambda pair: (pair[0].id, not _have_related_names(*pair))):
            # A file already assigned to an account needs strong evidence to match another.
            prior = NamePrior.SIBLINGS if later.id in member_ids or later.id in joined_ids else NamePrior.UNRELATED
            if later.account != earlier.account and self._is_same_account(later, earlier, prior):
                renamed |= self._join_accounts(later, earlier, new_ids)
                joined_ids.add(later.id)
        self.order_accounts({self._sources[source].account for source in joined_ids})
        return renamed

    def order_accounts(self, accounts: Collection[int | None]) -> None:
        members = defaultdict(list)
        for source in self._sources.values():
            if source.account is not None and source.account in accounts:
                members[source.account].append(source)
        for account in members.values():
            order_revisions(account, self.get_links)

    def _find_reloaded_directories(self, new_ids: Collection[int]) -> Iterator[tuple[SourceRecord, SourceRecord]]:
        """Yields (new source, latest earlier source) for each directory of notes that was loaded before."""
        directories = [source for source in self._sources.values() if source.facts and source.facts.directory]
        for later in (source for source in directories if source.id in new_ids and source.account):
            for earlier in reversed(directories):
                has_other_user = later.is_user_named and earlier.is_user_named and later.user != earlier.user
                if (
                    earlier.id < later.id
                    and earlier.account
                    and is_same_directory(later, earlier)
                    and not has_other_user
                ):
                    yield later, earlier
                    break

    def _find_sole_users(self, sources: list[SourceRecord]) -> None:
        query = f"""
            SELECT source, users.text FROM (
                SELECT source, min("user") AS id FROM saves
                WHERE source IN {format_sql_id_list(each.id for each in sources)}
                GROUP BY source HAVING min("user") = max("user")
            ) JOIN users USING (id)
        """
        sole_users = dict(self._connection.execute(query).fetchall())
        for source in sources:
            if not source.is_pull:  # A pull has its user even if it has no links.
                source.user = sole_users.get(source.id) or self._get_emptied_directory_user(source)
            source.account = source.id if source.user is not None else None
            if not source.role:
                _classify_inherited(source)
            if source.user is None:
                source.role = SourceRole.ADDITION

    def _get_emptied_directory_user(self, source: SourceRecord) -> str | None:
        """A directory of notes with no links left has no posts to name its user, so it has that of its last load."""
        if source.rows:
            return None
        loads = (each for each in reversed(self._sources.values()) if is_same_directory(source, each))
        return next((each.user for each in loads if each.user), None)

    def _find_candidates(self, new_ids: Collection[int]) -> list[tuple[int, int]]:
        """Returns the id pairs (new source, earlier current source) that overlap enough to be compared in full."""
        eligible = [source.id for source in self._sources.values() if source.account and source.is_current]
        new = [source for source in eligible if source in new_ids]
        if not new or len(eligible) < 2:
            return []
        query = f"""
            WITH links AS MATERIALIZED (
                SELECT source, url, date_trunc('second', min(time)) AS time FROM saves
                WHERE source IN {format_sql_id_list(eligible)}
                    AND url NOT IN (SELECT id FROM (SELECT id, text AS url FROM urls) WHERE {IS_DEFAULT_BOOKMARK_SQL})
                GROUP BY source, url
            ),
            sizes AS (SELECT source, count(*) AS size FROM links GROUP BY source),
            new_links AS (FROM links WHERE source IN {format_sql_id_list(new)}),
            sample AS (
                FROM new_links QUALIFY row_number() OVER (PARTITION BY source ORDER BY hash(url)) <= {_SAMPLE_SIZE}
            ),
            same_saves AS (
                SELECT a.source AS later, b.source AS earlier, count(*) AS shared
                FROM new_links a JOIN links b ON a.url = b.url AND a.time = b.time AND a.source > b.source GROUP BY ALL
            ),
            same_urls AS (
                SELECT a.source AS later, b.source AS earlier, count(*) AS shared
                FROM sample a JOIN links b ON a.url = b.url AND a.source > b.source GROUP BY ALL
            )
            SELECT later, earlier FROM same_saves JOIN sizes a ON a.source = later JOIN sizes b ON b.source = earlier
            WHERE shared >= least(a.size / 4, b.size / 4, 20)
            UNION SELECT later, earlier FROM same_urls JOIN sizes ON source = later
            WHERE shared >= least(size, {_SAMPLE_SIZE}) / 4
            ORDER BY later, earlier
        """
        return self._connection.execute(query).fetchall()

    def _is_same_account(self, later: SourceRecord, earlier: SourceRecord, prior: NamePrior) -> bool:
        """`prior` applies unless their names are related."""
        if later.is_user_named and earlier.is_user_named and later.user != earlier.user:
            return False
        # Only the server's ids show that two pulls are of one account, and two servers may have the same links.
        if {later.account, earlier.account} <= {source.account for source in self._sources.values() if source.is_pull}:
            return False
        if _have_related_names(later, earlier):
            prior = NamePrior.RELATED
        return is_same_collection(
            self.get_links(later.id).distinctive_links, self.get_links(earlier.id).distinctive_links, prior
        )

    def _join_accounts(self, later: SourceRecord, earlier: SourceRecord, new_ids: Collection[int]) -> dict[str, str]:
        """The account keeps its id and its user's name, unless only the later source was given a name."""
        name_source = later if later.is_user_named and not earlier.is_user_named else earlier
        user = name_source.user
        is_user_named = name_source.is_user_named
        accounts = {later.account, earlier.account}
        account = min(filter(None, accounts))
        later_user = later.user
        renamed = {earlier.user: user} if user and earlier.user and earlier.user != user else {}
        for source in self._sources.values():
            # The other parts of a split export have the same name, though their links may all be new.
            is_part = source.id in new_ids and source.user == later_user and not source.is_user_named
            # Two exports that format 1 stored as two users keep their names, in case the newer export is removed again.
            keeps_name = source.role is SourceRole.INHERITED and name_source is earlier
            if (source.account in accounts or is_part) and not keeps_name:
                if source.id not in new_ids and source.user and user and source.user != user:
                    renamed[source.user] = user
                source.user = user
                source.is_user_named = is_user_named
            if source.account in accounts and source.account != account:
                source.account = account
                source.revision = None
        return renamed


def _have_related_names(first: SourceRecord, second: SourceRecord) -> bool:
    return first.name == second.name or are_names_related(first.user or "", second.user or "")


def _classify_inherited(source: SourceRecord) -> None:
    is_additive = _FEED_FORMAT.search(source.format) or _PART_NAME.match(PurePath(source.name).name)
    source.role = SourceRole.ADDITION if is_additive else SourceRole.INHERITED
    source.is_user_named = source.user is not None and PurePath(source.user).name not in source.name
