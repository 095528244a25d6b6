"""The verification of a patched document, for entries with and without a change."""

import pytest

from isid_tui.documents.changes import EntryChange
from isid_tui.documents.source import parse_document
from isid_tui.documents.verification import find_mismatch
from isid_tui.readers.context import ReadOptions


def build_csv(*tag_cells):
    rows = (f'https://example.org/{number},"{cell}"\n' for number, cell in enumerate(tag_cells) if cell is not None)
    return f"url,tags\n{''.join(rows)}".encode()


@pytest.mark.parametrize(
    ("tag_cells", "expected"),
    [
        ([None, "c,x", "e,f"], None),
        ([None, "x,c", "f,e"], None),
        ([None, "c,d", "e,f"], "the tags at line 3 would be misread"),
        ([None, "c,x", "e,x"], "the tags at line 4 would be misread"),
        (["a,b", "c,x", "e,f"], "the number of links would be 3 instead of 2"),
    ],
)
def test_every_entry_is_verified(tag_cells, expected):
    original = parse_document(build_csv("a,b", "c,d", "e,f"), ReadOptions())
    deleted, edited, _ = original.iter_entries()
    changes = [EntryChange(deleted, None), EntryChange(edited, ("c", "x"))]
    assert find_mismatch(original, changes, build_csv(*tag_cells)) == expected
