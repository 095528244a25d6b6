"""The table of likely spam, and the posts that are its evidence."""

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import build_list_column
from isid_tui.api.tables.links import build_link_table
from isid_tui.api.tables.table import Table
from isid_tui.engine.users.spam import detection
from isid_tui.engine.users.spam.detection import SpamReport
from isid_tui.model.errors import NotFound
from isid_tui.model.rows import LinkRow, SpamRow
from isid_tui.model.settings import SpamKind, Subjects

_CAVEAT = "These are patterns in the posts, and say nothing about intent."
_NO_FINDINGS_NOTE = "No user's posts look like self-promotion, flooding or tag stuffing."


def get_spam_report(snapshot: Snapshot) -> SpamReport:
    """Returns the findings for the tags of `snapshot`, whatever its subjects are."""
    view = snapshot.tag_view.with_subjects(Subjects.TAGS)
    return detection.get_spam_report(view, snapshot.get_housekeeping_tags(view))


def detect_spam(snapshot: Snapshot) -> Table[SpamRow]:
    """Implements `Collection.detect_spam`."""
    report = get_spam_report(snapshot)
    table = builders.build_user_table(
        snapshot.tag_view,
        report.user,
        kind=build_list_column(report.kind),
        score=report.score,
        reason=build_list_column(report.reason),
    )
    note = _CAVEAT if table else _NO_FINDINGS_NOTE
    note = snapshot.explain_too_few_users("Spam detection", detection.MIN_USER_COUNT) or note
    return table.cast_rows(SpamRow).with_key_columns("user", "kind").mark_as_sorted("score", True).with_note(note)


def list_spam_evidence(snapshot: Snapshot, user: str, kind: SpamKind | None) -> Table[LinkRow]:
    """Implements `Collection.list_spam_evidence`."""
    report = get_spam_report(snapshot)
    try:
        rows = np.flatnonzero(report.user == snapshot.get_user_id(user)).tolist()
    except NotFound as error:
        return build_link_table(snapshot.tag_view, np.zeros(0, np.int32)).with_note(str(error))
    rows = [row for row in rows if kind in (None, report.kind[row])]
    posts = np.unique(report.posts.take(np.array(rows, int)).values)
    note = "" if rows else f"No post of {user} looks like {kind or 'spam'}."
    return build_link_table(snapshot.tag_view, posts).sort("time", descending=True).with_note(note)
