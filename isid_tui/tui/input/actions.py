"""The one table of actions, which feeds the bindings, the footer, the help and the palette.

A widget or the app implements an action as the method `action_<id>`. A screen registers a `ScreenCommand` for it.
"""

from dataclasses import dataclass
from enum import Enum, auto

_KEY_NAMES = frozendict(
    {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn", "up": "↑", "down": "↓", "left": "←", "right": "→"}
)


class WaitPolicy(Enum):
    """What a typed-ahead key waits for before its action runs."""

    NEVER = auto()
    # For the requested list, unless its query is slow.
    SHORT = auto()
    # For the requested list, even if a decision is still being applied to it.
    FOR_ROW = auto()
    # As FOR_ROW, and the following keys are input for a prompt.
    TO_PROMPT = auto()
    # For the list with all decisions applied, since the action must not run twice on one row.
    FOR_DECISIONS = auto()


@dataclass(frozen=True)
class Action:
    """`hint` is its label in the footer, and `rank` its priority there: 1 is the highest.

    A hint that stands for two actions also shows the key of its `partner`.
    """

    id: str
    keys: str
    help: str
    hint: str = ""
    rank: int = 0
    wait_policy: WaitPolicy = WaitPolicy.NEVER
    partner: str = ""

    @property
    def key_names(self) -> list[str]:
        return [_KEY_NAMES.get(key, key) for key in self.keys.split()]


def _build_rating_action(score: int) -> Action:
    hint = "rate" if score == 5 else ""
    return Action(f"rate_{score}", str(score), f"Rate this URL {score} of 5", hint, 1, WaitPolicy.FOR_ROW, "rate_1")


# If two enabled actions of one screen share a key, the one listed first takes precedence.
SECTIONS = frozendict(
    {
        "Reviewing": [
            Action("yes", "y", "Merge the pair, or move a narrower tag", "merge", 1, WaitPolicy.FOR_DECISIONS),
            Action("no", "n", "Keep the suggested pair apart", "apart", 1, WaitPolicy.FOR_DECISIONS),
            Action(
                "swap",
                "Y",
                "Merge the suggested pair under the rarer spelling",
                "other way",
                3,
                WaitPolicy.FOR_DECISIONS,
            ),
            Action(
                "family", "F", "Merge the suggested pair's whole family", "whole family", 2, WaitPolicy.FOR_DECISIONS
            ),
            Action("merge_all", "*", "Merge all synonyms above a score", "merge all", 1, WaitPolicy.TO_PROMPT),
            Action("accept", "y", "Accept the tags suggested for this link", "accept", 1, WaitPolicy.FOR_DECISIONS),
            Action(
                "accept_all", "Y", "Accept all suggested tags above a confidence", "accept all", 1, WaitPolicy.TO_PROMPT
            ),
            *map(_build_rating_action, range(1, 6)),
            Action("redraw_sample", "N", "Review other topics", "other topics", 2),
        ],
        "Pruning": [
            Action("fewer_tags", "-", "Prune to fewer tags"),
            Action("more_tags", "+ =", "Prune to more tags", "tags", 2, partner="fewer_tags"),
            Action("max_tags", "e", "Type the number of tags to prune to", "number", 2),
            Action("plan_keep", "p", "Protect this tag from pruning", "keep", 1, WaitPolicy.FOR_DECISIONS),
            Action("plan_remove", "X delete", "Remove this tag in the plan", "remove", 1, WaitPolicy.FOR_DECISIONS),
            Action("plan_merge", "m", "Merge this tag into another in the plan", "merge", 1, WaitPolicy.TO_PROMPT),
            Action("plan_reset", "c", "Clear this tag's override", "clear", 2, WaitPolicy.FOR_DECISIONS),
            Action("plan_undo", "u", "Undo the last override", "undo", 2),
            Action("apply_plan", "Y", "Apply the plan, as one decision", "apply", 1, WaitPolicy.TO_PROMPT),
        ],
        "Trends": [
            Action("earlier", "[ left h", "Earlier period", wait_policy=WaitPolicy.SHORT),
            Action("later", "] right l", "Later period", "period", 1, WaitPolicy.SHORT, partner="earlier"),
            Action("jump", "J", "Jump to a month, or any period", "jump", 3),
            Action("growth", "T", "Long-term growth: what gains or loses share", "growth", 3),
            Action("of", "w", "What trends: tags, topics, URLs or words", "what", 3),
            Action("by", "b", "By day, week, month, quarter or year", "by", 3),
            Action("count", "c", "Count new users, bookmarks or new URLs", "count", 5, WaitPolicy.SHORT),
            Action("measure", "m", "The next measure", "measure", 5),
            Action("falling", "F", "Rising or falling", "falling", 5),
            Action("compare", "v", "Several ε, or all measures, side by side", "scorings", 3),
            Action("within", "W", "Only within one topic", "within", 6),
            Action("plot", "space", "Keep this row in the plot, or drop it", "keep", 4, WaitPolicy.FOR_ROW),
        ],
        "Plots and comparisons": [
            Action("plot_terms", "%", "Plot any tags, topics or words over time", "plot", 3, WaitPolicy.SHORT),
            Action("share", "c", "Plot counts, or shares of posts", "count", 1),
            Action("add_term", "+ =", "Add terms to the plot", "add", 1),
            Action("remove_term", "-", "Remove a term from the plot", "remove", 1),
            Action("compare_filters", "V", "Compare two tags, users, sites or periods", "compare", 3, WaitPolicy.SHORT),
            Action("swap_sides", "Y", "Swap the sides of the comparison", "swap", 1),
        ],
        "Timeline": [
            Action("further", "-", "Zoom out", wait_policy=WaitPolicy.SHORT),
            Action("closer", "+ =", "Zoom in on this story", "zoom", 1, WaitPolicy.SHORT, partner="further"),
            Action("pan_back", "[", "Earlier on the timeline", wait_policy=WaitPolicy.SHORT),
            Action("pan_on", "]", "Later on the timeline", "pan", 2, WaitPolicy.SHORT, partner="pan_back"),
        ],
        "Lists": [
            Action("filter", "/", "Filter this list", "filter", 1),
            Action("open", "enter", "Open this row", "open", 1, WaitPolicy.FOR_ROW),
            Action("collapse", "h left", "Collapse this node, or go to its parent", wait_policy=WaitPolicy.SHORT),
            Action("expand", "l right", "Expand this node of the tree", "expand", 1, WaitPolicy.SHORT),
            Action("tree", "v", "Topics as a tree, or as a flat list", "tree", 1),
            Action("less", "-", "Lower the support or ε"),
            Action("more", "+ =", "Raise the support or ε", "support", 1, partner="less"),
            Action("exact", "e", "Type the support or ε"),
            Action("themes", "t", "Themes: an overview of the topics", "themes", 3),
            Action("combinations", "c", "Only topics of several tags, or all again", "combinations", 3),
            Action("min_users", "U", "Only topics with this many users"),
            Action("min_tags", "T", "Only topics with this many tags"),
            Action("sort", "s", "Sort by the next column", "sort", 2, WaitPolicy.SHORT),
            Action("reverse", "S", "Reverse the order", wait_policy=WaitPolicy.SHORT),
        ],
        "Moving": [
            Action("down", "j down", "Down", wait_policy=WaitPolicy.SHORT),
            Action("up", "k up", "Up", wait_policy=WaitPolicy.SHORT),
            Action("page_down", "pagedown", "A page down", wait_policy=WaitPolicy.SHORT),
            Action("page_up", "pageup", "A page up", wait_policy=WaitPolicy.SHORT),
            Action("top", "g home", "To the top", wait_policy=WaitPolicy.SHORT),
            Action("bottom", "G end", "To the bottom", wait_policy=WaitPolicy.SHORT),
            Action("next_pane", "tab", "Next pane", "pane", 2),
            Action("previous_pane", "shift+tab", "Previous pane"),
            Action("next_tab", "l right", "Next tab of this pane", "tab", 2),
            Action("previous_tab", "h left", "Previous tab of this pane"),
            Action("zoom", "z", "Fill the screen with this pane, or shrink it again", "zoom", 5),
            Action("back", "escape backspace <", "Clear the filter, go back, or cancel work", "back", 1),
            Action("forward", ">", "Forward again"),
        ],
        "Curation": [
            Action("tag", "#", "Add tags to these links, or make this word a tag", "add tag", 7, WaitPolicy.TO_PROMPT),
            Action("untag", "!", "Take tags off these links", "untag", 7, WaitPolicy.TO_PROMPT),
            Action("mark", "space", "Mark this link or tag, to edit several at once", "mark", 3, WaitPolicy.FOR_ROW),
            Action("mark_all", "*", "Mark every listed link or tag, or none", "mark all", 4, WaitPolicy.FOR_ROW),
            Action(
                "remove", "X delete", "Remove this link, tag, source or decision", "remove", 8, WaitPolicy.FOR_DECISIONS
            ),
            Action("merge", "m", "Merge this tag into another", "merge", 4, WaitPolicy.TO_PROMPT),
            Action("rename", "n", "Rename this tag", "rename", 6, WaitPolicy.TO_PROMPT),
            Action("move", "N", "Move this tag under another in the tree", "move", 6, WaitPolicy.TO_PROMPT),
            Action("apart", "K", "Split a spelling from this tag", wait_policy=WaitPolicy.TO_PROMPT),
            Action("hide", "H", "Hide this tag", "hide", 6, WaitPolicy.FOR_DECISIONS),
            Action(
                "housekeeping",
                "O",
                "Mark this tag as housekeeping, or as a subject",
                wait_policy=WaitPolicy.FOR_DECISIONS,
            ),
            Action("mute", "M", "Mute this user", "mute", 4, WaitPolicy.FOR_DECISIONS),
            Action("pin", "p", "Pin this topic, or unpin it", "pin", 6, WaitPolicy.FOR_ROW),
            Action("name", "P", "Pin this topic under a name", wait_policy=WaitPolicy.TO_PROMPT),
            Action("prune", "Z", "Prune the tags to a smaller vocabulary", "prune", 9),
            Action("duplicates", "D", "Likely duplicate tags", "duplicates", 7),
            Action("suggestions", "U", "Suggested tags for the untagged links", "suggest", 9),
            Action("normalize", "", "Have exports write each tag in one spelling"),
            Action("undo", "u", "Undo the last decision", "undo", 7),
            Action("redo", "R", "Redo the decision that was last undone"),
            Action("decisions", "E", "Every decision so far"),
        ],
        "Exporting": [
            Action("copy", "y", "Copy this URL or name", "copy", 4, WaitPolicy.FOR_ROW),
            Action("browse", "o", "Open this URL in a browser; over SSH, copy it", "browser", 3, WaitPolicy.FOR_ROW),
            Action("whole", "i", "Show this row in full", "in full", 5, WaitPolicy.FOR_ROW),
            Action("export", "x", "Export this pane", "export", 2, WaitPolicy.TO_PROMPT),
            Action("export_private", "", "Export this pane, with private bookmarks", wait_policy=WaitPolicy.TO_PROMPT),
            Action("export_all", "B", "Export the whole tidied collection, to take it back", "export all", 6),
            Action("write_report", "", "Write a report of the collection, as a web page"),
            Action("digest", "", "Write a digest of the period in Trends"),
        ],
        "Bookmark servers": [
            Action("pull", "(", "Pull from linkding, Karakeep or Shaarli"),
            Action("push", ")", "Review the changes to push to the server"),
            Action("apply_push", "Y", "Write the marked changes to the server", "write", 1, WaitPolicy.FOR_DECISIONS),
            Action("rollback", "b", "Review a rollback of the last push", "rollback", 1),
            Action("add_remote", "", "Add a bookmark server as a remote"),
        ],
        "Everywhere": [
            Action("overview", "0", "Overview"),
            Action("topics", "1", "Topics"),
            Action("trends", "2", "Trends"),
            Action("tags", "3", "Tags"),
            Action("insights", "4", "Insights"),
            Action("timeline", "5", "Timeline"),
            Action("links", "6", "Links"),
            Action("people", "7", "People"),
            Action("experts", "@", "Experts on any topic", "experts", 9, WaitPolicy.SHORT),
            Action(
                "more_like", "~", "More links like this one, or the marked ones", "more like", 4, WaitPolicy.FOR_ROW
            ),
            Action("search", "f", "Find tags, links and users", "find", 4),
            Action("dates", "d", "Narrow everything to a date range", "dates", 6),
            Action("add", "a", "Add a dump", "add", 8),
            Action("sources", "A", "The library's sources"),
            Action("changes", "C", "What the latest export changed"),
            Action("report", "L", "The report of the last load"),
            Action("timezone", "", "Change the time zone"),
            Action("stemming", "", "Change the stemming"),
            Action("subjects", "", "Make topics of tags, of words, or of both"),
            Action("fetch", "", "Fetch the pages of this topic"),
            Action("download_model", "ctrl+g", "Download the embedding model"),
            Action("theme", "", "Change the colour theme"),
            Action("retry", "r", "Try again what was cancelled or failed"),
            Action("palette", ":", "Command palette", "commands", 5, WaitPolicy.SHORT),
            Action("help", "?", "Help", "help", 1),
            Action("suspend_process", "ctrl+z", "Go to the shell; fg comes back"),
            Action("quit", "q ctrl+c", "Quit", "quit", 1),
        ],
    }
)
ACTIONS = {action.id: action for section in SECTIONS.values() for action in section}
