"""Prompts for the terms of a plot, and for the filters of a comparison."""

import re
from collections.abc import Sequence

from isid_tui.api import Collection
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Subjects
from isid_tui.tui.dialogs.prompt import CompletingPrompt, PromptChoice
from isid_tui.tui.state.session import Session
lazy from isid_tui.tui.dialogs.tags import complete_tag_name

# A plot labels each series with one digit.
MAX_TERM_COUNT = 9
TOPIC_SEPARATOR = " + "
_MAX_CHOICE_COUNT = 8
# A quoted name, in which "" is a quote and the closing quote is optional, or else a name without separators.
_NAME_PATTERN = re.compile(r'"(?P<quoted>(?:[^"]|"")*)"?|[^\s,"]+')
_PLAIN_NAME_PATTERN = re.compile(r"\w[\w.+#/-]*")


def quote_name(name: str) -> str:
    """Quotes `name` unless both `parse_terms` and the filter language read it literally."""
    return name if _PLAIN_NAME_PATTERN.fullmatch(name) else '"' + name.replace('"', '""') + '"'


def format_terms(terms: Sequence[str]) -> str:
    """The inverse of `parse_terms`."""
    return " ".join(TOPIC_SEPARATOR.join(map(quote_name, term.split(TOPIC_SEPARATOR))) for term in terms)


def parse_terms(text: str) -> tuple[str, ...]:
    """Splits `text` at unquoted spaces and commas. Names with + between them are one term."""
    terms: list[str] = []
    follows_plus = False
    for match in _NAME_PATTERN.finditer(text):
        name = _get_name(match).strip()
        if follows_plus and name:
            terms[-1] += TOPIC_SEPARATOR + name
        elif name and match[0] != "+":
            terms.append(name)
        follows_plus = match[0] == "+" and bool(terms)
    if not terms:
        raise IsidError('Type tags, topics or words, such as: python "classic rock" web + design')
    return tuple(terms)


def _validate_term_count(terms: Sequence[str]) -> tuple[str, ...]:
    """Returns `terms` without duplicates. Raises IsidError if more than `MAX_TERM_COUNT` remain."""
    distinct_terms = tuple(dict.fromkeys(terms))
    if len(distinct_terms) > MAX_TERM_COUNT:
        raise IsidError(f"A plot takes at most {MAX_TERM_COUNT} terms, not {len(distinct_terms)}. Remove some.")
    return distinct_terms


def _get_name(match: re.Match[str]) -> str:
    return match[0] if match["quoted"] is None else match["quoted"].replace('""', '"')


def _complete_terms(collection: Collection, text: str) -> list[PromptChoice]:
    """Completes the last name in `text`: to tags, or to words if no tag matches."""
    matches = list(_NAME_PATTERN.finditer(text))
    if not matches or matches[-1].end() < len(text) or not (prefix := _get_name(matches[-1])):
        return []
    head = text[: matches[-1].start()]
    # The index of words may have to be built first, which a prefix of a tag should not wait for.
    for subjects, kind in (Subjects.TAGS, "tag"), (Subjects.WORDS, "word"):
        if names := complete_tag_name(collection.using(subjects=subjects), prefix, _MAX_CHOICE_COUNT):
            names.sort(key=lambda name: name.casefold() != prefix.casefold())
            return [PromptChoice(name, f"{head}{quote_name(name)} ", kind) for name in names]
    return []


def create_terms_prompt(
    session: Session, label: str, terms: Sequence[str] = (), other_terms: Sequence[str] = ()
) -> CompletingPrompt[tuple[str, ...]]:
    """The input starts with `terms`. The result is `other_terms` followed by those in the input."""
    collection = session.collection
    return CompletingPrompt(
        session,
        label,
        lambda text: _validate_term_count([*other_terms, *parse_terms(text)]),
        choices=lambda text: _complete_terms(collection, text),
        explanation='Tags, words, "two words" or a + topic, with spaces between. Tab completes.',
        text=format_terms(terms),
    )


def _parse_filter_text(text: str) -> str:
    if not text.strip():
        raise IsidError("Type a filter, such as a tag, 2019, user:NAME or site:HOST.")
    return text.strip()


def create_filter_prompt(session: Session, label: str, text: str, other_filter: str = "") -> CompletingPrompt[str]:
    """While the input is empty, it offers values of the field that `other_filter` starts with, such as `user:`."""
    collection = session.collection
    field = next((field for field in ("user:", "site:", "date:") if other_filter.startswith(field)), "")

    def list_choices(text: str) -> list[PromptChoice]:
        completions = collection.complete_filter(text or field, _MAX_CHOICE_COUNT)
        # A completion always quotes its name, which would clutter the titles of the panes.
        return [PromptChoice(name, text.replace(f'"{name}"', quote_name(name))) for name, text in completions]

    explanation = "A tag, a period such as 2019, user:NAME, site:HOST or any filter."
    return CompletingPrompt(
        session, label, _parse_filter_text, choices=list_choices, explanation=explanation, text=text
    )
