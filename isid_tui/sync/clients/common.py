"""What the clients share: dates, versions, and the wording of a listing's progress and failure."""

import re
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from isid_tui.model.remotes import Remote
from isid_tui.runtime.progress import report_progress
from isid_tui.sync.errors import InconsistentListing

AwareDatetime = Annotated[datetime, msgspec.Meta(tz=True)]


def format_utc_time(time: datetime) -> str | None:
    """Returns `time` as ISO 8601 in UTC, or None if that is outside the years 1 to 9999."""
    try:
        return time.astimezone(UTC).isoformat()
    except OverflowError:
        return None


def is_older_version(version: str, minimum_version: str) -> bool:
    """Compares the major and minor numbers. A `version` without them, such as "nightly", is not older."""
    match = re.match(r"v?([0-9]{1,9})\.([0-9]{1,9})", version)
    return match is not None and [*map(int, match.groups())] < [*map(int, minimum_version.split("."))]


def report_listing_progress(remote: Remote, read_count: int = 0, total_count: int = 0) -> None:
    report_progress(f"Reading links from {remote.name}", min(read_count / total_count, 1) if total_count else None)


def create_listing_error(remote: Remote) -> InconsistentListing:
    return InconsistentListing(
        f"Remote {remote.name}: the account changed while its links were being listed. Pull again when it is idle."
    )
