"""Curation commands on the cursor row or on the marked links."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from isid_tui.api import Collection
from isid_tui.model.keys import TagKey, UserKey, WordKey
from isid_tui.model.settings import Subjects
from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.dialogs.prompt import Prompt
from isid_tui.tui.input.commands import CommandMap, ScreenCommand
from isid_tui.tui.messages import ApplySettings, SaveDecision
from isid_tui.tui.widgets.link_list import LinkList
lazy from isid_tui.tui.dialogs.confirm import request_confirmation
lazy from isid_tui.tui.dialogs.links import AddTagsDialog, RemoveTagsDialog
lazy from isid_tui.tui.dialogs.tags import MergeDialog, MoveDialog, SplitDialog, parse_tag_name


class CurationController:
    def __init__(self, cursor: CursorContext) -> None:
        self._cursor = cursor
        self._screen = cursor.screen
        self._session = cursor.session

    def build_commands(self) -> CommandMap:
        cursor = self._cursor

        def has_links() -> bool:
            return cursor.links is not None

        def has_one_tag() -> bool:
            return len(cursor.tags) == 1

        return {
            "tag": ScreenCommand(self._add_tags, has_links, lambda: "make it a tag" if self._cursor_word else ""),
            "untag": ScreenCommand(self._remove_tags, has_links),
            "remove": ScreenCommand(self._remove_subject, self._can_remove, lambda: "drop" if cursor.url else ""),
            "merge": ScreenCommand(self._merge_tag, has_one_tag),
            "rename": ScreenCommand(self._rename_tag, has_one_tag),
            "move": ScreenCommand(self._move_tag, has_one_tag),
            "apart": ScreenCommand(self._split_tag, has_one_tag),
            "hide": ScreenCommand(self._hide_tag, has_one_tag),
            "housekeeping": ScreenCommand(self._toggle_housekeeping, has_one_tag),
            "mute": ScreenCommand(self._mute_user, lambda: cursor.user is not None),
            "pin": ScreenCommand(self._toggle_pin, lambda: bool(cursor.tags)),
            "name": ScreenCommand(self._pin_with_name, lambda: bool(cursor.tags)),
        }

    def submit_decision(self, decision: Callable[[Collection], str]) -> None:
        """Saves `decision` in the background. Its return value is the description in the confirmation."""
        self._screen.post_message(SaveDecision(decision))

    def submit_edit(self, decision: Callable[[Collection, str | None], str]) -> None:
        """Submits `decision` and clears the marks.

        `decision` receives the user whose posts are listed, or None if the list is not limited to one user.
        """
        subject = self._cursor.subject
        table = self._cursor.panes.active_table
        lists_unsaved_links = isinstance(table, LinkList) and table.lists_unsaved_links
        screen_user = subject.name if isinstance(subject, UserKey) and not lists_unsaved_links else None
        filter = table.table_state.filter if table else ""
        self.submit_decision(
            lambda collection: decision(collection, screen_user or collection.find_filtered_user(filter))
        )
        if isinstance(table, LinkList):
            table.clear_marks()

    def _add_tags(self) -> None:
        links = self._cursor.links
        assert links

        def add_tags(tags: list[str]) -> None:
            self.submit_edit(lambda collection, user: collection.curate.tag(links.get_urls(), *tags, user=user))

        if word := self._cursor_word:
            # Pin the term source. Otherwise it would switch from words to tags as soon as enough links are tagged.
            self._screen.post_message(
                ApplySettings(replace(self._session.settings, subjects=self._session.profile.subjects))
            )
            add_tags([word])
        else:
            suggested = self._cursor.row.get("suggested", ()) if self._cursor.row and not links.is_multiple else ()
            AddTagsDialog(self._session, links.name, suggested).show(self._screen.app, add_tags)

    def _remove_tags(self) -> None:
        links = self._cursor.links
        assert links

        def remove_tags(tags: list[str]) -> None:
            self.submit_edit(lambda collection, user: collection.curate.untag(links.get_urls(), *tags, user=user))

        RemoveTagsDialog(self._session, links.name, links.get_urls).show(self._screen.app, remove_tags)

    def _remove_subject(self) -> None:
        links = self._cursor.links
        assert links
        if not self._cursor.url:
            [tag] = self._cursor.tags
            self.submit_edit(lambda collection, user: collection.curate.remove(tag, user=user))
            return
        drop = partial(self.submit_edit, lambda collection, user: collection.curate.drop(links.get_urls(), user=user))
        if links.is_multiple:
            request_confirmation(self._screen.app, self._session, f"Drop {links.name} from the collection?", drop)
        else:
            drop()

    def _merge_tag(self) -> None:
        [tag] = self._cursor.tags
        dialog = MergeDialog(self._session, self._cursor.collection, tag, lambda: [tag])
        self._prompt_for_decision(dialog, lambda collection, into: collection.curate.merge(tag, into))

    def _rename_tag(self) -> None:
        [tag] = self._cursor.tags
        dialog = Prompt(self._session, f"Rename {tag} to:", parse_tag_name)
        self._prompt_for_decision(dialog, lambda collection, name: collection.curate.rename(tag, name))

    def _move_tag(self) -> None:
        [tag] = self._cursor.tags
        dialog = MoveDialog(self._session, self._cursor.collection, tag)
        self._prompt_for_decision(dialog, lambda collection, parent: collection.curate.move(tag, parent or None))

    def _split_tag(self) -> None:
        [tag] = self._cursor.tags
        self._prompt_for_decision(
            SplitDialog(self._session, tag), lambda collection, other: collection.curate.keep_apart(other, tag)
        )

    def _pin_with_name(self) -> None:
        tags = self._cursor.tags
        dialog = Prompt(self._session, f"Pin {' + '.join(tags)} as:", str)
        self._prompt_for_decision(dialog, lambda collection, name: collection.curate.pin(tags, name))

    def _hide_tag(self) -> None:
        [tag] = self._cursor.tags
        self.submit_decision(lambda collection: collection.curate.hide(tag))

    def _toggle_housekeeping(self) -> None:
        [tag] = self._cursor.tags

        def toggle_mark(collection: Collection) -> str:
            curate = collection.curate
            return curate.unmark_housekeeping(tag) if collection.is_housekeeping(tag) else curate.mark_housekeeping(tag)

        self.submit_decision(toggle_mark)

    def _mute_user(self) -> None:
        if user := self._cursor.user:
            self.submit_decision(lambda collection: collection.curate.mute(user))

    def _toggle_pin(self) -> None:
        tags = self._cursor.tags
        self.submit_decision(lambda collection: collection.curate.toggle_pin(tags))

    @property
    def _cursor_word(self) -> str | None:
        """The word under the cursor if topics are mined from words, otherwise None."""
        table = self._cursor.panes.active_table
        cursor_row = table.current if table else None
        is_word = cursor_row and isinstance(cursor_row.key, WordKey) and isinstance(self._cursor.row_subject, TagKey)
        return self._cursor.tags[0] if is_word else None

    def _can_remove(self) -> bool:
        are_tags = (self._cursor.term_source or self._session.profile.subjects) is Subjects.TAGS
        return self._cursor.url is not None or (are_tags and isinstance(self._cursor.row_subject, TagKey))

    def _prompt_for_decision(self, dialog: Prompt[str], decision: Callable[[Collection, str], str]) -> None:
        dialog.show(self._screen.app, lambda text: self.submit_decision(lambda collection: decision(collection, text)))
