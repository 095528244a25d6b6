"""The exact text that the JSON patchers write."""

import json
from itertools import product

import pytest
from patch_helpers import list_entries, patch_bytes, patch_text

from isid_tui.documents.patching import patch_document
from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import ReadOptions

PINBOARD = DocumentFormat.PINBOARD_JSON
FIREFOX = DocumentFormat.FIREFOX_JSON
A, B, C = URLS = [f"https://example.org/{name}" for name in "abc"]


def create_post(url, **fields):
    return {"href": url, "description": 'a } and a "', "extended": "", **fields}


def create_bookmark(url, **fields):
    return {"title": "t", **fields, "type": "text/x-moz-place", "uri": url}


def create_folder(title, children, **fields):
    return {"title": title, **fields, "type": "text/x-moz-place-container", "children": children}


def create_backup(*roots):
    return json.dumps(create_folder("", roots, root="placesRoot"))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("keep_mask", list(product([True, False], repeat=3)))
def test_any_deletion_keeps_the_formatting(keep_mask, indent):
    text = json.dumps([create_post(url, tags="a") for url in URLS], indent=indent)
    edits = {url: None for url, is_retained in zip(URLS, keep_mask, strict=True) if not is_retained}
    expected = [create_post(url, tags="a") for url in URLS if url not in edits]
    assert patch_text(text, PINBOARD, edits) == json.dumps(expected, indent=indent)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("fields", [{}, {"tags": None}, {"tags": ""}])
def test_a_missing_tag_member_is_added(fields, indent):
    patched = patch_text(json.dumps([create_post(A, **fields)], indent=indent), PINBOARD, {A: ["a", "b"]})
    assert patched == json.dumps([create_post(A, tags="a b")], indent=indent)


def test_escape_conventions_are_followed():
    template = r'[{"href":"https:\/\/example.org\/a","description":"","extended":"","n":1.10,"tags":"%s"}]'
    patched = patch_text(template % r"caf\u00E9 \ud83d\ude42 old", PINBOARD, {A: ["café", "🙂", 'ü/"']})
    assert patched == template % r"caf\u00E9 \ud83d\ude42 \u00fc\/\""


def test_space_in_a_pinboard_tag_is_reported():
    patched = patch_bytes(json.dumps([create_post(A, tags="ml")]).encode(), PINBOARD, {A: ["machine learning"]})
    assert json.loads(patched.content) == [create_post(A, tags="machine_learning")]
    assert patched.notes == [
        'A tag cannot contain spaces here, so they were written as _: 1 tag on 1 link, such as "machine learning".'
    ]


def test_karakeep_keeps_notes_lists_and_state(cases):
    text = (cases / "export" / "karakeep.json").read_text()
    patched = patch_text(text, DocumentFormat.KARAKEEP_JSON, {A: ["bread", "a, b"]})
    assert patched == text.replace('["bread"]', '["bread","a, b"]', 1)


def test_firefox_keeps_separators_and_omits_empty_tags():
    separator = {"index": 1, "type": "text/x-moz-place-separator"}
    nodes = [create_bookmark(A, index=0), separator, create_bookmark(B, index=2, tags="a")]
    patched = patch_text(create_backup(create_folder("menu", nodes)), FIREFOX, {A: None, B: []})
    assert patched == create_backup(create_folder("menu", [separator, create_bookmark(B, index=2)]))


def test_firefox_tag_edit_applies_to_every_bookmark_of_the_url():
    def create_document(tags):
        bookmark = create_bookmark(A, tags=tags)
        return create_backup(create_folder("menu", [bookmark, create_folder("Cooking", [bookmark])])).encode()

    def edit_entry(url, own_tags, folder_tags):
        return ["a", "c"] if folder_tags else own_tags

    patched = patch_document(create_document("a,b"), FIREFOX, ReadOptions(), edit_entry)
    assert patched.content == create_document("a,c")
    assert [note.partition(": ")[2] for note in patched.notes] == ['2 tags on 1 link, such as "b".']


def test_firefox_tag_is_truncated_by_utf16_code_units():
    patched = patch_bytes(create_backup(create_folder("", [create_bookmark(A)])).encode(), FIREFOX, {A: ["🙂" * 51]})
    assert list_entries(patched.content, FIREFOX) == [(A, ["🙂" * 50], [])]
    assert len(patched.notes) == 1


def test_an_old_firefox_backup_keeps_its_tags_as_folders():
    tag_folders = [
        create_folder("shared", [create_bookmark(url, index=index) for index, url in enumerate(URLS)], id=7),
        create_folder("removed", [create_bookmark(A)], id=8, index=1),
        create_folder("grown", [create_bookmark(C)], id=9, index=2),
    ]
    menu = create_folder("menu", list(map(create_bookmark, URLS)))
    text = create_backup(menu, create_folder("Tags", tag_folders, root="tagsFolder", id=4))

    patched = patch_text(text, FIREFOX, {A: ["shared", "grown", "new"], B: None})

    new_menu, tags_root = json.loads(patched)["children"]
    assert new_menu == create_folder("menu", [create_bookmark(A), create_bookmark(C)])
    urls_by_tag = {folder["title"]: [node["uri"] for node in folder["children"]] for folder in tags_root["children"]}
    assert urls_by_tag == {"shared": [A, C], "grown": [C, A], "new": [A]}
    new_folder = tags_root["children"][-1]
    assert (new_folder["id"], new_folder["parent"], new_folder["index"]) == (11, 4, 3)
    assert (new_folder["children"][0]["id"], new_folder["children"][0]["parent"]) == (12, 11)
