"""Notifications. Each stays visible until the next key press, and its text is never parsed as markup."""

from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from isid_tui.model.errors import format_error
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.state.queries import Failure

_TIMEOUT_SECONDS = 600


def notify_user(app: App[Any], text: str, severity: SeverityLevel = "information", has_margins: bool = True) -> None:
    """Without `has_margins`, the terminal's selection of a wrapped URL contains no spaces."""
    app.clear_notifications()
    for rack in app.screen.query_children("ToastRack") if app.screen_stack else ():
        rack.set_class(not has_margins, "-no-margins")
    lines = "\n".join(map(sanitize_line, text.split("\n")))
    app.notify(lines, severity=severity, timeout=_TIMEOUT_SECONDS, markup=False)


def notify_error(app: App[Any], error: Failure) -> None:
    notify_user(app, format_error(error), "warning")
