"""The tags in an old Firefox backup: a folder for each tag under the tags root, with a child for each tagged URL."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from isid_tui.documents.changes import Replacement
from isid_tui.documents.json_text import JsonText
from isid_tui.readers.formats.json_trees import is_firefox_tag_root
from isid_tui.readers.raw_rows import Record, filter_objects, to_text

type TagsByUrl = Mapping[str, Sequence[str]]


class TagFolderEditor:
    def __init__(self, source: JsonText) -> None:
        self._source = source
        self._root: Record = next(filter(is_firefox_tag_root, filter_objects(source.root.get("children"))), {})
        self._folders = filter_objects(self._root.get("children"))
        self.has_folders = bool(self._folders)
        self._ids = count()

    def compute_replacements(self, tags_by_url: TagsByUrl) -> Iterator[Replacement]:
        """Gives each URL in `tags_by_url` exactly its tags. As in Firefox, a folder that becomes empty is deleted."""
        self._ids = count(1 + max((_get_integer(node, "id") for node in self._source.objects), default=0))
        additions = self._find_additions(tags_by_url)
        raw_folders: list[str] = []
        for folder in self._folders:
            raw_folders += self._rewrite_folder(folder, tags_by_url, additions.pop(_get_text(folder, "title"), []))
        for index, (tag, urls) in enumerate(additions.items(), _get_next_index(self._folders)):
            raw_folders.append(self._format_folder(tag, urls, index))
        array = self._source.find_members(self._root)["children"].value
        yield Replacement(*array, self._source.rewrite_array(array, raw_folders))

    def _find_additions(self, tags_by_url: TagsByUrl) -> dict[str, list[str]]:
        """For each tag, the URLs that its folder lacks."""
        existing = {
            (_get_text(folder, "title"), _get_text(child, "uri"))
            for folder in self._folders
            for child in filter_objects(folder.get("children"))
        }
        additions = defaultdict(list)
        for url, tags in tags_by_url.items():
            for tag in tags:
                if (tag, url) not in existing:
                    additions[tag].append(url)
        return additions

    def _rewrite_folder(self, folder: Record, tags_by_url: TagsByUrl, added_urls: list[str]) -> Iterator[str]:
        """The new text of `folder`, unless it is deleted."""
        tag = _get_text(folder, "title")
        children = filter_objects(folder.get("children"))
        retained = [child for child in children if tag in tags_by_url.get(_get_text(child, "uri"), [tag])]
        span = self._source.get_span(folder)
        if len(retained) == len(children) and not added_urls:
            yield self._source.get_raw(span)
        elif retained or added_urls:
            raw_children = [self._source.get_raw(self._source.get_span(child)) for child in retained]
            raw_children += self._format_children(added_urls, _get_integer(folder, "id"), _get_next_index(children))
            start, end, raw = self._replace_children(folder, raw_children)
            yield self._source.text[span.start : start] + raw + self._source.text[end : span.end]

    def _replace_children(self, folder: Record, raw_children: list[str]) -> Replacement:
        if not isinstance(folder.get("children"), list):
            return self._source.set_member(folder, "children", f"[{','.join(raw_children)}]")
        array = self._source.find_members(folder)["children"].value
        return Replacement(*array, self._source.rewrite_array(array, raw_children))

    def _format_folder(self, tag: str, urls: list[str], index: int) -> str:
        folder_id = next(self._ids)
        children = ",".join(self._format_children(urls, folder_id, 0))
        return (
            f'{{"index":{index},"title":{self._source.format_string(tag)},"id":{folder_id},'
            f'"parent":{_get_integer(self._root, "id")},"type":"text/x-moz-place-container","children":[{children}]}}'
        )

    def _format_children(self, urls: list[str], parent_id: int, first_index: int) -> list[str]:
        return [
            f'{{"index":{index},"title":null,"id":{next(self._ids)},"parent":{parent_id},'
            f'"type":"text/x-moz-place","uri":{self._source.format_string(url)}}}'
            for index, url in enumerate(urls, first_index)
        ]


def _get_text(node: Record, key: str) -> str:
    return (to_text(node.get(key)) or "").strip()


def _get_integer(node: Record, key: str) -> int:
    text = _get_text(node, key)
    return int(text) if text.isdecimal() else 0


def _get_next_index(siblings: list[Record]) -> int:
    return max((_get_integer(node, "index") + 1 for node in siblings), default=0)
