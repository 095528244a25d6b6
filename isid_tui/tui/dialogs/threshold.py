"""Prompts for the minimum score at which suggestions are accepted in bulk."""

from collections.abc import Callable

from isid_tui.model.settings import parse_fraction
from isid_tui.text.escaping import pluralize
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.state.session import Session

_PRESET_THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5)


class ThresholdDialog(Prompt[float]):
    """Lists `default_threshold` and then the presets, each with the number of scores that reach it."""

    def __init__(
        self, session: Session, label: str, get_scores: Callable[[], list[float]], noun: str, default_threshold: float
    ) -> None:
        def list_choices(text: str) -> list[PromptChoice]:
            if text:
                return []
            all_scores = get_scores()
            counts_by_threshold = {
                threshold: sum(score >= threshold for score in all_scores)
                for threshold in (default_threshold, *_PRESET_THRESHOLDS)
            }
            return [
                PromptChoice(f"{threshold:.0%}", f"{threshold:.0%}", pluralize(count, noun))
                for threshold, count in counts_by_threshold.items()
            ]

        super().__init__(session, label, parse_fraction, "or type a percentage", list_choices)
