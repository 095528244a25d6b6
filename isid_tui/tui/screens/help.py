"""The help screen: a glossary, and every action with its current key bindings."""

from collections.abc import Collection, Iterable

from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Static

from isid_tui.tui.input.actions import SECTIONS
from isid_tui.tui.screens.text import ScrollingScreen
from isid_tui.tui.state.session import Session

_COLUMN_WIDTH = 62
# The frame, its padding and the scroll bar.
_MARGIN_WIDTH = 5
_GLOSSARY = frozendict(
    {
        "Topic": "Tags often used together on one post. Its users and URLs are those of the posts with all its tags.",
        "Support": "The fewest posts that a topic may have. Lower it for more and finer topics.",
        "Lift": "How many times more often a topic's tags meet than chance predicts. A single tag has none.",
        "ε": "A count that every tag is given in advance. A small ε favours tags that come from nowhere, "
        "and a large one popular tags that grow.",
        "Score": "How surprising a count is, given the period before. Gaussian and binomial weigh it against chance, "
        "interestingness against the tag's past, and popularity-change by rank. Surprise goes by all the past.",
        "●": "A real trend: one that is beyond chance. All other rows are faint.",
        "Usual": "The count that all the past predicts. Compare it with Tested.",
        "Tested": "This period's count in the test for noise. In a community, each person counts once, new or not.",
        "Noise": "The share of false alarms among findings this strong, given how many were tried. Up to 10% is real.",
        "σ": "How many standard deviations a count is from the one that the period before predicts.",
        "Per year": "The yearly change in an item's share of posts. Start and End are its first and last year's share.",
        "Eff.": "The effective number of users who save a tag, each measured against their own number of posts.",
        "Story": "Words and tags that rose on the same posts: an event (◆) of days or weeks, or a phase (━) of months.",
        "░": "A stretch with no data at all, which is not a count of zero.",
        "Filter": 'Words match the start of a word in a tag; #tag or #"two words" is exactly that tag. -tag leaves a '
        "tag out, and a OR b takes either. user:NAME, site:HOST and date:2019..2020-06 keep what their posts have. "
        "In Links, words match titles, notes, tags and URLs.",
        "is:": "In a filter: is:untagged, is:unread, is:new, is:dead, is:private, is:twice or is:several (saved by "
        "several people).",
        "Sure": "How often a suggested tag with this confidence is right, on your own tagged links.",
    }
)


class HelpScreen(ScrollingScreen):
    """Sections with an action in `available_action_ids`, those of the screen that opened the help, are listed first."""

    def __init__(self, session: Session, available_action_ids: Collection[str], width: int) -> None:
        columns: list[list[Content]] = [[] for _ in range(max(1, (width - _MARGIN_WIDTH) // _COLUMN_WIDTH))]
        available_width = (width - _MARGIN_WIDTH) // len(columns) - 2
        blocks = []
        for section in sorted(
            SECTIONS, key=lambda name: not any(action.id in available_action_ids for action in SECTIONS[name])
        ):
            actions = [session.keymap.actions[action.id] for action in SECTIONS[section]]
            entries = [
                (" ".join(action.key_names) or session.keymap.get_key_name("palette"), action.help)
                for action in actions
            ]
            blocks.append(_format_section(section, entries, 17, available_width))
        # On a review screen, the first section of keys precedes the glossary.
        is_review_screen = any(action.id in available_action_ids for action in SECTIONS["Reviewing"])
        blocks.insert(int(is_review_screen), _format_section("Words", _GLOSSARY.items(), 9, available_width))
        for block in blocks:
            min(columns, key=len).extend(block)
        super().__init__(session, "Help", HorizontalGroup(*(Static(Content("\n").join(lines)) for lines in columns)))


def _format_section(heading: str, entries: Iterable[tuple[str, str]], indent: int, width: int) -> list[Content]:
    lines = [Content.styled(heading, "bold")]
    for name, text in entries:
        for line_index, line in enumerate(Content(text).wrap(max(10, width - indent))):
            lines.append(Content.assemble((f"{'' if line_index else name:{indent}}", "$accent"), line))
    return [*lines, Content()]
