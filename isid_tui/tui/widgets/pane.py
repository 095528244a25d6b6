"""A frame around one view, or around several that share it as tabs."""

from textual.app import ComposeResult
from textual.content import Content
from textual.style import Style
from textual.widgets import ContentSwitcher

from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.table_view import TableView

# Cells taken by a corner, a border character and a space at each end of the title.
_TITLE_MARGINS = 6


class Pane(ContentSwitcher):
    """The tabs are drawn in the border, to save a line on a small terminal. Each view is mounted when first shown."""

    ALLOW_MAXIMIZE = True

    def __init__(self, *views: AnyView, caption: str = "", classes: str | None = None, shows_note: bool = True) -> None:
        for index, view in enumerate(views):
            view.id = f"view-{index}"
            view.update_pane_title = self.update_title
        super().__init__(initial=views[0].id, classes=classes)
        self.views = views
        self.view = views[0]
        self._caption = caption
        self._shows_note = shows_note
        self._is_active = False

    def compose(self) -> ComposeResult:
        yield self.view

    def set_active(self, is_active: bool) -> None:
        """The active pane is the one that keys apply to. It stays so while its filter is being typed."""
        self._is_active = is_active
        self.set_class(is_active, "-active")
        if isinstance(self.view, TableView):
            self.view.set_active(is_active)
        self.update_title()

    def set_caption(self, caption: str) -> None:
        self._caption = caption
        self.update_title()

    async def action_show_tab(self, index: int) -> None:
        self.view = self.views[index % len(self.views)]
        if not self.view.is_attached:
            await self.add_content(self.view)
        self.current = self.view.id
        self.view.update()
        self.set_active(True)
        self.screen.set_focus(self.view)

    async def step_tab(self, step: int) -> None:
        await self.action_show_tab(self.views.index(self.view) + step)

    def on_resize(self) -> None:
        self.update_title()

    def on_click(self) -> None:
        if self.view.can_focus:
            self.screen.set_focus(self.view)

    def update_title(self) -> None:
        if not self.outer_size.width:
            return
        available_width = self.outer_size.width - _TITLE_MARGINS
        title = self._build_tabs(available_width)
        gap = available_width - title.cell_length - len(self._caption) - 2
        if self._caption and gap > 0:
            title = Content.assemble(title, " ", "─" * gap, " ", (self._caption, "$dim"))
        table = self.view.table if isinstance(self.view, TableView) and self._shows_note else None
        note = (
            Content.styled(sanitize_line(table.note), "$dim") if table and table.note and self.view.can_focus else None
        )
        # Setting either repaints the whole pane.
        if title.markup != self.border_title:
            self.border_title = title
        if (note and note.markup) != self.border_subtitle:
            self.border_subtitle = note

    def _build_tabs(self, available_width: int) -> Content:
        index = self.views.index(self.view)
        tabs = [
            self._build_current_tab() if view is self.view else self._build_inactive_tab(view) for view in self.views
        ]
        title = Content("  ").join(tabs)
        if title.cell_length <= available_width or len(tabs) == 1:
            return title
        next_view = self.views[(index + 1) % len(tabs)]
        title = Content.assemble(tabs[index], "  ", self._build_inactive_tab(next_view, f"{next_view.title} ›"))
        return (
            title
            if title.cell_length <= available_width
            else Content.assemble(tabs[index], " ", self._build_inactive_tab(next_view, "›"))
        )

    def _build_current_tab(self) -> Content:
        view = self.view
        style = "bold $foreground" if view.can_focus else "$dim"
        parts = [(sanitize_line(view.title), "bold $accent" if self._is_active else style)]
        if isinstance(view, TableView):
            if view.table is not None and view.can_focus and view.has_header:
                parts.append((f" {len(view.table):,}", "$dim"))
            if view.table_state.filter:
                parts.append((f" /{sanitize_line(view.table_state.filter.strip())}", "$secondary"))
        if view.status:
            parts.append((f" {view.status}", "bold $secondary"))
        return Content.assemble(*parts)

    def _build_inactive_tab(self, view: AnyView, text: str = "") -> Content:
        click = Style.from_meta({"@click": f"show_tab({self.views.index(view)})"})
        return Content.styled(sanitize_line(text or view.title), "$dim").stylize(click)
