"""The sequence of prompts that adds a remote."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from textual.app import App

from isid_tui.api.sync import remotes
from isid_tui.model.errors import IsidError, format_error
from isid_tui.model.remotes import RemoteKind
from isid_tui.tui.dialogs.confirm import request_confirmation
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice, create_menu
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.state.session import Session

_TOKEN_LOCATIONS = frozendict(
    {
        RemoteKind.LINKDING: "linkding has the API token under Settings, Integrations.",
        RemoteKind.KARAKEEP: "Karakeep creates a token under User Settings, API Keys.",
        RemoteKind.SHAARLI: "Shaarli has the API secret under Tools, Configure your Shaarli.",
    }
)
_HTTP_QUESTION = "With plain http, anyone on the network can read the token and your links. Use it anyway?"


@dataclass
class RemoteDraft:
    """The answers so far, except the token. They prefill the prompts after a failure."""

    kind: RemoteKind = RemoteKind.LINKDING
    url: str = ""
    name: str = ""


class TokenPrompt(Prompt[str]):
    def __init__(self, session: Session, kind: RemoteKind) -> None:
        explanation = f"{_TOKEN_LOCATIONS[kind]} It is stored in a file that only you can read."
        super().__init__(session, "Token:", _parse_token, "hidden", explanation=explanation)
        self._input.password = True


class RemoteSetup:
    """`on_added` receives the remote's name, after the server has accepted the token."""

    def __init__(self, app: App[Any], session: Session, draft: RemoteDraft, on_added: Callable[[str], object]) -> None:
        self._app = app
        self._session = session
        self._draft = draft
        self._on_added = on_added
        self._allows_http = False

    def prompt_for_kind(self) -> None:
        kinds = sorted(RemoteKind, key=lambda kind: kind is not self._draft.kind)
        choices = [PromptChoice(kind.value, kind.value) for kind in kinds]
        explanation = "Add a remote: your account on a bookmark server. Which software does it run?"
        create_menu(self._session, "Kind:", choices, explanation).show(self._app, self._prompt_for_url)

    def _prompt_for_url(self, kind: str) -> None:
        self._draft.kind = RemoteKind(kind)
        explanation = f"The address of {kind}'s start page, as in https://links.example.org"
        prompt = Prompt(self._session, "URL:", _parse_url, explanation=explanation, text=self._draft.url)
        prompt.show(self._app, self._request_consent)

    def _request_consent(self, url: str) -> None:
        self._draft.url = url
        self._allows_http = remotes.requires_http_consent(url)
        if self._allows_http:
            request_confirmation(self._app, self._session, _HTTP_QUESTION, self._prompt_for_name)
        else:
            self._prompt_for_name()

    def _prompt_for_name(self) -> None:
        explanation = "A short name for this remote."
        names = remotes.list_remotes().column("name")
        if names:
            explanation += f" An existing one ({', '.join(names)}) is replaced."
        default_name = self._draft.name or ("" if self._draft.kind in names else self._draft.kind.value)
        prompt = Prompt(self._session, "Name:", self._parse_name, explanation=explanation, text=default_name)
        prompt.show(self._app, self._prompt_for_token)

    def _parse_name(self, text: str) -> str:
        remotes.check_remote_settings(text.strip(), self._draft.url, allow_http=self._allows_http)
        return text.strip()

    def _prompt_for_token(self, name: str) -> None:
        self._draft.name = name
        TokenPrompt(self._session, self._draft.kind).show(self._app, self._start_adding)

    def _start_adding(self, token: str) -> None:
        draft = replace(self._draft)
        job = self._session.start_job(
            lambda: remotes.add_remote(draft.name, draft.url, draft.kind, token, allow_http=self._allows_http)
        )
        self._app.run_worker(self._finish_adding(job, draft.name))

    async def _finish_adding(self, job: Job[str], name: str) -> None:
        try:
            message = await job.wait_for_result()
        except (IsidError, OSError) as failure:
            advice = "The remote was not added. The next attempt starts with these answers."
            notify_user(self._app, f"{format_error(failure)}\n{advice}", "warning")
            return
        self._draft.url = self._draft.name = ""
        notify_user(self._app, message)
        self._on_added(name)


def _parse_url(text: str) -> str:
    remotes.requires_http_consent(text)  # Raises for an invalid URL.
    return text.strip()


def _parse_token(text: str) -> str:
    if not text.strip():
        raise IsidError("Paste or type the token.")
    return text
