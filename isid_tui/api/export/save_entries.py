"""Converts a table of saves into export entries, one column at a time."""

from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.model.entries import ExportEntry


def build_entries(saves: pa.Table | pa.RecordBatch) -> list[ExportEntry]:
    """Returns an entry for each row of `saves`, with its raw tags and no `private_tags`.

    `saves` has the readers' columns, with `has_page_text` instead of `text`.
    """
    tags = saves["tags"].to_pylist()
    folder_tags: list[list[str]] = [[] for _ in tags]
    folder_tag_counts = np.asarray(saves["folder_tag_count"].fill_null(0))
    for row in np.flatnonzero(folder_tag_counts).tolist():
        explicit_tag_count = len(tags[row]) - int(folder_tag_counts[row])
        folder_tags[row] = tags[row][explicit_tag_count:]
        del tags[row][explicit_tag_count:]
    texts = (saves[name].fill_null("").to_pylist() for name in ("user", "url", "title", "notes"))
    flags = (saves[name].fill_null(False).to_pylist() for name in ("unread", "archived", "favorite"))
    # In the order of the fields of ExportEntry.
    columns: list[list[Any]] = [
        *texts,
        _format_times(saves["time"]),
        saves["private"].to_pylist(),
        tags,
        [[] for _ in tags],
        folder_tags,
        [folder or [] for folder in saves["folder"].to_pylist()],
        *flags,
        saves["score"].to_pylist(),
        saves["has_page_text"].to_pylist(),
    ]
    return list(map(ExportEntry, *columns, strict=True))


def _format_times(times: pa.Array | pa.ChunkedArray) -> list[str | None]:
    """Returns ISO 8601 in UTC, truncated to seconds. A cast is many times as fast as `pc.strftime`."""
    texts = pc.utf8_slice_codeunits(times.cast(pa.string()), 0, len("YYYY-MM-DD hh:mm:ss"))
    return pc.binary_join_element_wise(pc.replace_substring(texts, " ", "T"), "Z", "").to_pylist()
