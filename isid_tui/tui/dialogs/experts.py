"""The prompt for the topic whose experts are ranked."""

from isid_tui.api import Collection
from isid_tui.model.errors import IsidError
from isid_tui.tui.dialogs.prompt import CompletingPrompt, PromptChoice
from isid_tui.tui.dialogs.tags import complete_tag_name
from isid_tui.tui.dialogs.terms import TOPIC_SEPARATOR
from isid_tui.tui.state.session import Session

_MAX_CHOICE_COUNT = 8


def create_experts_prompt(
    session: Session, collection: Collection, initial_tags: tuple[str, ...]
) -> CompletingPrompt[tuple[str, ...]]:
    initial_text = TOPIC_SEPARATOR.join(initial_tags)

    def parse_topic(text: str) -> tuple[str, ...]:
        if initial_tags and text == initial_text:
            return initial_tags  # A tag may contain the separator.
        if tags := tuple(filter(None, map(str.strip, text.split(TOPIC_SEPARATOR)))):
            return tags
        raise IsidError("Type a tag, or a topic such as: web + design")

    def complete_last_tag(text: str) -> list[PromptChoice]:
        head, separator, prefix = text.rpartition(TOPIC_SEPARATOR)
        names = complete_tag_name(collection, prefix.strip(), _MAX_CHOICE_COUNT)
        return [PromptChoice(name, head + separator + name) for name in names]

    return CompletingPrompt(
        session, "Experts on:", parse_topic, "a tag, or a + b; Tab completes", complete_last_tag, text=initial_text
    )
