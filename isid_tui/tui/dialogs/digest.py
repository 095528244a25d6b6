"""Writes a digest from the explorer, optionally after its sections are dropped, renamed and reordered."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Count
from isid_tui.output.report.digest import build_digest, write_digest
from isid_tui.output.report.digest_building import WHOLE_HISTORY
from isid_tui.output.report.digest_model import Digest, DigestSection
from isid_tui.output.terminal.formatting import format_link_attribution, format_period_name
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.dialogs.prompt import Prompt
from isid_tui.tui.state.queries import Failure, QueryRunner
from isid_tui.tui.state.session import Session
lazy from isid_tui.tui.dialogs.export import DIGEST_FORMATS, FileExport

_PATH_LABEL = "Write the digest to:"
_KEY_HINTS = frozendict({"space": "drop or restore", "n": "rename", "J K": "move", "enter": "write", "esc": "close"})


def prompt_for_digest(
    app: App[Any], session: Session, period: str | None, epsilon: float, count: Count | str | None
) -> None:
    """Asks for the path of the digest of `period`, and offers to edit it, its year's or the whole history's first."""
    build = partial(build_digest, session.collection, epsilon=epsilon, count=count)

    def write(path: Path, overwrite: bool) -> str:
        return write_digest(build(period), path, overwrite)

    def open_editor(edited_period: str) -> None:
        app.push_screen(DigestEditor(session, partial(build, edited_period), f"digest {edited_period}"))

    names = {period or "": format_period_name(period) if period else "the latest month"}
    if year := (period or session.profile.last or "")[:4]:
        names[year] = year
    names[WHOLE_HISTORY] = "the date range" if session.settings.since or session.settings.until else "the whole history"
    editors = {f"Edit the digest of {name}…": partial(open_editor, label) for label, name in names.items()}
    export = FileExport(app, session, write)
    export.prompt_with_alternatives(_PATH_LABEL, f"digest {period or ''}", DIGEST_FORMATS, editors)


@dataclass
class _EditedSection:
    section: DigestSection
    is_dropped: bool = False


class DigestEditor(ModalScreen[None]):
    """Lists the sections of the digest that `build` returns, with a preview. `file_stem` is the default file name."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,ctrl+c", "dismiss", show=False),
        Binding("j", "move_cursor(1)", show=False),
        Binding("k", "move_cursor(-1)", show=False),
        Binding("J,shift+down", "move_section(1)", show=False),
        Binding("K,shift+up", "move_section(-1)", show=False),
        Binding("space,X,delete", "toggle_dropped", show=False),
        Binding("n", "rename", show=False),
        Binding("enter,x", "write", show=False, priority=True),
    ]
    AUTO_FOCUS = "OptionList"

    def __init__(self, session: Session, build: Callable[[], Digest], file_stem: str) -> None:
        super().__init__()
        self._session = session
        self._build = build
        self._file_stem = file_stem
        self._digest: Digest | None = None
        self._entries: list[_EditedSection] = []
        self._runner: QueryRunner[Digest] = QueryRunner(self, session, self._show_digest, self._show_error)
        self._heading = Static("Building the digest…", classes="heading")
        self._section_list = OptionList(markup=False)
        self._preview = Static()

    def compose(self) -> ComposeResult:
        yield self._heading
        with Horizontal():
            yield self._section_list
            yield VerticalScroll(self._preview, classes="preview")
        hints = (Content.assemble((key, "$accent"), (f" {label}", "$dim")) for key, label in _KEY_HINTS.items())
        yield Static(Content("  ").join(hints), classes="keys")

    def is_ready_for(self, key: str) -> bool:
        """Type-ahead keys wait until the digest is built."""
        return not self._runner.is_busy or key in ("escape", "ctrl+c")

    def on_mount(self) -> None:
        self._runner.submit(self._build)

    def on_option_list_option_highlighted(self) -> None:
        self._update_preview()

    def action_move_cursor(self, offset: int) -> None:
        if (index := self._section_list.highlighted) is not None:
            self._section_list.highlighted = index + offset

    def action_move_section(self, offset: int) -> None:
        index = self._section_list.highlighted
        if index is not None and 0 <= index + offset < len(self._entries):
            self._entries.insert(index + offset, self._entries.pop(index))
            self._update_list(index + offset)

    def action_toggle_dropped(self) -> None:
        if (index := self._section_list.highlighted) is not None:
            self._entries[index].is_dropped ^= True
            self._update_list(index)

    def action_rename(self) -> None:
        if (index := self._section_list.highlighted) is None:
            return
        entry = self._entries[index]

        def rename(name: str) -> None:
            entry.section = replace(entry.section, name=name)
            self._update_list(index)

        Prompt(self._session, f"Rename {entry.section.name} to:", _parse_heading).show(self.app, rename)

    def action_write(self) -> None:
        if self._digest:
            content = replace(self._digest, sections=[entry.section for entry in self._entries if not entry.is_dropped])
            export = FileExport(self.app, self._session, partial(write_digest, content))
            export.prompt_for_path(_PATH_LABEL, self._file_stem, DIGEST_FORMATS)

    def _show_digest(self, content: Digest) -> None:
        self._digest = content
        self._entries = list(map(_EditedSection, content.sections))
        self._heading.update(Content(sanitize_line(f"{content.title} · {content.introduction}")))
        self._update_list(0)

    def _show_error(self, error: Failure) -> None:
        self._heading.update("No digest")
        self._preview.update(Content(sanitize_line(str(error))))

    def _update_list(self, highlighted_index: int) -> None:
        section_list = self._section_list
        section_list.set_options(map(_format_entry, self._entries))
        section_list.highlighted = highlighted_index if self._entries else None
        retained_count = sum(not entry.is_dropped for entry in self._entries)
        section_list.border_title = f"{retained_count} of {len(self._entries)} sections"
        self._update_preview()

    def _update_preview(self) -> None:
        if (index := self._section_list.highlighted) is not None:
            self._preview.update(_format_preview(self._entries[index].section))


def _parse_heading(text: str) -> str:
    if not text.strip():
        raise IsidError("Type the section's new heading.")
    return text.strip()


def _format_entry(entry: _EditedSection) -> Content:
    name = sanitize_line(entry.section.name)
    return Content.assemble("[ ] ", (name, "strike dim")) if entry.is_dropped else Content(f"[x] {name}")


def _format_preview(section: DigestSection) -> Content:
    lines = [Content.styled(sanitize_line(section.name), "bold"), Content(sanitize_line(section.sentence)), Content()]
    lines += [Content(f"• {sanitize_line(line)}") for line in section.lines]
    for link in section.links:
        lines.append(Content(f"• {sanitize_line(link['title'] or link['url'])}"))
        lines.append(Content.styled(f"  {sanitize_line(format_link_attribution(link))}", "$dim"))
    return Content("\n").join(lines)
