"""Dialogs that select tags to add to links or to remove from them."""

from collections.abc import Callable, Sequence
from functools import cache

from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Subjects
from isid_tui.text.escaping import pluralize
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.state.session import Session
lazy from isid_tui.tui.dialogs.tags import complete_tag_name

_MAX_CHOICE_COUNT = 12


def _parse_tag_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if not names:
        raise IsidError("Type a tag's name, or several with commas between them.")
    return names


def _split_last_name(text: str) -> tuple[str, str]:
    """Splits `text` into the completed names, with a trailing separator, and the partial last name."""
    completed_text, comma, last = text.rpartition(",")
    return f"{completed_text}, " if comma else "", last.strip()


class _TagsDialog(Prompt[list[str]]):
    """`get_completions` returns the choices for the partial last name."""

    def __init__(self, session: Session, label: str, get_completions: Callable[[str], Sequence[PromptChoice]]) -> None:
        # A tag may contain a comma, so the text of a selected choice is looked up and not parsed again.
        self._names_by_choice: dict[str, list[str]] = {}

        def list_choices(text: str) -> list[PromptChoice]:
            prefix, last = _split_last_name(text)
            if prefix and not last:
                return []
            previous_names = _parse_tag_names(prefix) if prefix.strip(", ") else []
            completions = get_completions(last)
            self._names_by_choice |= {prefix + choice.text: [*previous_names, choice.text] for choice in completions}
            return [PromptChoice(choice.label, prefix + choice.text, choice.detail) for choice in completions]

        def parse_names(text: str) -> list[str]:
            return self._names_by_choice.get(text) or _parse_tag_names(text)

        super().__init__(session, label, parse_names, "commas for several", list_choices)


class AddTagsDialog(_TagsDialog):
    """The input text is always the first choice, so that Enter never adds a different tag."""

    def __init__(self, session: Session, links_label: str, suggested: Sequence[str] = ()) -> None:
        collection = session.collection.using(subjects=Subjects.TAGS)

        def make_choice(name: str) -> PromptChoice:
            post_count = len(collection.cluster(name))
            return PromptChoice(name, name, pluralize(post_count, "post") if post_count else "a new tag")

        def get_completions(text: str) -> list[PromptChoice]:
            if not text:
                return [PromptChoice(name, name, "suggested") for name in suggested]
            names = complete_tag_name(collection, text, _MAX_CHOICE_COUNT)
            return list(map(make_choice, [text, *(name for name in names if name.casefold() != text.casefold())]))

        super().__init__(session, f"Add to {links_label}:", get_completions)


class RemoveTagsDialog(_TagsDialog):
    def __init__(self, session: Session, links_label: str, get_raw_urls: Callable[[], list[str]]) -> None:
        curate = session.collection.curate
        get_link_tags = cache(lambda: curate.tags_on(get_raw_urls()))

        def get_completions(text: str) -> list[PromptChoice]:
            rows = list(get_link_tags().filter(text)[:_MAX_CHOICE_COUNT])
            rows.sort(key=lambda row: row["tag"].casefold() != text.casefold())
            return [PromptChoice(row["tag"], row["tag"], pluralize(row["posts"], "post")) for row in rows]

        super().__init__(session, f"Remove from {links_label}:", get_completions)
