"""Applies the decisions to the links of a pulled account."""

from collections.abc import Sequence

from isid_tui.engine.curation.entry_editor import EditedTags, EntryEditor
from isid_tui.engine.index.tag_index import Scope
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.view import View
from isid_tui.model.decisions import Decision, Hide, Mute
from isid_tui.model.remotes import RemoteLink


class CuratedLinks:
    """`links` belong to `user`. The scope is the default, so no view setting affects what is written."""

    def __init__(
        self, version: LibraryVersion, decisions: Sequence[Decision], user: str, links: Sequence[RemoteLink]
    ) -> None:
        view = View(version, Scope(), [decision for decision in decisions if not isinstance(decision, Hide | Mute)])
        index = view.get_index()
        self._editor = EntryEditor(index, writes_folder_tags=False)
        self._is_included = index.included_mask
        posts = index.posts
        post_by_url: dict[int, int] = {}
        if (user_id := posts.users.find(user)) is not None:
            user_posts = posts.find_by_user(user_id)
            post_by_url = dict(zip(posts.url[user_posts].tolist(), user_posts.tolist(), strict=True))
        urls = posts.find_urls([link.url for link in links]).tolist()
        # The post id of each link id. A link that the reader skipped has none, and several links may share a post.
        self.post_ids = {link.id: post_by_url[url] for link, url in zip(links, urls, strict=True) if url in post_by_url}

    def edit_tags(self, link: RemoteLink, tags: Sequence[str]) -> EditedTags:
        return self._editor.edit_tags(self.post_ids[link.id], tags, ())

    def is_dropped(self, link: RemoteLink) -> bool:
        return link.id in self.post_ids and not self._is_included[self.post_ids[link.id]]
