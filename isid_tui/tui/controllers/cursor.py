"""What commands act on: the cursor row of the active pane, with the screen's subject as the fallback."""

from collections.abc import Callable

from textual.screen import Screen

from isid_tui.api import Collection, Row
from isid_tui.model.keys import TagKey, TopicKey, UrlKey, UserKey
from isid_tui.model.settings import Subjects
from isid_tui.tui.controllers.panes import PaneNavigator
from isid_tui.tui.messages import SubjectKey
from isid_tui.tui.state.queries import get_collection_for, get_term_source
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_list import LinkList, LinkSelection


def get_subject_tags(subject: SubjectKey | None) -> tuple[str, ...]:
    match subject:
        case TagKey(name):
            return (name,)
        case TopicKey(tags):
            return tags
    return ()


class CursorContext:
    """The context that a screen passes to its command controllers.

    Attributes:
        subject: What the screen as a whole shows, if it is a detail screen.
        get_scope_tags: Returns the tags of the topic that scopes a URL, user or site opened from the screen.
    """

    def __init__(self, screen: Screen[None], session: Session, panes: PaneNavigator) -> None:
        self.screen = screen
        self.session = session
        self.panes = panes
        self.subject: SubjectKey | None = None
        self.get_scope_tags: Callable[[], tuple[str, ...]] = lambda: get_subject_tags(self.subject)

    @property
    def collection(self) -> Collection:
        return get_collection_for(self.screen, self.session)

    @property
    def term_source(self) -> Subjects | None:
        return get_term_source(self.screen)

    @property
    def row(self) -> Row | None:
        table = self.panes.active_table
        return table.row if table else None

    @property
    def row_subject(self) -> SubjectKey | None:
        table = self.panes.active_table
        return table.row_subject if table else None

    @property
    def tags(self) -> tuple[str, ...]:
        return get_subject_tags(self.row_subject) or get_subject_tags(self.subject)

    @property
    def word(self) -> str | None:
        """The word of a row of trending or growing words."""
        return self.row.get("word") if self.row else None

    @property
    def url(self) -> str | None:
        return next((subject.url for subject in (self.row_subject, self.subject) if isinstance(subject, UrlKey)), None)

    @property
    def user(self) -> str | None:
        return next(
            (subject.name for subject in (self.row_subject, self.subject) if isinstance(subject, UserKey)), None
        )

    @property
    def selected_links(self) -> LinkSelection | None:
        """The marked links, otherwise the link under the cursor."""
        view = self.panes.active_view
        if isinstance(view, LinkList) and view.marked_links:
            return view.marked_links
        if url := self.url:
            return LinkSelection("this link", lambda: [url])
        return None

    @property
    def links(self) -> LinkSelection | None:
        """The selected links, otherwise all links of the current tag or topic."""
        if links := self.selected_links:
            return links
        if not (tags := self.tags):
            return None
        collection = self.collection
        name = f"every link of {' + '.join(tags)}"
        return LinkSelection(name, lambda: collection.urls(*tags).column("url"), is_multiple=True)

    def has_row(self) -> bool:
        return self.row is not None
