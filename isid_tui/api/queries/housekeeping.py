"""The table of housekeeping tags."""

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import build_list_column
from isid_tui.api.tables.table import Table
from isid_tui.model.rows import HousekeepingRow


def list_housekeeping_tags(snapshot: Snapshot) -> Table[HousekeepingRow]:
    view = snapshot.tag_view
    counts = view.get_index().counts
    reasons = {tag: reason for tag, reason in snapshot.get_housekeeping_reasons(view).items() if counts[tag]}
    tags = np.array(list(reasons), int)
    table = builders.build_tag_table(view, tags, posts=counts[tags], reason=build_list_column(list(reasons.values())))
    return table.cast_rows(HousekeepingRow).sort("posts").with_note("" if reasons else "No tag is housekeeping.")
