"""Removes the tag of a title, a root folder or a wrapper key that nearly every link of a file is under.

The `folder` column keeps the whole path, and explicit tags are never changed.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import build_list_array, get_list_lengths, to_mask
from isid_tui.readers.context import ReadContext

_MIN_SHARE = 0.95
# A few links in one folder are no evidence that it is a root, unless the document's title names it.
_MIN_LINK_COUNT = 5


def _get_names(saves: pa.Table, depth: int) -> pa.Array:
    """Returns the folder name at index `depth` of each row's path, or null."""
    paths = saves["folder"].combine_chunks()
    lengths = get_list_lengths(paths)
    return paths.flatten().take(pa.array(np.cumsum(lengths) - lengths + depth, mask=lengths <= depth))


def _find_root_path(saves: pa.Table) -> list[str]:
    """Returns the longest path that nearly every row of `saves` is under."""
    path: list[str] = []
    min_count = _MIN_SHARE * len(saves)
    saves = saves.select(["folder"])
    while len(saves) - saves["folder"].null_count >= max(1, min_count):
        names = _get_names(saves, len(path))
        counts = pc.value_counts(names.drop_null())
        if not len(counts) or pc.max(counts.field("counts")).as_py() < min_count:
            break
        path.append(counts.field("values")[int(np.argmax(counts.field("counts")))].as_py())
        saves = saves.filter(pc.equal(names, path[-1]))
    return path


def _remove_path_tags(saves: pa.Table, root_path: list[str]) -> pa.Table:
    """Folder tags follow a row's explicit tags, and start with its path."""
    tags = saves["tags"].combine_chunks()
    lengths = get_list_lengths(tags)
    folder_tag_counts = saves["folder_tag_count"].fill_null(0).to_numpy()
    path_starts = np.cumsum(lengths) - folder_tag_counts
    keep_mask = np.ones(lengths.sum(), bool)
    removed_counts = np.zeros(len(saves), np.int16)
    is_under_root = folder_tag_counts > 0
    for depth, name in enumerate(root_path):
        is_under_root &= to_mask(pc.equal(_get_names(saves, depth), name).fill_null(False))
        keep_mask[path_starts[is_under_root] + depth] = False
        removed_counts += is_under_root
    columns = dict(zip(saves.column_names, saves.columns, strict=True))
    columns["tags"] = build_list_array(lengths - removed_counts, tags.flatten().filter(keep_mask))
    columns["folder_tag_count"] = pa.array(folder_tag_counts - removed_counts, pa.int16())
    return pa.table(columns)


def remove_root_labels(context: ReadContext, batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Yields `batches`. They are buffered for as long as nearly all rows so far have one root."""
    buffered: list[pa.Table] = []
    root_path: list[str] = []
    for saves in batches:
        buffered.append(saves)
        paths = pa.concat_tables(table.select(["folder"]) for table in buffered)
        root_path = _find_root_path(paths)
        if len(paths) and not root_path:
            break
    link_count = sum(map(len, buffered))
    if link_count < _MIN_LINK_COUNT:
        is_title = link_count > 1 and root_path and f" {root_path[0]} " in f" {context.title} "
        root_path = root_path[:1] if is_title else []
    context.report.root_labels = root_path
    for saves in buffered:
        yield _remove_path_tags(saves, root_path) if root_path and len(saves) else saves
    buffered.clear()
    yield from batches
