"""The synthetic exports in tests/cases/export, and real exports where they are available."""

import pytest
from patch_helpers import list_entries, patch_bytes

from isid_tui.documents.source import parse_document
from isid_tui.readers.context import ReadOptions


def find_documents(paths):
    for path in sorted(filter(lambda path: path.is_file(), paths)):
        content = path.read_bytes()
        if document_format := parse_document(content, ReadOptions()).document_format:
            yield path.name, content, document_format


@pytest.fixture(params=["synthetic", "real"])
def documents(request, cases):
    paths = (
        cases.glob("export/*") if request.param == "synthetic" else request.getfixturevalue("real").glob("exports/*/*")
    )
    matches = list(find_documents(paths))
    assert len(matches) >= 14
    return matches


def test_no_edits_give_the_same_bytes(documents):
    for name, content, document_format in documents:
        assert patch_bytes(content, document_format, {}).content == content, name


def test_every_document_can_be_retagged_and_shortened(documents):
    for name, content, document_format in documents:
        entries = list_entries(content, document_format)
        edits = {
            url: None if index % 3 == 1 else [*tags[1:], "R&D", "née"] for index, (url, tags, _) in enumerate(entries)
        }
        patched = patch_bytes(content, document_format, edits)
        expected = [(url, edits[url], folder_tags) for url, _, folder_tags in entries if edits[url] is not None]
        assert (list_entries(patched.content, document_format), patched.notes) == (expected, []), name


def test_every_entry_can_be_deleted(documents):
    for name, content, document_format in documents:
        edits = dict.fromkeys(url for url, _, _ in list_entries(content, document_format))
        patched = patch_bytes(content, document_format, edits)
        assert not edits or len(patched.content) < len(content), name
