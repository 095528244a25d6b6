"""Prompts for the scope and the output path of a full export."""

from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from isid_tui.tui.dialogs.prompt import PromptChoice, create_menu
from isid_tui.tui.state.session import Session
lazy from isid_tui.output.export.full.writing import export_all, find_source_format
lazy from isid_tui.tui.dialogs.export import FileExport

_FULL_EXPORT_FORMATS = frozendict(
    {
        ".html": "for a browser, buku, linkding or Karakeep",
        ".json": "for Pinboard",
        ".csv": "for a spreadsheet",
        ".md": "Markdown",
    }
)


def prompt_for_full_export(app: App[Any], session: Session, user: str | None) -> None:
    """`user` is the user under the cursor, or None."""
    # Ignore the date range: importing a file limited by it could delete all other links.
    collection = session.collection.using(since=None, until=None)
    choices = [PromptChoice("Everything", "all", "in a file that only you can read")]
    if collection.snapshot.has_private:
        choices.append(PromptChoice("Only what is public", "public", "without private links and tags"))
    if user and not session.profile.is_personal:
        choices.append(PromptChoice(f"Only the links of {user}", "user"))

    def write_export(is_public: bool, only_user: str | None, path: Path, overwrite: bool) -> str:
        return export_all(collection, path, is_public, only_user, overwrite)

    def prompt_for_file(scope: str) -> None:
        only_user = user if scope == "user" else None
        formats = dict(_FULL_EXPORT_FORMATS)
        if scope != "public" and (source := find_source_format(collection, only_user)):
            extension, name = source
            formats = {extension: f"your {name}, with only your changes"}
            formats |= {
                other_extension: detail
                for other_extension, detail in _FULL_EXPORT_FORMATS.items()
                if other_extension != extension
            }
        export = FileExport(app, session, partial(write_export, scope == "public", only_user))
        export.prompt_for_path("Write the collection to:", "bookmarks tidied", formats)

    if len(choices) == 1:
        prompt_for_file("all")
    else:
        create_menu(session, "Write:", choices).show(app, prompt_for_file)
