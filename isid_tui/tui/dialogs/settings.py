"""Prompts that change a setting of the session, the library or the terminal's appearance."""

from dataclasses import replace
from typing import Any

from textual.app import App

from isid_tui.model.settings import Stemming, Subjects
from isid_tui.tui import themes
from isid_tui.tui.dialogs.dates import DatesDialog
from isid_tui.tui.dialogs.prompt import PromptChoice, create_menu
from isid_tui.tui.dialogs.timezone import TimezoneDialog
from isid_tui.tui.messages import ApplySettings, ChangeLibrary
from isid_tui.tui.state import preferences
from isid_tui.tui.state.session import Session

_STEMMING_CHOICES = [
    PromptChoice("none", Stemming.NONE, "case and spacing only"),
    PromptChoice("plurals", Stemming.PLURALS, "separators and plurals make no new tag"),
    PromptChoice("porter", Stemming.PORTER, "the paper's: stop words and Porter stems"),
]
_TERM_SOURCE_CHOICES = [
    PromptChoice("tags", Subjects.TAGS, "as people gave them"),
    PromptChoice("words", Subjects.WORDS, "of titles and notes"),
    PromptChoice("both", Subjects.BOTH),
]


def prompt_for_dates(app: App[Any], session: Session) -> None:
    DatesDialog(session).show(app, lambda settings: app.post_message(ApplySettings(settings)))


def prompt_for_timezone(app: App[Any], session: Session) -> None:
    library = session.library

    def store_timezone(name: str) -> None:
        app.post_message(ChangeLibrary(lambda: library.set_timezone(name) or f"The time zone is already {name}."))

    TimezoneDialog(session).show(app, store_timezone)


def prompt_for_stemming(app: App[Any], session: Session) -> None:
    def apply_stemming(stemming: str) -> None:
        app.post_message(ApplySettings(replace(session.settings, stemming=Stemming(stemming))))

    create_menu(session, "Stemming:", _STEMMING_CHOICES).show(app, apply_stemming)


def prompt_for_term_source(app: App[Any], session: Session) -> None:
    def apply_term_source(subjects: str) -> None:
        app.post_message(ApplySettings(replace(session.settings, subjects=Subjects(subjects))))

    create_menu(session, "Make topics of:", _TERM_SOURCE_CHOICES).show(app, apply_term_source)


def prompt_for_theme(app: App[Any], session: Session) -> None:
    def apply_theme(name: str) -> None:
        preferences.save_preferences("theme", {"theme": name})
        app.theme = name

    choices = [PromptChoice(theme.name, theme.name) for theme in themes.THEMES]
    create_menu(session, "Theme:", choices).show(app, apply_theme)
