"""The line that shows the trend options. Each option is clickable, as is the slider for ε."""

import math

from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from isid_tui.model.settings import Count, Subjects, TrendOf
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.input.commands import format_command_action
from isid_tui.tui.screens.trends.options import EPSILONS, TrendScoring, TrendSpec


def _create_link(text: str, style: str, action_id: str, *arguments: object) -> Content:
    return Content.styled(text, style).stylize(
        Style.from_meta({"@click": f"screen.{format_command_action(action_id, *arguments)}"})
    )


def _get_noun(of: TrendOf, subjects: Subjects) -> str:
    if of is TrendOf.TAGS:
        return "tags and words" if subjects is Subjects.BOTH else subjects.value
    return "URLs" if of is TrendOf.URLS else of.value


class TrendControls(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._option_links = self._epsilon = self._slider = Content()

    def show(
        self, spec: TrendSpec, scoring: TrendScoring, count: Count | None, period: str, subjects: Subjects
    ) -> None:
        options = [
            (period, "bold", "jump"),
            ("falling" if scoring.falling else "rising", "bold", "falling"),
            (_get_noun(spec.of, subjects), "bold", "of"),
            (sanitize_line(f"in {' + '.join(spec.within)}") if spec.within else "", "bold", "within"),
            (f"· {count.noun}s" if count else "", "$dim", "count"),
            (f"a {spec.by}", "$dim", "by"),
            (f"· {scoring.measure}", "$dim", "measure"),
        ]
        current_step = min(EPSILONS, key=lambda step: abs(math.log(step / scoring.epsilon)))
        steps = [("●", "$accent", step) if step == current_step else ("─", "$frame", step) for step in EPSILONS]
        self._option_links = Content(" ").join(_create_link(*option) for option in options if option[0])
        self._epsilon = _create_link(f" ε = {scoring.epsilon:g} ", "bold $accent", "exact")
        self._slider = Content.assemble(*(_create_link(mark, style, "exact", step) for mark, style, step in steps))
        self.refresh()

    def render(self) -> Content:
        right = self._epsilon + self._slider
        if self._option_links.cell_length + right.cell_length > self.size.width:
            right = self._epsilon
        return self._option_links.truncate(max(0, self.size.width - right.cell_length), ellipsis=True, pad=True) + right
