"""Asks whether to write the marked rows of a push plan."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from isid_tui.api.sync.push_plan import PushPlan, format_duration
from isid_tui.model.remotes import PushStatus
from isid_tui.text.escaping import pluralize
from isid_tui.tui.dialogs.confirm import GuardedConfirmation
from isid_tui.tui.dialogs.prompt import PromptChoice
from isid_tui.tui.state.session import Session


def request_push_confirmation(
    app: App[Any], session: Session, plan: PushPlan, hidden_count: int, on_confirmed: Callable[[bool], object]
) -> None:
    """`hidden_count` rows of `plan` are hidden by a filter. `on_confirmed` receives whether to delete unused tags."""
    choices = [PromptChoice("Yes", "yes")]
    if plan.unused_tags:
        tags = pluralize(len(plan.unused_tags), "tag")
        choices = [
            PromptChoice("Yes, and keep unused tags", "yes", "y"),
            PromptChoice(f"Yes, and delete up to {tags} left unused", "delete", "d"),
        ]

    def handle_answer(answer: str) -> None:
        if answer != "no":
            on_confirmed(answer == "delete")

    GuardedConfirmation(session, _format_question(plan, hidden_count), choices).show(app, handle_answer)


def _format_question(plan: PushPlan, hidden_count: int) -> str:
    rows = [row for row in plan if row["status"] == PushStatus.PENDING]
    counts = {
        "tag addition": sum(len(row["add_tags"]) for row in rows),
        "tag removal": sum(len(row["remove_tags"]) for row in rows),
        "archived link": sum(row["archive"] is True for row in rows),
        "unarchived link": sum(row["archive"] is False for row in rows),
    }
    effects = ", ".join(pluralize(count, noun) for noun, count in counts.items() if count)
    remote = plan.source.remote
    sentences = [
        f"{'Roll back' if plan.source.is_rollback else 'Change'} {pluralize(len(rows), 'link')} on {remote.name} "
        f"({remote.url})? {effects}; about {format_duration(plan.estimated_seconds)}."
    ]
    if hidden_count:
        sentences.append(f"That includes {pluralize(hidden_count, 'marked link')} that the filter hides.")
    if plan.warnings:
        sentences.append(f"See the {pluralize(len(plan.warnings), 'warning')} above.")
    return " ".join(sentences)
