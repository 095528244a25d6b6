"""Dialogs that select a tag, a raw tag or a topic."""

from collections.abc import Callable

from isid_tui.api import Collection
from isid_tui.model.errors import IsidError
from isid_tui.text.escaping import pluralize
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.state.session import Session

_MAX_CHOICE_COUNT = 30


def parse_tag_name(text: str) -> str:
    if not text.strip():
        raise IsidError("Type a tag's name.")
    return text


def complete_tag_name(collection: Collection, prefix: str, limit: int) -> list[str]:
    """Returns up to `limit` completions of `prefix`. The opening quote makes the filter parser treat `prefix` as one
    term.
    """
    return [name for name, _ in collection.complete_filter('"' + prefix.replace('"', '""'), limit)]


def _list_other_tags(collection: Collection, tag: str, prefix: str, text: str) -> list[PromptChoice]:
    """Returns the completions of `prefix` except `tag`: a match of `text` first, then by descending post count."""
    names = [name for name in complete_tag_name(collection, prefix, _MAX_CHOICE_COUNT) if name != tag]
    return _build_tag_choices(collection, names, text)


def _build_tag_choices(collection: Collection, names: list[str], text: str) -> list[PromptChoice]:
    post_counts = {name: len(collection.cluster(name)) for name in names}
    names = sorted(names, key=lambda name: (name.casefold() != text.casefold(), -post_counts[name]))
    return [PromptChoice(name, name, pluralize(post_counts[name], "post")) for name in names]


class MoveDialog(Prompt[str]):
    """Prompts for the new parent of `tag`. An empty result means the top level."""

    def __init__(self, session: Session, collection: Collection, tag: str) -> None:
        def list_choices(text: str) -> list[PromptChoice]:
            return _list_other_tags(collection, tag, text, text) if text.strip() else []

        super().__init__(session, f"Move {tag} under:", str.strip, "empty for the top level", list_choices)


class MergeDialog(Prompt[str]):
    """Prompts for the tag that the result of `get_tags` is merged into. `subject` names those tags in the label.

    With `must_exist`, only a listed choice is accepted. Otherwise the result may be a new name.
    """

    def __init__(
        self,
        session: Session,
        collection: Collection,
        subject: str,
        get_tags: Callable[[], list[str]],
        must_exist: bool = False,
    ) -> None:
        def list_choices(text: str) -> list[PromptChoice]:
            match get_tags():
                case [tag]:
                    return _list_other_tags(collection, tag, text or tag[:3], text)
                case tags if not text.strip():
                    return _build_tag_choices(collection, tags[:_MAX_CHOICE_COUNT], text)
            return _list_other_tags(collection, "", text, text)

        parse = self._parse_listed_tag if must_exist else parse_tag_name
        super().__init__(session, f"Merge {subject} into:", parse, choices=list_choices)

    def _parse_listed_tag(self, text: str) -> str:
        if all(choice.text != text for choice in self._choices):
            raise IsidError("Choose an existing tag from the list.")
        return text


class SplitDialog(Prompt[str]):
    """Prompts for the raw tag to split from `tag`."""

    def __init__(self, session: Session, tag: str) -> None:
        collection = session.collection

        def list_choices(text: str) -> list[PromptChoice]:
            other_rows = (
                row for row in collection.spellings(tag).filter(text) if row["spelling"].casefold() != tag.casefold()
            )
            return [
                PromptChoice(row["spelling"], row["spelling"], pluralize(row["posts"], "post")) for row in other_rows
            ]

        super().__init__(session, f"Split from {tag}:", parse_tag_name, "one of its spellings", list_choices)


class TopicDialog(Prompt[tuple[str, ...]]):
    """Prompts for a topic's tags. An empty tuple means the entire library."""

    def __init__(self, session: Session, label: str) -> None:
        self._collection: Collection = session.collection
        # A tag may contain " + ", so the text of a listed choice is looked up and not parsed again.
        self._tags_by_choice: dict[str, tuple[str, ...]] = {}
        super().__init__(session, label, self._parse_topic, "a topic", self._list_topic_choices)

    def _list_topic_choices(self, text: str) -> list[PromptChoice]:
        choices = [] if text.strip() else [PromptChoice("The whole library", "")]
        for row in self._collection.topics().filter(text)[:_MAX_CHOICE_COUNT]:
            name = " + ".join(row["tags"])
            self._tags_by_choice[name] = tuple(row["tags"])
            choices.append(PromptChoice(name, name, pluralize(row["posts"], "post")))
        return choices

    def _parse_topic(self, text: str) -> tuple[str, ...]:
        return self._tags_by_choice.get(text) or tuple(tag.strip() for tag in text.split(" + ") if tag.strip())
