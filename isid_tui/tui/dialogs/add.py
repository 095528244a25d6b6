"""The dialog that selects a file or directory to add."""

import contextlib
import os
from pathlib import Path

from isid_tui.model.errors import IsidError
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.state.session import Session


class AddDialog(Prompt[Path]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Add:", _parse_existing_path, "a file, folder or archive", _list_path_choices)


def _parse_existing_path(text: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(text)))
    if not text or not os.path.exists(path):
        raise IsidError(f"There is no file or folder {text}.")
    return path


def _list_path_choices(text: str) -> list[PromptChoice]:
    """Lists the entries of the directory in `text` whose names contain the last path component of `text`."""
    directory, slash, partial_name = text.rpartition("/")
    directory += slash
    choices = [PromptChoice(directory, directory, "all of this folder")] if directory and not partial_name else []

    def is_match(name: str) -> bool:
        return partial_name.lower() in name.lower() and (not name.startswith(".") or partial_name.startswith("."))

    def get_sort_key(entry: os.DirEntry[str]) -> tuple[bool, bool, str]:
        return entry.name != partial_name, not entry.name.startswith(partial_name), entry.name.lower()

    with contextlib.suppress(OSError, ValueError), os.scandir(os.path.expanduser(directory or ".")) as entries:
        for entry in sorted((entry for entry in entries if is_match(entry.name)), key=get_sort_key):
            if entry.is_dir():
                choices.append(PromptChoice(f"{entry.name}/", f"{directory}{entry.name}/", is_final=False))
            elif entry.is_file():
                kilobytes = -(-entry.stat().st_size // 1000)
                choices.append(PromptChoice(entry.name, directory + entry.name, f"{kilobytes:,} kB"))
        if "..".startswith(partial_name):
            choices.append(PromptChoice("../", f"{directory}../", is_final=False))
    return choices
