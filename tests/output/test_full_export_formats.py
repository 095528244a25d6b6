"""Each export format, read back by isid and by independent parsers, and the losses that are reported."""

import csv
import json
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from isid_tui.api.export.read_back import read_entries
from isid_tui.model.entries import ExportedSource, ExportEntry, SourceFacts
from isid_tui.output.export.full.formats import EXPORT_FORMATS
from isid_tui.output.export.full.losses import find_losses, list_importer_warnings

CASES = Path(__file__).parents[1] / "cases" / "export"
BASIC_ENTRY = ExportEntry("ann", "https://example.org/a?x=1&copy=2", 'Q&A "<b>"', "One\nTwo", "2024-01-02T10:00:00Z")
FULL_ENTRY = replace(
    BASIC_ENTRY,
    tags=["bread", "rye"],
    folder=["Food", "AC/DC"],
    folder_tags=["Food", "AC/DC"],
    unread=True,
    archived=True,
    favorite=True,
)
FOLDER_LOST = "1 link: the folder is lost."
UNREAD_LOST, ARCHIVED_LOST, FAVORITE_LOST = (
    f"1 link: the {flag} flag is lost." for flag in ("unread", "archived", "favorite")
)


def write_export(name, entries):
    path = Path(f"out.{EXPORT_FORMATS[name].extensions[0]}")
    lines = EXPORT_FORMATS[name].write_lines(entries, "It has private links. See --public")
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def list_losses(name, entries, sources=()):
    return find_losses(entries, sources, write_export(name, entries), EXPORT_FORMATS[name])


class AnchorParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.anchors = []
        self.element_names = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.element_names.append(tag)
        if tag == "a":
            self.anchors.append(dict(attributes))


@pytest.mark.parametrize("name", EXPORT_FORMATS)
def test_basic_fields_round_trip(name):
    entries = [
        replace(BASIC_ENTRY, tags=["bread", "日本語"]),
        ExportEntry("ann", "https://example.org/b", private=True),
    ]
    assert read_entries(write_export(name, entries), "ann") == entries
    assert list_losses(name, entries) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("html", [ARCHIVED_LOST, FAVORITE_LOST]),
        ("linkding", [FOLDER_LOST, FAVORITE_LOST]),
        ("pinboard", [FOLDER_LOST, ARCHIVED_LOST, FAVORITE_LOST]),
        ("xml", [FOLDER_LOST, ARCHIVED_LOST, FAVORITE_LOST]),
        ("xbel", [UNREAD_LOST, ARCHIVED_LOST, FAVORITE_LOST]),
        ("csv", []),
        ("markdown", []),
    ],
)
def test_only_fields_that_a_format_lacks_are_lost(name, expected):
    assert list_losses(name, [FULL_ENTRY]) == expected


@pytest.mark.parametrize("name", ["html", "linkding", "xbel", "csv", "markdown"])
@pytest.mark.parametrize("tag", ["machine learning", "Paris, France", "=1+1"])
def test_single_tags_round_trip_unsplit(name, tag):
    entries = [replace(BASIC_ENTRY, tags=[tag]), replace(BASIC_ENTRY, url="http://b", tags=["home repair"])]
    assert [entry.tags for entry in read_entries(write_export(name, entries))] == [[tag], ["home repair"]]


@pytest.mark.parametrize("name", ["html", "xbel"])
def test_each_folder_is_written_once_and_reordered_entries_are_not_losses(name):
    paths = [["A", "B"], [], ["C"], ["A"], ["A", "B"]]
    entries = [replace(BASIC_ENTRY, folder=path, title=str(index)) for index, path in enumerate(paths)]
    assert [entry.title for entry in read_entries(write_export(name, entries))] == ["0", "4", "3", "1", "2"]
    assert list_losses(name, entries) == []


def test_html_anchors_have_expected_attributes():
    entries = [replace(FULL_ENTRY, tags=["bread"]), replace(BASIC_ENTRY, private=True, time=None)]
    parser = AnchorParser(write_export("html", entries))
    assert parser.anchors == [
        {"href": BASIC_ENTRY.url, "add_date": "1704189600", "private": "0", "toread": "1", "tags": "bread"},
        {"href": BASIC_ENTRY.url, "private": "1"},
    ]
    assert (parser.element_names.count("h3"), "b" in parser.element_names) == (2, False)


def test_linkding_html_is_flat_and_has_the_archived_tag():
    parser = AnchorParser(write_export("linkding", [FULL_ENTRY]))
    assert parser.anchors[0]["tags"] == "bread,rye,linkding:bookmarks.archived"
    assert "h3" not in parser.element_names


def test_pinboard_json_and_xml_have_the_same_fields():
    [post] = json.loads(write_export("pinboard", [FULL_ENTRY]).read_text())
    root = ElementTree.parse(write_export("xml", [FULL_ENTRY])).getroot()
    assert (post["toread"], post["shared"], post["extended"], post.pop("tags")) == (
        "yes",
        "yes",
        "One\nTwo",
        "bread rye",
    )
    assert (root.attrib, root[0].attrib) == ({"user": "ann"}, post | {"tag": "bread rye"})


def test_xbel_nests_folders_and_marks_private_links():
    root = ElementTree.parse(write_export("xbel", [replace(FULL_ENTRY, private=True)])).getroot()
    bookmark = root.find("folder/folder/bookmark")
    assert [title.text for title in root.iter("title")] == ["Food", "AC/DC", BASIC_ENTRY.title]
    assert (bookmark.get("href"), bookmark.findtext("desc")) == (BASIC_ENTRY.url, BASIC_ENTRY.notes)
    assert bookmark.find("info/metadata/{*}private") is not None


def test_csv_omits_unused_optional_columns_and_escapes_formulas():
    entry = replace(BASIC_ENTRY, title="=cmd()", folder=["=A", "B"], favorite=True)
    with write_export("csv", [entry]).open(newline="") as file:
        [row] = csv.DictReader(file)
    assert list(row) == ["url", "title", "notes", "tags", "time", "user", "private", "folder", "favorite"]
    assert (row["title"], row["folder"], row["favorite"]) == ("'=cmd()", "'=A/B", "true")
    assert list_losses("csv", [entry]) == []


@pytest.mark.parametrize("name", EXPORT_FORMATS)
def test_a_private_tag_is_never_published(name):
    entries = [replace(BASIC_ENTRY, tags=["gift"], private_tags=["gift"])]
    assert read_entries(write_export(name, entries))[0].private
    assert "1 link: flagged private as a whole, because of a private tag." in list_losses(name, entries)


def test_pinboard_export_reports_changed_and_privatized_tags():
    tag_lists = [[".gift"], [".net"], ["machine learning"]]
    entries = [replace(BASIC_ENTRY, url=f"http://{index}", tags=tags) for index, tags in enumerate(tag_lists)]
    entries[0].private_tags = [".gift"]
    assert sorted(list_losses("pinboard", entries)) == [
        "1 link: a tag that starts with . or for: becomes private.",
        '1 link: tags are changed, such as "machine learning".',
    ]


@pytest.mark.parametrize("name", ["html", "linkding", "xbel"])
def test_script_urls_are_left_out(name):
    entries = [BASIC_ENTRY, replace(BASIC_ENTRY, url="java\tscript:alert(1)")]
    assert list_losses(name, entries) == ["1 link: left out, because the URL is a script."]
    assert "alert" not in write_export(name, entries).read_text()


@pytest.mark.parametrize("name", EXPORT_FORMATS)
def test_user_loss_is_reported_for_formats_without_user_field(name):
    is_lost = name in ("html", "linkding", "xbel")
    expected = ["2 links: the user is not named. --user exports one person."] if is_lost else []
    assert list_losses(name, [BASIC_ENTRY, replace(BASIC_ENTRY, user="bo", tags=["b"])]) == expected


def test_losses_outside_written_fields_are_reported():
    entry = replace(BASIC_ENTRY, title="a\x07", folder_tags=["Category"], has_page_text=True, has_later_tags=True)
    assert list_losses("csv", [entry]) == [
        "1 link: the title is changed.",
        "1 link: tags from categories or lists are lost.",
        "1 link: the page text stays in the library.",
        "1 link: tags that were added later take the link's date.",
    ]


def test_whitespace_change_is_reported_as_such():
    assert list_losses("html", [replace(BASIC_ENTRY, title="a  b")]) == [
        "1 link: the title is changed in whitespace only."
    ]


def test_a_new_field_is_compared_without_new_code():
    @dataclass
    class RatedEntry(ExportEntry):
        star_rating: int = 0

    assert list_losses("csv", [RatedEntry("ann", "http://a", star_rating=5)]) == ["1 link: the star rating is lost."]


def test_losses_are_computed_from_the_written_file():
    path = write_export("csv", [replace(BASIC_ENTRY, title="")])
    assert find_losses([BASIC_ENTRY, replace(BASIC_ENTRY, url="http://b")], [], path, EXPORT_FORMATS["csv"]) == [
        "1 link: skipped when isid reads the file back.",
        "1 link: the title is lost.",
    ]


def test_a_file_that_cannot_be_read_back_is_reported():
    [loss] = list_losses("html", [replace(BASIC_ENTRY, folder=["a"] * 2000)])
    assert "cannot read this browser HTML back" in loss


def test_unstored_content_of_sources_is_summed_and_fits_80_columns():
    fields = {"ICON": 1200} | {f"field {index}": 1 for index in range(9)}
    facts = SourceFacts(unstored_fields=fields, unstored_entries={"separator": 2})
    losses = list_losses("csv", [BASIC_ENTRY], [ExportedSource(index, "f", "HTML", facts) for index in (1, 2)])
    assert losses[0].startswith("Source fields lost: ICON (2,400), field 0 (2), ")
    assert losses[-1] == "Source entries lost: separator (4)."
    assert all(f"field {index} (2)" in " ".join(losses) for index in range(9))
    assert max(map(len, losses)) <= 78


def test_reading_back_leaves_no_files(tmp_path):
    path = write_export("csv", [BASIC_ENTRY])
    before = set(tmp_path.rglob("*"))
    assert len(read_entries(path)) == 1
    assert set(tmp_path.rglob("*")) == before


def test_shaarli_warnings_count_undated_and_escaped_links():
    entries = [
        *read_entries(CASES / "safari-undated.html"),
        BASIC_ENTRY,
        replace(BASIC_ENTRY, url="http://b", title="Baker's"),
    ]
    assert list_importer_warnings(entries, EXPORT_FORMATS["html"]) == [
        "2 links: undated, so Shaarli may fail, or use the time of the import.",
        "1 link: Shaarli leaves entities such as &amp; in URLs and titles.",
    ]
    assert list_importer_warnings(entries, EXPORT_FORMATS["csv"]) == []


def test_a_patched_file_with_bare_ampersands_has_no_entity_warning():
    path = CASES / "shaarli.html"
    assert len(list_importer_warnings(read_entries(path), EXPORT_FORMATS["html"])) == 1
    assert list_importer_warnings(read_entries(path), EXPORT_FORMATS["html"], path) == []


def test_linkding_warnings_count_spaces_in_tags_and_repeated_urls():
    assert list_importer_warnings([replace(BASIC_ENTRY, tags=["a b"]), BASIC_ENTRY], EXPORT_FORMATS["linkding"]) == [
        "1 link: linkding turns each space in a tag into -.",
        "1 link: the URL is repeated, and the importer keeps one link.",
    ]


FRAGMENTS = [*"ab é\n\t\"'<>&,;|/\\[]=#*`\x07\u200b\uffff", "&amp;", "</A>", "<DT><A HREF=x>", "]]>", '["', "http://c"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=5).map("".join).map(str.strip)
NAMES = st.lists(TEXTS.filter(bool), max_size=2)
ENTRIES = st.builds(
    ExportEntry, st.just("ann"), st.just(""), TEXTS, TEXTS, tags=NAMES, folder=NAMES, private=st.booleans()
)


@pytest.mark.parametrize("name", EXPORT_FORMATS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(entries=st.lists(ENTRIES, min_size=1, max_size=4))
def test_no_text_adds_removes_or_publishes_a_link(name, entries):
    entries = [replace(entry, url=f"http://example.org/{index}") for index, entry in enumerate(entries)]
    path = write_export(name, entries)
    if name in ("xml", "xbel"):
        ElementTree.parse(path)
    actual = sorted((entry.url, entry.private) for entry in read_entries(path))
    assert actual == [(entry.url, entry.private) for entry in entries]
