"""Messages that screens post to the app."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.message import Message
from textual.screen import Screen

from isid_tui.api import Collection
from isid_tui.api.collection import Settings
from isid_tui.model.keys import CommunityKey, SiteKey, StoryKey, TagKey, TopicKey, UrlKey, UserKey
from isid_tui.model.settings import Subjects

type SubjectKey = TagKey | TopicKey | UrlKey | UserKey | SiteKey | StoryKey | CommunityKey


@dataclass
class OpenDetails(Message):
    """Open the detail screen of `subject`. For a URL, user or site, `within` is the tags of the topic it was opened
    from.
    """

    subject: SubjectKey
    within: tuple[str, ...] = ()
    title: str = ""
    term_source: Subjects | None = None


@dataclass
class ShowLinks(Message):
    """Switch to the Links screen and apply `filter`."""

    filter: str


@dataclass
class OpenScreen(Message):
    """Push `screen` on top of the current screen."""

    screen: Screen[None]


@dataclass
class ShowInFull(Message):
    text: str


class GoBack(Message):
    """Return to the previous screen."""


@dataclass
class SaveDecision(Message):
    """Save a decision. `verb` is the first word of the confirmation, and `inverse_action` is the id of the action that
    reverts it.
    """

    decide: Callable[[Collection], str]
    verb: str = "Saved"
    inverse_action: str = "undo"


@dataclass
class ApplySettings(Message):
    settings: Settings


@dataclass
class ChangeLibrary(Message):
    """Run `work`, which modifies the library, in the background, and show its return value as a notification."""

    work: Callable[[], str]


class RefreshCollection(Message):
    """Pick up the changes of other processes now, and not at the next poll."""


class AwaitPush(Message):
    """Report the outcome of the session's `push_run` when it ends, on whichever screen is then shown."""


class OpenSample(Message):
    """Open the synthetic sample from the welcome screen."""
