"""The commands that change a pruning draft: the number of tags, and the overrides."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from isid_tui.text.escaping import pluralize
from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.dialogs.prompt import Prompt, parse_integer
from isid_tui.tui.dialogs.tags import MergeDialog
from isid_tui.tui.input.commands import CommandMap, ScreenCommand
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.state.pruning_draft import Override, PruningDraft
from isid_tui.tui.widgets.tag_list import TagList

_MAX_TAGS_STEPS = [*range(5, 50, 5), *range(50, 200, 10), *range(200, 500, 25), *range(500, 5001, 100)]


class DraftController:
    """Owns `draft`. Each change is saved at once, so that leaving or quitting loses nothing, and calls `on_changed`."""

    def __init__(self, cursor: CursorContext, on_changed: Callable[[], None]) -> None:
        self._library_key = cursor.session.library.location.key
        self.draft = PruningDraft.load(self._library_key)
        self._cursor = cursor
        self._session = cursor.session
        self._on_changed = on_changed
        self._undo_stack: list[frozendict[str, Override]] = []

    def build_commands(self) -> CommandMap:
        return {
            "fewer_tags": ScreenCommand(self._decrease_max_tags),
            "more_tags": ScreenCommand(self._increase_max_tags),
            "max_tags": ScreenCommand(self._prompt_for_max_tags),
            "plan_keep": ScreenCommand(partial(self._set_override, Override("keep")), self._has_selection),
            "plan_remove": ScreenCommand(partial(self._set_override, Override("remove")), self._has_selection),
            "plan_merge": ScreenCommand(self._prompt_for_merge, self._has_selection),
            "plan_reset": ScreenCommand(self._clear_overrides, self._has_selection),
            # Always enabled, so that the key never reaches the app and undoes a saved decision.
            "plan_undo": ScreenCommand(self._undo_override),
        }

    def _set_draft(self, draft: PruningDraft) -> None:
        self.draft = draft
        draft.save(self._library_key)
        self._on_changed()

    def _set_max_tags(self, max_tags: int) -> None:
        self._set_draft(replace(self.draft, max_tags=max_tags))

    def _decrease_max_tags(self) -> None:
        self._set_max_tags(max((step for step in _MAX_TAGS_STEPS if step < self.draft.max_tags), default=1))

    def _increase_max_tags(self) -> None:
        max_tags = self.draft.max_tags
        self._set_max_tags(next((step for step in _MAX_TAGS_STEPS if step > max_tags), max_tags))

    def _prompt_for_max_tags(self) -> None:
        hint = f"tags; now {self.draft.max_tags:,}"
        dialog = Prompt(self._session, "Keep at most:", partial(parse_integer, minimum=1), hint)
        dialog.show(self._cursor.screen.app, self._set_max_tags)

    def _list_selected_tags(self) -> list[str]:
        """The marked tags of the active list, otherwise the tag under its cursor."""
        view = self._cursor.panes.active_view
        if not isinstance(view, TagList):
            return []
        return sorted(view.marks) or [row["tag"] for row in [view.row] if row]

    def _has_selection(self) -> bool:
        view = self._cursor.panes.active_view
        return isinstance(view, TagList) and bool(view.marks or view.row)

    def _set_override(self, override: Override) -> None:
        self._change_overrides(self.draft.with_override(self._list_selected_tags(), override))

    def _clear_overrides(self) -> None:
        self._change_overrides(self.draft.without_overrides(self._list_selected_tags()))

    def _prompt_for_merge(self) -> None:
        tags = self._list_selected_tags()
        subject = tags[0] if len(tags) == 1 else pluralize(len(tags), "marked tag")
        dialog = MergeDialog(self._session, self._cursor.collection, subject, lambda: tags, must_exist=True)
        dialog.show(self._cursor.screen.app, lambda into: self._set_override(Override("merge", into)))

    def _change_overrides(self, draft: PruningDraft) -> None:
        if isinstance(view := self._cursor.panes.active_view, TagList):
            view.clear_marks()
        if draft != self.draft:
            self._undo_stack.append(self.draft.overrides)
            self._set_draft(draft)

    def _undo_override(self) -> None:
        app = self._cursor.screen.app
        if not self._undo_stack:
            key = self._session.keymap.get_key_name("plan_reset")
            notify_user(app, f"There is no new override to undo. {key} clears a tag's override.")
            return
        self._set_draft(replace(self.draft, overrides=self._undo_stack.pop()))
        notify_user(app, f"Undone. The plan has {pluralize(len(self.draft.overrides), 'override')}.")
