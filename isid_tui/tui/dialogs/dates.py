"""The date range dialog."""

import re
from dataclasses import replace

from isid_tui.api.collection import Settings
from isid_tui.model.timezones import DEFAULT_TIMEZONE
from isid_tui.tui.dialogs.prompt import Prompt
from isid_tui.tui.state.session import Session

# Two or more dots, "to", a dash surrounded by whitespace, or whitespace between two dates.
_RANGE_SEPARATOR = re.compile(r"\.\.+|\bto\b|\s[-–]\s|(?<=\d)\s+(?=\d)")


class DatesDialog(Prompt[Settings]):
    def __init__(self, session: Session) -> None:
        def parse_range(text: str) -> Settings:
            endpoints = [endpoint.strip() or None for endpoint in _RANGE_SEPARATOR.split(text.strip())]
            settings = replace(session.settings, since=endpoints[0], until=endpoints[-1])
            settings.build_scope()  # Raises an error if the range is invalid.
            return settings

        explanation = "" if session.timezone == DEFAULT_TIMEZONE else f"Days begin in the time zone {session.timezone}."
        hint = "2024, 2024-03..2024-09, 2025.. or empty for all"
        super().__init__(session, "Dates:", parse_range, hint, explanation=explanation)
