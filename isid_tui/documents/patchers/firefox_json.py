"""Firefox's JSON backup.

The `index` members of a deleted bookmark's siblings are left as they are: Firefox restores children in array order.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from isid_tui.documents import tag_rules
from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.json_tags import rewrite_tag_string
from isid_tui.documents.json_text import JsonText
from isid_tui.documents.notes import PatchNotes
from isid_tui.documents.patchers.firefox_tag_folders import TagFolderEditor
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.source import DocumentEntry, SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.documents.tag_values import TagSyntax
from isid_tui.readers.formats.json_trees import iter_firefox_records
from isid_tui.readers.raw_rows import Record

# The reader copies each node into a record, so a member with this key links the record to the node.
_NODE_KEY = "\0node index"
_SHARED_TAGS_PROBLEM = "Firefox's tags belong to the URL, so an edit also applies to the other bookmarks of its URL"


class FirefoxJsonPatcher(Patcher):
    def __init__(self, document: SourceDocument) -> None:
        super().__init__(document)
        self._source = JsonText(document)
        self._nodes = _find_bookmark_nodes(self._source)
        self.check_row_count(len(self._nodes))
        self._syntax = TagSyntax(",", reads_quotes=False)
        self._tag_folders = TagFolderEditor(self._source)
        self._entries_by_url: dict[str, list[DocumentEntry]] = defaultdict(list)
        for entry in document.iter_entries():
            self._entries_by_url[entry.url].append(entry)

    def get_tag_rules(self) -> list[TagRule]:
        return [*self._syntax.get_tag_rules(), tag_rules.FIREFOX_MAX_LENGTH]

    def reconcile_changes(self, changes: list[EntryChange], notes: PatchNotes) -> list[EntryChange]:
        """Applies each addition and removal of a tag to every bookmark of the same URL."""
        reconciled: list[EntryChange] = []
        for url, url_changes in _group_by_url(changes).items():
            entries = self._entries_by_url[url]
            reconciled += url_changes if len(entries) == 1 else _share_changes(entries, url_changes, notes)
        return reconciled

    def compute_replacements(self, changes: Sequence[EntryChange]) -> Iterator[Replacement]:
        deleted_spans = []
        for change in changes:
            node = self._nodes[change.entry.row_index]
            if change.tags is None:
                deleted_spans.append(self._source.get_span(node))
            elif "tags" in node or not self._tag_folders.has_folders:
                yield from self._rewrite_tags(node, change)
        yield from self._source.delete_items(deleted_spans)
        if self._tag_folders.has_folders:
            yield from self._tag_folders.compute_replacements(dict(self._get_tags_by_url(changes)))

    def _rewrite_tags(self, node: Record, change: EntryChange) -> Iterator[Replacement]:
        if change.tags:
            yield rewrite_tag_string(self._source, node, "tags", change, self._syntax)
        elif member := self._source.find_members(node).get("tags"):
            # Firefox does not restore a bookmark whose `tags` member is an empty string.
            yield from self._source.delete_items([member.span])

    def _get_tags_by_url(self, changes: Sequence[EntryChange]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """The final tags of each URL that is retagged or has no bookmark left."""
        for url, url_changes in _group_by_url(changes).items():
            tag_lists = [change.tags for change in url_changes if change.tags is not None]
            if tag_lists or len(url_changes) == len(self._entries_by_url[url]):
                yield url, tag_lists[0] if tag_lists else ()


def _find_bookmark_nodes(source: JsonText) -> list[Record]:
    """The node of each raw row of the reader."""
    for index, node in enumerate(source.objects):
        node[_NODE_KEY] = index
    return [source.objects[record[_NODE_KEY]] for record in iter_firefox_records(source.root)]


def _group_by_url(changes: Sequence[EntryChange]) -> dict[str, list[EntryChange]]:
    groups = defaultdict(list)
    for change in changes:
        groups[change.entry.url].append(change)
    return groups


def _share_changes(
    entries: list[DocumentEntry], changes: list[EntryChange], notes: PatchNotes
) -> Iterator[EntryChange]:
    """`entries` are all the bookmarks of one URL, and `changes` are the changes to them."""
    added: dict[str, None] = {}
    removed: set[str] = set()
    for change in changes:
        if change.tags is not None:
            added |= dict.fromkeys(tag for tag in change.tags if tag not in change.entry.own_tags)
            removed |= set(change.entry.own_tags) - set(change.tags)
    requested_tags = {change.entry.row_index: change.tags for change in changes}
    for entry in entries:
        requested = requested_tags.get(entry.row_index, entry.own_tags)
        if requested is None:
            yield EntryChange(entry, None)
            continue
        tags = tuple(tag for tag in dict.fromkeys([*requested, *added]) if tag not in removed)
        for tag in sorted(set(tags) ^ set(requested)):
            notes.add_tag(_SHARED_TAGS_PROBLEM, entry, tag)
        if set(tags) != set(entry.own_tags):
            yield EntryChange(entry, tags)
