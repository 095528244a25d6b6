"""Finds the decision that an undo reverts, and describes what it cannot revert."""

from isid_tui.model.decisions import Decision, Prune
from isid_tui.model.edits import AppliedMarker, Edit, Marker, list_effective_decisions
from isid_tui.model.errors import NotFound


def pop_undo_index(decisions: list[Decision], session_decisions: list[Decision]) -> int:
    """Pops `session_decisions` until one is in `decisions`, and returns its index. The default is the last decision."""
    indices = [index for index, decision in enumerate(decisions) if not isinstance(decision, Marker)]
    if not indices:
        raise NotFound("There is nothing to undo.")
    while session_decisions:
        if (session_decision := session_decisions.pop()) in decisions:
            return _find_last_index(decisions, session_decision)
    return indices[-1]


def find_decision_index(number: int, decisions: list[Decision], snapshot_decisions: list[Decision]) -> int:
    """Maps the displayed `number` to an index in `decisions`, which another process may have changed since."""
    if (
        not 1 <= number <= len(snapshot_decisions)
        or snapshot_decisions[number - 1] not in decisions
        or isinstance(snapshot_decisions[number - 1], Marker)
    ):
        raise NotFound(f"There is no decision {number}. isid decisions lists them.")
    if decisions[:number] == snapshot_decisions[:number]:
        return number - 1
    return _find_last_index(decisions, snapshot_decisions[number - 1])


def describe_undo_limitation(undone: Decision, later: list[Decision]) -> str:
    """Returns a message suffix if an export already contains `undone`, since undo cannot change that file."""
    if not list_effective_decisions([undone, *later]).count(undone):
        return ", but this file was exported with it, and stays as it is"
    if isinstance(undone, Edit | Prune) and any(isinstance(decision, AppliedMarker) for decision in later):
        return ", except where a newer export already has it"
    return ""


def _find_last_index(decisions: list[Decision], decision: Decision) -> int:
    return len(decisions) - 1 - decisions[::-1].index(decision)
