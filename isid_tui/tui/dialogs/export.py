"""Prompts for an output path and runs the export in the background."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from isid_tui.model.errors import IsidError
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.notifications import notify_error, notify_user
from isid_tui.tui.state.session import Session
lazy from isid_tui.tui.dialogs.confirm import request_confirmation

_DATA_FORMATS = frozendict({".csv": "for a spreadsheet", ".md": "Markdown", ".json": "JSON"})
PAGE_FORMATS = frozendict({".html": "a web page"})
TABLE_FORMATS = _DATA_FORMATS | PAGE_FORMATS
LINK_FORMATS = frozendict({".html": "bookmarks for a browser", **_DATA_FORMATS, ".page.html": "a web page"})
DIGEST_FORMATS = frozendict({".md": "Markdown", ".html": "a web page"})
_OTHER_EXTENSIONS = (".jsonl", ".htm", ".html", ".markdown")


@dataclass(frozen=True)
class FileExport:
    """`write(path, overwrite)` writes the file and returns a message for the user."""

    app: App[Any]
    session: Session
    write: Callable[[Path, bool], str]

    def prompt_for_path(self, label: str, default_name: str, formats: Mapping[str, str]) -> None:
        """`default_name` is the file's stem unless the user types one. `formats` maps extensions to descriptions."""
        choices = partial(_list_file_name_choices, default_name, formats)
        dialog = Prompt(self.session, label, _parse_output_path, "choose a format, or type a name", choices)
        dialog.show(self.app, self._start)

    def prompt_with_alternatives(
        self, label: str, default_name: str, formats: Mapping[str, str], alternatives: Mapping[str, Callable[[], None]]
    ) -> None:
        """Like `prompt_for_path`, but also offers `alternatives`, which map labels to callbacks."""

        def list_choices(text: str) -> list[PromptChoice]:
            if text in alternatives:
                return [PromptChoice(text, text)]
            other_choices = [] if text else [PromptChoice(name, name) for name in alternatives]
            return [*_list_file_name_choices(default_name, formats, text), *other_choices]

        def handle_choice(text: str) -> None:
            if text in alternatives:
                alternatives[text]()
            else:
                self._start(_parse_output_path(text))

        dialog = Prompt(self.session, label, str, "choose one, or type a name", list_choices)
        dialog.show(self.app, handle_choice)

    def _start(self, path: Path, overwrite: bool = False) -> None:
        if not overwrite and os.path.lexists(path):
            request_confirmation(
                self.app, self.session, f"{path} exists. Replace it?", partial(self._start, path, True)
            )
            return
        job = self.session.start_job(partial(self.write, path, overwrite))
        self.session.exports[job] = path

        async def report_result() -> None:
            await job.wait_until_done()
            del self.session.exports[job]
            try:
                notify_user(self.app, job.future.result())
            except (IsidError, OSError) as failure:
                notify_error(self.app, failure)

        self.app.run_worker(report_result())


def _parse_output_path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def _list_file_name_choices(default_name: str, formats: Mapping[str, str], text: str) -> list[PromptChoice]:
    """Returns `text` with each extension in `formats`, or only `text` if it already has a known extension."""
    extension = Path(text).suffix.lower()
    if extension in formats or extension in _OTHER_EXTENSIONS:
        matches = [extension for extension in formats if text.lower().endswith(extension)]
        return [PromptChoice(text, text, formats[max(matches, key=len)] if matches else "")]
    if not text or text.endswith("/"):
        stem = text + re.sub(r"\W+", "-", default_name.lower()).strip("-")[:60]
    else:
        stem = re.sub(r"(\.page)?\.\w{0,4}$", "", text)
    return [PromptChoice(stem + extension, stem + extension, detail) for extension, detail in formats.items()]
