"""Runs the spam detectors, and caches their findings."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.view import View
from isid_tui.model.settings import SpamKind
from isid_tui.runtime import files
from isid_tui.runtime.progress import report_progress
lazy from isid_tui.engine.users.reception import get_reception
lazy from isid_tui.engine.users.spam.findings import SpamFinding
lazy from isid_tui.engine.users.spam.flooding import detect_flooding
lazy from isid_tui.engine.users.spam.promotion import detect_promotion
lazy from isid_tui.engine.users.spam.stuffing import detect_stuffing

# Each detector compares a user with the others.
MIN_USER_COUNT = 3
_PROGRESS_LABEL = "Looking for spam"


@dataclass(frozen=True, eq=False)
class SpamReport(CacheEntry):
    """One row per user and `SpamKind`, by descending score. The columns are the fields of `SpamFinding`."""

    user: Array
    kind: list[str]
    score: Array
    reason: list[str]
    posts: Ragged
    # Shape (post_count,): the posts of any finding that were not well received. They do not count as expertise.
    is_discounted: Array


@memoized
def get_spam_report(view: View, housekeeping_tags: tuple[int, ...]) -> SpamReport:
    """`view` must index tags. `housekeeping_tags` are ids in it."""

    def build(_: EntryBuilder) -> SpamReport:
        rows = sorted(_run_detectors(view, housekeeping_tags), key=lambda row: -row[1].score)
        findings = [finding for _, finding in rows]
        posts = Ragged.from_rows([finding.posts for finding in findings])
        is_discounted = np.zeros(len(view.get_posts()), bool)
        if findings:
            is_discounted[posts.values] = ~get_reception(view).is_well_received[posts.values]
        return SpamReport(
            user=np.array([finding.user for finding in findings], np.int32),
            kind=[kind.value for kind, _ in rows],
            score=np.array([finding.score for finding in findings], float),
            reason=[finding.reason for finding in findings],
            posts=posts,
            is_discounted=is_discounted,
        )

    name = f"spam-{files.compute_short_hash(housekeeping_tags)}"
    return view.cache.get_or_build_entry(name, SpamReport, build, _PROGRESS_LABEL)


def _run_detectors(view: View, housekeeping_tags: tuple[int, ...]) -> list[tuple[SpamKind, SpamFinding]]:
    if view.get_index().totals.users < MIN_USER_COUNT:
        return []
    detectors = {
        SpamKind.PROMOTION: detect_promotion(view),
        SpamKind.FLOODING: detect_flooding(view, housekeeping_tags),
        SpamKind.STUFFING: detect_stuffing(view, housekeeping_tags),
    }
    rows = []
    for position, (kind, findings) in enumerate(detectors.items()):
        report_progress(_PROGRESS_LABEL, position / len(detectors))
        rows += [(kind, finding) for finding in findings]
    return rows
