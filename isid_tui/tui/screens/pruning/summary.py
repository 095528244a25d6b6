"""The summary of a pruning plan's effect."""

from collections.abc import Callable

from rich.segment import Segment
from textual.strip import Strip

from isid_tui.text.escaping import pluralize
from isid_tui.tui.screens.pruning.preview import PlanPreview
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.plots import CanvasView
from isid_tui.tui.widgets.query_view import wrap_text


class PlanSummaryView(CanvasView[PlanPreview], can_focus=False):
    """Its query computes the plan. It calls `on_result` directly, so no key is handled before the lists follow."""

    def __init__(self, session: Session, on_result: Callable[[], None]) -> None:
        super().__init__(session, "")
        self._on_result = on_result

    def _apply_result(self, prepared: PlanPreview | None) -> None:
        super()._apply_result(prepared)
        self._on_result()

    def _get_placeholder_lines(self) -> list[Strip] | None:
        """Keeps the previous figures while a new plan is computed, since the top bar shows the progress."""
        return None if self.result and not self.failure else super()._get_placeholder_lines()

    def _draw_lines(self, result: PlanPreview, width: int, height: int) -> list[Strip]:
        styles = self.theme_styles
        get_key_name = self.session.keymap.get_key_name
        if result.error:
            hint = f"{get_key_name('plan_undo')} undoes an override, {get_key_name('plan_reset')} clears it."
            return wrap_text(f"{result.error} {hint}", width, styles.warning)[:height]
        summary = result.review.plan.summary
        size_keys = " ".join(map(get_key_name, ("fewer_tags", "more_tags", "max_tags")))
        tag_line = [
            Segment(f"{summary.tags_before:,} → {pluralize(summary.tags_after, 'tag')}", styles.strong),
            Segment(f" (keys: {size_keys})", styles.dim),
            Segment(f" · {summary.merged_tags:,} merged · {summary.removed_tags:,} removed", styles.text),
        ]
        if override_count := len(result.draft.overrides):
            tag_line.append(Segment(f" · ★ {pluralize(override_count, 'override')}", styles.accent))
        loss_style = styles.warning if summary.untagged_links else styles.text
        link_line = [
            Segment(
                f"{summary.tagged_after:,} of {pluralize(summary.tagged_before, 'link')} stay tagged", styles.strong
            ),
            Segment(f" · {summary.replaced_links:,} get another tag · ", styles.text),
            Segment(f"{summary.untagged_links:,} left with none", loss_style),
        ]
        return [Strip(tag_line), Strip(link_line)][:height]
