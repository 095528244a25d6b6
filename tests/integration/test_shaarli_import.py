"""Exports links from Shaarli, edits the export with isid, imports it, and compares Shaarli's own state."""

import pytest
from export_editing import edit_export
from shaarli_driver import Shaarli

VIDEO = "https://example.org/watch?v=1&t=20&copy=2"
GIFT = "https://example.org/gift"
CLINIC = "https://example.org/clinic"
OLD = "https://example.org/old"
WHEAT = "https://example.org/wheat"
LINKS = [
    {
        "url": VIDEO,
        "title": 'Baker\'s Q&A, "live"',
        "description": 'It\'s "good" & <b>short</b>\n\n  - café 🙂\n  - &amp; stays',
        "tags": ["breads", "q&a"],
    },
    {"url": GIFT, "title": "Public, with a hidden tag", "tags": [".gift", "misc"]},
    {"url": OLD, "title": "To delete", "description": "Its note\nhas two lines", "tags": ["misc"]},
    {"url": "", "title": "A note", "description": "It has no link.", "tags": ["breads"], "private": True},
    {"url": CLINIC, "title": "Clinic", "description": "Tuesday", "tags": ["misc"], "private": True},
    {"url": WHEAT, "title": "Wheat", "tags": ["bread"]},
]
COMMANDS = [["merge", "breads", "bread"], ["tag", GIFT, "r&d", "l'été"], ["untag", CLINIC, "misc"], ["drop", OLD]]
EXPECTED_TAGS = {VIDEO: ["bread", "q&a"], GIFT: [".gift", "l'été", "misc", "r&d"], CLINIC: []}


@pytest.fixture
def shaarli(tmp_path):
    instance = Shaarli(tmp_path / "instance")
    for day, link in enumerate(LINKS, 1):
        instance.call_api("POST", "/links", {"private": False, "created": f"2024-01-0{day}T10:00:00+00:00"} | link)
    return instance


def read_links(shaarli, ignored_fields=()):
    """Each link by its URL. An import sets `updated`, and trims a description."""
    links = shaarli.call_api("GET", "/links?limit=all")
    normalized = [link | {"tags": sorted(link["tags"]), "description": link["description"].strip()} for link in links]
    return {
        link["url"]: {name: value for name, value in link.items() if name not in ("updated", *ignored_fields)}
        for link in normalized
    }


def apply_expected_tags(links):
    return {url: link | {"tags": EXPECTED_TAGS.get(url, link["tags"])} for url, link in links.items()}


def create_edited_export(shaarli, isid, directory):
    path = directory / "bookmarks.html"
    path.write_bytes(shaarli.export_html())
    return edit_export(isid, path, COMMANDS).read_bytes()


def test_importing_with_overwrite_changes_only_the_edited_tags(shaarli, isid, tmp_path):
    original = read_links(shaarli)

    shaarli.import_html(create_edited_export(shaarli, isid, tmp_path), overwrite=True)

    assert (original[CLINIC]["private"], original[GIFT]["private"]) == (True, False)
    # An import deletes nothing, so the dropped link is still there.
    assert read_links(shaarli) == apply_expected_tags(original)


def test_importing_into_an_empty_instance_changes_only_the_edits(shaarli, isid, tmp_path):
    ignored_fields = ("id", "shorturl")
    expected = apply_expected_tags(read_links(shaarli, ignored_fields))
    del expected[OLD]
    content = create_edited_export(shaarli, isid, tmp_path)
    for link in read_links(shaarli).values():
        shaarli.call_api("DELETE", f"/links/{link['id']}")

    shaarli.import_html(content, overwrite=False)

    assert read_links(shaarli, ignored_fields) == expected


def test_shaarli_damages_its_own_export_on_import(shaarli):
    """The manual warns of these two losses, which occur without isid."""
    link = {"url": "https://example.org/html", "description": "Use <p> here\nand here", "tags": ["HTML"]}
    shaarli.call_api("POST", "/links", link)

    shaarli.import_html(shaarli.export_html(), overwrite=True)

    imported = read_links(shaarli)[link["url"]]
    assert (imported["description"], imported["tags"]) == ("Use and here", ["html"])
