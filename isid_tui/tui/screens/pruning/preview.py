"""Computes the pruning plan of a draft."""

from dataclasses import dataclass

from isid_tui.api import Collection
from isid_tui.api.curation.pruning_review import PruningReview
from isid_tui.api.pruning.plan import PruningPlan
from isid_tui.model.errors import Cancelled, IsidError
from isid_tui.tui.state.pruning_draft import PruningDraft


@dataclass(frozen=True, eq=False)
class PlanPreview:
    """If the overrides of `draft` are refused, `error` says why, and `review` has the plan without them."""

    draft: PruningDraft
    review: PruningReview
    error: str = ""


def compute_preview(collection: Collection, draft: PruningDraft) -> PlanPreview:
    """Ignores the overrides of tags that no longer exist, as after a pruning."""
    error = ""
    try:
        plan = _plan_pruning(collection, draft)
    except IsidError as refusal:
        if isinstance(refusal, Cancelled) or not draft.overrides:
            raise
        error = str(refusal)
        plan = collection.curate.plan_pruning(draft.max_tags)
    if (valid_draft := draft.restrict_to(plan.column("tag"))) != draft:
        return compute_preview(collection, valid_draft)
    descriptions = {tag: str(override) for tag, override in draft.overrides.items()}
    return PlanPreview(draft, PruningReview(plan, descriptions), error)


def _plan_pruning(collection: Collection, draft: PruningDraft) -> PruningPlan:
    return collection.curate.plan_pruning(
        draft.max_tags,
        keep=draft.list_tags("keep"),
        remove=draft.list_tags("remove"),
        merge={tag: draft.overrides[tag].into for tag in draft.list_tags("merge")},
    )
