"""Curation commands on the marked tags of a `TagList`. Each asks for confirmation, and saves one decision."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from isid_tui.api import Collection
from isid_tui.text.escaping import format_tag_names, pluralize
from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.input.commands import CommandMap, CommandRegistry, ScreenCommand
from isid_tui.tui.messages import SaveDecision
from isid_tui.tui.widgets.tag_list import TagList, TagSelection
lazy from isid_tui.api.curation.edits import TagUsage
lazy from isid_tui.tui.dialogs.confirm import request_computed_confirmation
lazy from isid_tui.tui.dialogs.tags import MergeDialog, MoveDialog

# Returns the question for the marked tags and their usage.
type _QuestionBuilder = Callable[[list[str], TagUsage], str]


class MarkedTagsController:
    def __init__(self, cursor: CursorContext, tag_list: TagList) -> None:
        self._cursor = cursor
        self._tag_list = tag_list

    def build_commands(self, defaults: CommandRegistry) -> CommandMap:
        """Each command falls back to the one in `defaults` unless the tag list is active and has marks."""
        handlers = {
            "merge": self._merge_tags,
            "remove": self._remove_tags,
            "move": self._move_tags,
            "hide": self._hide_tags,
            "housekeeping": self._toggle_housekeeping,
        }
        return {name: self._wrap_command(defaults[name], handler) for name, handler in handlers.items()}

    @property
    def _selection(self) -> TagSelection | None:
        return self._tag_list.marked_tags if self._cursor.panes.active_view is self._tag_list else None

    def _wrap_command(self, default: ScreenCommand, handler: Callable[[TagSelection], object]) -> ScreenCommand:
        def run_command() -> object:
            if selection := self._selection:
                return handler(replace(selection, get_tags=cache(selection.get_tags)))
            return default.run()

        return replace(default, run=run_command, is_enabled=lambda: bool(self._selection) or default.is_enabled())

    def _merge_tags(self, selection: TagSelection) -> None:
        def confirm_merge(into: str) -> None:
            self._confirm_decision(
                replace(selection, get_tags=lambda: [tag for tag in selection.get_tags() if tag != into]),
                lambda tags, usage: f"Merge {_describe_usage(tags, usage)} into {into}? No link loses its last tag.",
                lambda collection, tags: collection.curate.merge_all((tag, into) for tag in tags),
            )

        cursor = self._cursor
        subject = pluralize(selection.count, "marked tag")
        dialog = MergeDialog(cursor.session, cursor.collection, subject, selection.get_tags)
        dialog.show(cursor.screen.app, confirm_merge)

    def _remove_tags(self, selection: TagSelection) -> None:
        filter = self._tag_list.table_state.filter

        def remove_tags(collection: Collection, tags: list[str]) -> str:
            return collection.curate.remove(tags, user=collection.find_filtered_user(filter))

        self._confirm_decision(
            selection,
            lambda tags, usage: f"Remove {_describe_usage(tags, usage)}? {_describe_loss(usage)}",
            remove_tags,
            filter,
        )

    def _move_tags(self, selection: TagSelection) -> None:
        def confirm_move(parent: str) -> None:
            destination = f"under {parent}" if parent else "to the top level"
            self._confirm_decision(
                replace(selection, get_tags=lambda: [tag for tag in selection.get_tags() if tag != parent]),
                lambda tags, usage: f"Move {_describe_usage(tags, usage)} {destination}? No link's tags change.",
                lambda collection, tags: collection.curate.move(tags, parent or None),
            )

        cursor = self._cursor
        dialog = MoveDialog(cursor.session, cursor.collection, pluralize(selection.count, "marked tag"))
        dialog.show(cursor.screen.app, confirm_move)

    def _hide_tags(self, selection: TagSelection) -> None:
        self._confirm_decision(
            selection,
            lambda tags, usage: f"Hide {_describe_usage(tags, usage)}? {_describe_loss(usage, 'visible tag')}",
            lambda collection, tags: collection.curate.hide(tags),
        )

    def _toggle_housekeeping(self, selection: TagSelection) -> None:
        """Marks the tags as subjects if all of them are housekeeping, and otherwise as housekeeping."""
        collection = self._cursor.collection
        are_housekeeping = cache(lambda: all(map(collection.is_housekeeping, selection.get_tags())))

        def build_question(tags: list[str], usage: TagUsage) -> str:
            kind = "subjects" if are_housekeeping() else "housekeeping"
            return f"Mark {_describe_usage(tags, usage)} as {kind}? No link's tags change."

        def toggle_marks(collection: Collection, tags: list[str]) -> str:
            curate = collection.curate
            return curate.unmark_housekeeping(tags) if are_housekeeping() else curate.mark_housekeeping(tags)

        self._confirm_decision(selection, build_question, toggle_marks)

    def _confirm_decision(
        self,
        selection: TagSelection,
        build_question: _QuestionBuilder,
        decide: Callable[[Collection, list[str]], str],
        filter: str = "",
    ) -> None:
        """A `user:` term in `filter` limits the counts in the question to that user's posts."""
        screen = self._cursor.screen
        collection = self._cursor.collection

        def compute_question() -> str:
            tags = selection.get_tags()
            return build_question(tags, collection.curate.count_usage(tags, user=collection.find_filtered_user(filter)))

        def save_decision() -> None:
            screen.post_message(SaveDecision(lambda collection: decide(collection, selection.get_tags())))
            self._tag_list.clear_marks()

        request_computed_confirmation(screen.app, self._cursor.session, compute_question, save_decision)


def _describe_usage(tags: list[str], usage: TagUsage) -> str:
    return f"{pluralize(len(tags), 'tag')} ({format_tag_names(tags)}) of {pluralize(usage.link_count, 'link')}"


def _describe_loss(usage: TagUsage, noun: str = "tag") -> str:
    if not usage.exclusive_link_count:
        return f"No link loses its last {noun}."
    return f"{pluralize(usage.exclusive_link_count, 'link')} would be left with no {noun}."
