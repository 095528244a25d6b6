"""What the readers state about a file besides its rows."""

import json

import pytest
from reader_helpers import make_link, make_netscape_html, read_export_case, read_table

from isid_tui.model.entries import DocumentFormat

NOT_A_LINK = "not a link (a script, a saved search or a note)"
PINBOARD_POST = {"href": "http://a", "extended": "", "shared": "yes"}
HISTORY = "url,title,visit count\nhttp://a,A,3\n"
FIREFOX_TOOLBAR = {
    "root": "toolbarFolder",
    "lastModified": 1700000000000000,
    "children": [
        {"uri": "http://a", "keyword": "a", "guid": "x", "index": 0},
        {"type": "text/x-moz-place-separator"},
        {"title": "Empty", "type": "text/x-moz-place-container"},
    ],
}
FIREFOX_JSON = json.dumps({"root": "placesRoot", "children": [FIREFOX_TOOLBAR]})
XBEL = """<xbel><folder><title>Empty</title></folder><separator/>
<bookmark href="http://a" id="1" visited="2024-01-01" added="2023-01-01" modified="2024-01-01"/></xbel>"""


def get_facts(content, name="dump", **options):
    return read_table(content, name, **options)[1]


def make_shaarli_export(selection):
    heading = f"<H1>Shaarli export of {selection} bookmarks on Mon, 01 Jan 24 10:00:00 +0100</H1>"
    return f"{heading}<DL>{make_link('http://a')}</DL>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_netscape_html(make_link("http://a")), DocumentFormat.NETSCAPE_HTML),
        ('<title>Pocket Export</title><ul><li><a href="http://a">a</a></ul>', DocumentFormat.LIST_HTML),
        (json.dumps([PINBOARD_POST]), DocumentFormat.PINBOARD_JSON),
        ('<posts><post href="http://a"/></posts>', DocumentFormat.POSTS_XML),
        (FIREFOX_JSON, DocumentFormat.FIREFOX_JSON),
        ('{"bookmarks": [{"content": {"url": "http://a"}}]}', DocumentFormat.KARAKEEP_JSON),
        (XBEL, DocumentFormat.XBEL),
        ("url\ttags\nhttp://a\tx\n", DocumentFormat.CSV),
        ("http://a,2024-01-01\n", DocumentFormat.CSV),
        ("userId,movieId,tag,timestamp\n1,2,x,1700000000\n", None),
        ("2024-01-01 10:00:00\t1\t2\tx\n", None),
        ('[{"url": "http://a"}]', None),
        (HISTORY, None),
        (json.dumps([PINBOARD_POST | {"password": ""}]), None),
        ('{"bookmarks": [{"content": {"url": "http://a"}}], "user": {"password": "x"}}', None),
    ],
)
def test_document_format_is_detected(content, expected):
    assert get_facts(content).document_format == expected


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("url\nhttp://a\n", "pocket.csv", True),
        ("url\nhttp://a\n", "part_000000.csv", False),
        ('[{"url": "http://a"}]', "metadata_0_to_20.json", False),
        (make_shaarli_export("all"), "dump", True),
        (make_shaarli_export("public"), "dump", False),
        (make_shaarli_export("private"), "dump", False),
        (make_netscape_html(make_link("http://a")).removesuffix("</DL>"), "dump", False),
        ('url,title,tags\nhttp://a,A,x\nhttp://b,"cut', "dump", False),
        ('{"url": "http://a"}\n{"url": "ht', "dump", False),
        ('{"next": null, "previous": null, "results": [{"url": "http://a"}]}', "dump", True),
        ('{"next": "http://n", "results": [{"url": "http://a"}]}', "dump", False),
        ('{"next": null, "previous": "http://p", "results": [{"url": "http://a"}]}', "dump", False),
        ('<posts tag="rye"><post href="http://a"/></posts>', "dump", False),
        ("<rss><channel><item><link>http://a</link></item></channel></rss>", "dump", False),
        ('[{"u": "http://a", "d": "A", "dt": "2024-01-01"}]', "dump", False),
        (HISTORY, "dump", False),
    ],
)
def test_is_complete_is_false_for_partial_exports(content, name, expected):
    assert get_facts(content, name).is_complete is expected


def test_only_visits_are_history():
    assert get_facts(HISTORY).is_history
    assert not get_facts("url\nhttp://a\n").is_history


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_netscape_html(make_link("http://a") + make_link("?note", 'PRIVATE="1"')), True),
        (make_netscape_html(make_link("http://a", 'PRIVATE="1"') + make_link("?note")), False),
        ("url,shared\nhttp://a,yes\n,\n", False),
        ("url,private\nhttp://a,no\nhttp://b,yes,surplus\n", True),
        (json.dumps([PINBOARD_POST, PINBOARD_POST | {"href": "javascript:1", "tags": ".gift"}]), True),
    ],
)
def test_private_skipped_entries_are_detected(content, expected):
    assert get_facts(content).has_private_skipped_entries is expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_netscape_html(make_link("http://a", 'ADD_DATE="1700000000"')), None),
        (
            make_netscape_html(
                make_link("http://a", 'LAST_MODIFIED="1600000000"') + make_link("b", 'LAST_MODIFIED="7000000000"')
            ),
            1600000000,
        ),
        (make_netscape_html(f'<DT><H3 LAST_MODIFIED="1700000000">F</H3><DL>{make_link("http://a")}</DL>'), 1700000000),
        (make_shaarli_export("all"), 1704099600),
        ('<posts update="2024-01-01T00:00:00Z"><post href="http://a"/></posts>', 1704067200),
        ("url,created,updated\nhttp://a,2020-01-01,2024-01-01\n", 1704067200),
        ("url,created,updated\nhttp://a,2020-01-01,03/04/2024\n", None),
        (FIREFOX_JSON, 1700000000),
    ],
)
def test_last_modified_is_the_latest_past_modification_time(content, expected):
    assert get_facts(content).last_modified == expected


@pytest.mark.parametrize(
    ("name", "fields", "entries"),
    [
        ("firefox.html", {"toolbar position": 3, "SHORTCUTURL": 1}, {"separator": 1, NOT_A_LINK: 2}),
        ("linkding.html", {"LAST_MODIFIED": 4, "separate note fields": 1}, {}),
        ("raindrop.csv", {"separate note fields": 1}, {}),
        ("karakeep.json", {}, {"no address": 1}),
        ("pinboard.json", {}, {}),
        ("pocket-status.csv", {}, {}),
    ],
)
def test_unstored_fields_and_entries_of_exports_are_counted(name, fields, entries):
    facts = read_export_case(name)[1]
    assert (facts.unstored_fields, facts.unstored_entries) == (fields, entries)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (FIREFOX_JSON, {"keyword": 1, "toolbar position": 1}),
        ("* [[http://a][A]]\n:PROPERTIES:\n:ID: 1\n:RATING: 5\n:END:\n", {"RATING": 1}),
        (XBEL, {"visited": 1, "modified": 1}),
        (
            make_netscape_html(make_link("http://a", 'ICON="data:x" NEW_FIELD="y" FEED="false"')),
            {"ICON": 1, "NEW_FIELD": 1},
        ),
        ("id,url,rating,cover\n1,http://a,5,\n2,http://b,0,\n", {"rating": 1}),
        ("url,archived,status\nhttp://a,http://copy,draft\n", {"archived": 1, "status": 1}),
        (
            '[{"url": "http://a", "marks": [{"quote": "q"}], "image": {"src": "s", "alt": "a"}}]',
            {"marks": 1, "image": 1},
        ),
    ],
)
def test_unstored_fields_are_found_by_content(content, expected):
    assert get_facts(content).unstored_fields == expected


@pytest.mark.parametrize(
    "content", [FIREFOX_JSON, XBEL, make_netscape_html(f"<DT><H3>E</H3><DL></DL><HR>{make_link('http://a')}")]
)
def test_separators_and_empty_folders_are_counted(content):
    assert get_facts(content).unstored_entries == {"separator": 1, "empty folder": 1}


def test_categories_are_unstored_with_no_folders():
    assert get_facts("url,tags,category\nhttp://a,x,food\n", folders=False).unstored_fields == {"category": 1}
