"""Computes the update of each pulled link from the decisions and the journal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from isid_tui.api.sync.curated_links import CuratedLinks
from isid_tui.api.sync.push_plan import PlannedUpdate
from isid_tui.model.remotes import PushStatus, RemoteLink
from isid_tui.sync.interface import Client
from isid_tui.sync.push_history import DROP_TAG, LinkWrite, PushHistory
from isid_tui.sync.updates import LinkUpdate, TagComparator
from isid_tui.text.escaping import format_tag_names, pluralize


def list_writes_since_pull(history: PushHistory, link: RemoteLink, pull: str) -> list[LinkWrite]:
    return [write for write in history.writes.get((link.id, link.url), ()) if write.intent.pull == pull]


def get_current_link(history: PushHistory, link: RemoteLink, pull: str) -> RemoteLink:
    """Returns `link`, of the pull `pull`, as later writes have left it."""
    if writes := list_writes_since_pull(history, link, pull):
        return replace(link, tags=writes[-1].result.tags, archived=writes[-1].result.archived)
    return link


def has_drop_mark(client: Client, link: RemoteLink) -> bool:
    """Whether `link` is archived, or has `DROP_TAG` on a server without an archive."""
    return link.archived if client.HAS_ARCHIVE else client.get_tag_key(DROP_TAG) in map(client.get_tag_key, link.tags)


def plan_rollback_update(client: Client, update: LinkUpdate, title: str) -> PlannedUpdate:
    """Converts each restored name that the server would split or rewrite, since the link could not be written."""
    link = RemoteLink(update.id, update.url, update.old_tags, title)
    # A hazard of the link itself is reported by the writer, which has the link's current fields.
    link_hazard = client.describe_update_hazard(link, link.tags)
    names = {
        tag: client.convert_tag(tag)
        for tag in update.add_tags
        if client.describe_update_hazard(link, [tag]) != link_hazard
    }
    tags = filter(None, (names.get(tag, tag) for tag in update.add_tags))
    converted = replace(update, add_tags=TagComparator(client.get_tag_key).subtract_tags(tags, ()))
    reason = ", ".join(f'restores "{tag}" as "{name}"' for tag, name in names.items())
    return PlannedUpdate(converted, title, reason=reason)


class LinkPlanner:
    """`stored_names` maps tag keys to the server's spellings. With `redo`, held and reverted changes are planned."""

    def __init__(
        self,
        client: Client,
        curated: CuratedLinks,
        history: PushHistory,
        pull: str,
        stored_names: Mapping[str, str],
        redo: bool,
    ) -> None:
        self._client = client
        self._curated = curated
        self._history = history
        self._pull = pull
        self._stored_names = dict(stored_names)
        self._redo = redo
        self._comparator = TagComparator(client.get_tag_key)
        # The stored name of each name that the server would not store as it is.
        self._conversions: dict[str, str] = {}
        self._revealing_urls: list[str] = []
        self._reverted_count = 0

    def plan_updates(self, links: Sequence[RemoteLink]) -> list[PlannedUpdate]:
        """The result is sorted by status, so that the links which will not be written come first."""
        planned = filter(None, (self._plan_link(link) for link in links if link.id in self._curated.post_ids))
        return sorted(planned, key=lambda row: row.status is PushStatus.PENDING)

    def iter_warnings(self) -> Iterator[str]:
        """Yields the warnings about the result of `plan_updates`."""
        if urls := self._revealing_urls:
            yield (
                f"A private tag becomes visible under its new name on {pluralize(len(urls), 'public link')}, "
                f"such as {urls[0]}."
            )
        if self._conversions:
            pairs = [f'"{name}" as "{stored_name}"' for name, stored_name in self._conversions.items()]
            yield f"{self._client.remote.name} stores {format_tag_names(pairs, 8)}. Equal names become one tag."
        if self._reverted_count:
            yield (
                f"The server reverted a change on {pluralize(self._reverted_count, 'link')}, as an auto-tagging rule "
                "does, so it is not written again. --redo retries it."
            )

    def _plan_link(self, pulled: RemoteLink) -> PlannedUpdate | None:
        link = get_current_link(self._history, pulled, self._pull)
        base_tags = self._get_base_tags(pulled)
        edited = self._curated.edit_tags(pulled, base_tags)
        new_names = [name for name in edited.tags if name not in base_tags]
        invalid_names = [name for name in new_names if not self._client.convert_tag(name)]
        tags = [self._convert_name(name, link) if name in new_names else name for name in edited.tags]
        update = self._omit_reverted(self._build_update(link, [*filter(None, tags), *self._list_foreign_tags(pulled)]))
        if invalid_names:
            reason = f"the server cannot store the name {', '.join(invalid_names)}; rename it"
            return PlannedUpdate(update, link.title, PushStatus.SKIPPED, reason)
        if update.is_empty:
            return None
        if not self._redo and self._comparator.list_operations(update) & self._history.held_operations[update.link_key]:
            return PlannedUpdate(update, link.title, PushStatus.HELD, "rolled back")
        if hazard := self._client.describe_update_hazard(link, self._comparator.compute_new_tags(update)):
            return PlannedUpdate(update, link.title, PushStatus.SKIPPED, hazard)
        if edited.reveals_private_tag and self._client.HAS_PUBLIC_LINKS and not link.private:
            self._revealing_urls.append(link.url)
            return PlannedUpdate(update, link.title, reason="makes a private tag visible")
        return PlannedUpdate(update, link.title)

    def _get_base_tags(self, pulled: RemoteLink) -> tuple[str, ...]:
        """Returns the pulled tags. If the pull saw a half-applied write, returns those that the write was to set."""
        for intent, result, _ in self._history.writes.get((pulled.id, pulled.url), ()):
            is_partial = not result.is_complete and not intent.is_rollback and intent.pull != self._pull
            is_held = self._history.held_operations[intent.update.link_key]
            if is_partial and not is_held and self._comparator.are_equal(pulled.tags, result.tags):
                return self._comparator.compute_new_tags(intent.update)
        return pulled.tags

    def _list_foreign_tags(self, pulled: RemoteLink) -> tuple[str, ...]:
        """Returns the tags that the link gained since the pull and that no decision accounts for."""
        writes = list_writes_since_pull(self._history, pulled, self._pull)
        if not writes:
            return ()
        added = [tag for write in writes for tag in write.applied.add_tags if tag != DROP_TAG]
        return self._comparator.subtract_tags(writes[-1].result.tags, (*pulled.tags, *added))

    def _convert_name(self, name: str, link: RemoteLink) -> str:
        if not (converted := self._client.convert_tag(name)):
            return ""
        key = self._client.get_tag_key(converted)
        link_names = (tag for tag in link.tags if self._client.get_tag_key(tag) == key)
        stored_name = next(link_names, None) or self._stored_names.setdefault(key, converted)
        if stored_name != name:
            self._conversions[name] = stored_name
        return stored_name

    def _build_update(self, link: RemoteLink, tags: list[str]) -> LinkUpdate:
        is_dropped = self._curated.is_dropped(link) and link.url not in self._history.unspent_drop_urls
        if is_dropped and not self._client.HAS_ARCHIVE:
            tags = [*tags, DROP_TAG]
        return LinkUpdate(
            link.id,
            link.url,
            link.tags,
            add_tags=self._comparator.subtract_tags(tags, link.tags),
            remove_tags=self._comparator.subtract_tags(link.tags, tags),
            archive=True if is_dropped and self._client.HAS_ARCHIVE and not link.archived else None,
        )

    def _omit_reverted(self, update: LinkUpdate) -> LinkUpdate:
        """A reverted addition is omitted only if nothing else changes, since it may replace a removed tag."""
        reverted = self._history.reverted_operations.get(update.link_key)
        if self._redo or update.is_empty or not reverted:
            return update
        if self._comparator.list_operations(update) <= reverted:
            self._reverted_count += 1
            return LinkUpdate(update.id, update.url, update.old_tags)
        get_key = self._client.get_tag_key
        return replace(
            update, remove_tags=tuple(tag for tag in update.remove_tags if ("remove", get_key(tag)) not in reverted)
        )
