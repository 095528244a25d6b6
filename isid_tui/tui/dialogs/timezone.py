"""The time zone dialog."""

from isid_tui.model.timezones import DEFAULT_TIMEZONE, list_timezone_names, normalize_timezone
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.state.session import Session


class TimezoneDialog(Prompt[str]):
    def __init__(self, session: Session) -> None:
        current_name = session.timezone

        def list_choices(text: str) -> list[PromptChoice]:
            key = text.strip().lower().replace(" ", "_")
            # Etc/GMT+5 is five hours behind UTC, so it must not complete the offset +5.
            city_names = [name for name in list_timezone_names() if "/" in name and not name.startswith("Etc/")]
            names = dict.fromkeys([current_name, DEFAULT_TIMEZONE, *city_names])
            matches = [name for name in names if key in name.lower()]
            matches.sort(key=lambda name: name.lower() != key)
            return [PromptChoice(name, name, "current" if name == current_name else "") for name in matches]

        super().__init__(session, "Time zone:", normalize_timezone, "a city, or an offset such as +05:30", list_choices)
