"""The top bar, and the footer of key hints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from textual.binding import ActiveBinding
from textual.content import Content
from textual.screen import Screen
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Footer, Input

from isid_tui.model.timezones import DEFAULT_TIMEZONE
from isid_tui.text.escaping import pluralize, sanitize_line
from isid_tui.tui.input.actions import Action
from isid_tui.tui.input.keymap import Keymap
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.query_view import format_progress

# The actions that lead to the main screens, in the order of their tabs.
MAIN_SCREENS = ("overview", "topics", "trends", "tags", "insights", "timeline", "links", "people")
_SELECTED_TAB_STYLE = "$block-cursor-text-style $block-cursor-foreground on $block-cursor-background"
_FEATURED_RANK = 1.5
_BREADCRUMB_SEPARATOR = " › "


@dataclass(frozen=True)
class Breadcrumbs:
    """The main screen that the user started from, and the titles of those opened since."""

    main_screen_name: str = ""
    titles: tuple[str, ...] = ()


def list_main_screens(session: Session) -> list[str]:
    """Returns the names in `MAIN_SCREENS` that apply to the open collection."""
    if not session.is_open:
        return []
    return [name for name in MAIN_SCREENS if name != "people" or not session.profile.is_personal]


def _build_action_link(text: str, style: str, action: str) -> Content:
    return Content.styled(text, style).stylize(Style.from_meta({"@click": f"app.{action}"}))


class TopBar(Widget):
    """Shows the main screens' tabs, the breadcrumbs, and either a slow job's progress or a summary of the library."""

    ALLOW_SELECT = False

    def __init__(self, session: Session, breadcrumbs: Breadcrumbs, shows_keys: bool) -> None:
        super().__init__()
        self.auto_links = False
        self._session = session
        self._breadcrumbs = breadcrumbs
        self._shows_keys = shows_keys
        self._rendered_line = Content()
        self.shows_progress = False

    def update(self) -> None:
        if not self._build_line().is_same(self._rendered_line):
            self.refresh()

    def render(self) -> Content:
        self._rendered_line = self._build_line()
        self.shows_progress = self._session.get_progress_job() is not None
        return self._rendered_line

    def _build_line(self) -> Content:
        width = self.size.width
        dates = self._build_date_range()
        breadcrumbs_width = sum(len(title) + len(_BREADCRUMB_SEPARATOR) for title in self._breadcrumbs.titles)
        max_tabs_width = width - breadcrumbs_width - dates.cell_length - self._get_min_status_width()
        tabs = self._build_tabs(is_short=False)
        if tabs.cell_length >= max_tabs_width:
            tabs = self._build_compact_tabs()
        if tabs.cell_length > max_tabs_width:
            tabs = self._build_tabs(is_short=True)
        left = self._append_breadcrumbs(tabs, width - dates.cell_length)
        for text, style in self._list_status_variants():
            right = Content.assemble((f"{text} ", style), dates)
            if left.cell_length + right.cell_length < width:
                break
        else:
            right = dates
        available_width = max(0, width - right.cell_length)
        return left.truncate(available_width, ellipsis=True, pad=True) + right

    def _get_min_status_width(self) -> int:
        """The width to reserve for the status. Progress and a date range take priority over the tabs' names."""
        if not self._session.get_progress_job() and not self._build_date_range():
            return 0
        return min((len(text) + 1 for text, _ in self._list_status_variants()), default=0)

    def _build_tabs(self, is_short: bool) -> Content:
        """With `is_short`, only the selected tab has its name."""
        tabs = [Content.styled(" isid ", "bold $accent")]
        for name in list_main_screens(self._session):
            has_name = not is_short or name == self._breadcrumbs.main_screen_name
            tabs.append(self._build_tab(name, " ", f" {name.capitalize()} " if has_name else " "))
        return Content.assemble(*tabs)

    def _build_compact_tabs(self) -> Content:
        """All names with one space between tabs, which fits in 80 columns. The selected tab has both of its spaces."""
        tabs = [Content.styled(" isid", "bold $accent")]
        names = list_main_screens(self._session)
        prefix = " "
        for name in names:
            has_suffix = name == self._breadcrumbs.main_screen_name and name != names[-1]
            tabs.append(self._build_tab(name, prefix, f" {name.capitalize()}{' ' if has_suffix else ''}", "$accent"))
            prefix = "" if has_suffix else " "
        return Content.assemble(*tabs)

    def _build_tab(self, name: str, prefix: str, label: str, key_style: str = "$dim") -> Content:
        key = self._session.keymap.get_key_name(name) if self._shows_keys else " "
        if name == self._breadcrumbs.main_screen_name:
            return _build_action_link(prefix + key + label, _SELECTED_TAB_STYLE, name)
        return _build_action_link(prefix + key, key_style, name) + _build_action_link(label, "$dim", name)

    def _append_breadcrumbs(self, tabs: Content, available_width: int) -> Content:
        crumbs = [
            Content.styled(_BREADCRUMB_SEPARATOR + sanitize_line(title), "$dim") for title in self._breadcrumbs.titles
        ]
        if crumbs:
            crumbs[-1] = Content.styled(crumbs[-1].plain, "bold")
        while len(crumbs) > 1 and tabs.cell_length + sum(crumb.cell_length for crumb in crumbs) >= available_width:
            crumbs.pop(0)
        return Content.assemble(tabs, *crumbs)

    def _build_date_range(self) -> Content:
        since = self._session.settings.since or ""
        until = self._session.settings.until or ""
        if not since and not until:
            return Content()
        return _build_action_link(
            sanitize_line(f" {since} " if since == until else f" {since}..{until} "), "$secondary", "dates"
        )

    def _list_status_variants(self) -> list[tuple[str, str]]:
        """The (text, style) candidates for the status at the right, longest first."""
        session = self._session
        profile = self._session.profile
        if job := session.get_progress_job():
            percent = "…" if job.fraction is None else f" {job.fraction:.0%}"
            return [(format_progress(job), "$accent"), (sanitize_line(job.step) + percent, "$accent")]
        if self._breadcrumbs.titles or not session.is_open:
            return []
        posts = pluralize(profile.posts, "post")
        if profile.private:
            posts += f", {profile.private:,} private"
        name_and_posts = f"{sanitize_line(session.library.name)} · {posts}"
        variants = [name_and_posts, posts]
        if profile.first and profile.last and not self._build_date_range():
            variants.insert(0, f"{name_and_posts} · {profile.first[:7]} to {profile.last[:7]}")
        if session.timezone != DEFAULT_TIMEZONE:
            variants = [f"{variant} · {session.timezone}" for variant in variants] + variants
        return [(variant, "$dim") for variant in variants]


class KeyFooter(Footer):
    """Textual's footer, recomposed only when its keys change."""

    def __init__(self) -> None:
        super().__init__(show_command_palette=False, compact=True)
        self._hints: list[tuple[str | None, str]] = []

    def bindings_changed(self, screen: Screen[object]) -> None:
        if isinstance(screen.focused, Input):
            return  # The filter box covers it.
        visible = [active.binding for active in screen.active_bindings.values() if active.binding.show]
        hints = [(binding.key_display, binding.description) for binding in visible]
        if hints != self._hints:
            self._hints = hints
            super().bindings_changed(screen)


def select_footer_hints(
    active_bindings: Mapping[str, ActiveBinding],
    keymap: Keymap,
    hint_overrides: Mapping[str, str],
    featured: Sequence[str],
    width: int,
) -> dict[str, ActiveBinding]:
    """Marks as visible the bindings that fit in `width`, in order of rank.

    `hint_overrides` maps an action id to a text that replaces the action's default hint.
    """
    keys: dict[str, str] = {}
    for key, entry in active_bindings.items():
        if entry.binding.id in keymap.actions and not key.startswith("unbound"):
            keys.setdefault(entry.binding.id, key)
    hinted = [
        action for action in keymap.actions.values() if action.id in keys and hint_overrides.get(action.id, action.hint)
    ]

    def get_rank(action: Action) -> float:
        return _FEATURED_RANK if action.id in featured else action.rank

    visible = {}
    for action in sorted(hinted, key=get_rank):
        display = _format_keys(action, keymap)
        hint = hint_overrides.get(action.id, action.hint)
        if (required_width := len(f" {display} {hint} ")) <= width:
            width -= required_width
            entry = active_bindings[keys[action.id]]
            visible[action.id] = entry._replace(
                binding=replace(entry.binding, show=True, key_display=display, description=hint)
            )
    ordered = {keys[action.id]: visible[action.id] for action in hinted if action.id in visible}
    return ordered | {key: entry for key, entry in active_bindings.items() if key not in ordered}


def _format_keys(action: Action, keymap: Keymap) -> str:
    if not action.partner:
        return keymap.get_key_name(action.id)
    separator = "…" if action.id.startswith("rate") else "/"
    return f"{keymap.get_key_name(action.partner)}{separator}{keymap.get_key_name(action.id)}"
