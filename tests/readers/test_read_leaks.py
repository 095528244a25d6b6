"""Browser profiles, sources with unmarked private links, and the scope of `--column private=`."""

import json
import shutil
from pathlib import Path

import pytest
from reader_helpers import (
    CASES,
    load_column,
    make_link,
    make_netscape_html,
    read_export_case,
    read_table,
    write_directory,
)

import isid_tui

BOOKMARKS = make_netscape_html(make_link("http://bookmark"))
CHROME_BOOKMARKS = json.dumps({"roots": {"other": {"children": [{"url": "http://bookmark"}]}}})
ADD_ON_DATA = '[{"url": "http://leak", "title": "Saved by an add-on"}]'
KARAKEEP_HTML = (CASES / "export" / "karakeep.html").read_text()


def make_firefox_backup(url):
    return json.dumps({"root": "placesRoot", "children": [{"children": [{"uri": url}]}]})


PROFILES = {
    "Firefox": {
        "prefs.js": "",
        "bookmarks.html": BOOKMARKS,
        "tabs.json": ADD_ON_DATA,
        "browser-extension-data/x/storage.js": ADD_ON_DATA,
        "extensions/x/prefs.js": "",
        "extensions/x/bookmarks.html": make_netscape_html(make_link("http://leak")),
    },
    "Firefox backups": {
        "bookmarkbackups/bookmarks-2023-01-01_1_a.json": make_firefox_backup("http://leak"),
        "bookmarkbackups/bookmarks-2024-01-01_1_b.json": make_firefox_backup("http://bookmark"),
    },
    "Chromium": {
        "Bookmarks": CHROME_BOOKMARKS,
        "Bookmarks.bak": CHROME_BOOKMARKS.replace("bookmark", "leak"),
        "Preferences": ADD_ON_DATA,
        "Extensions/x/1.0/rules.json": ADD_ON_DATA,
    },
    "Chromium user data": {
        "Local State": "{}",
        "Default/Bookmarks": CHROME_BOOKMARKS,
        "Default/Extensions/bookmarks.json": ADD_ON_DATA,
        "Crash Reports/last.json": ADD_ON_DATA,
    },
    "Safari": {"History.db": "", "Bookmarks.html": BOOKMARKS, "Tabs/open.txt": "http://leak\n"},
}


def load_privacy_by_url(*paths, **options):
    reports = isid_tui.load(*paths, db="l.duckdb", **options)
    return {post["url"]: post["private"] for post in isid_tui.open("l.duckdb").posts()}, reports


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("browser", PROFILES)
def test_only_bookmark_files_are_read_in_a_profile(browser, is_zipped):
    files = {f"ann/backup/{name}": content for name, content in PROFILES[browser].items()}
    path = write_directory(files | {"bo.csv": "url\nhttp://bo\n"})
    privacy, reports = load_privacy_by_url(shutil.make_archive("team", "zip", path) if is_zipped else path)
    assert privacy == {"http://bookmark": False, "http://bo": False}
    [summary] = [report for report in reports if report.status == "passed over"]
    assert summary.name.endswith("ann/backup/*")
    assert f"{len(files) - 1} file" in summary.warnings[0]


def test_open_tabs_in_a_firefox_profile_are_not_posts():
    privacy, reports = load_privacy_by_url(CASES / "export" / "firefox-profile")
    assert {url.removeprefix("https://example.org/") for url in privacy} == {"mail", "find?q=%s", "rye"}
    assert len(reports) == 2


def test_a_team_directory_with_a_browser_file_is_not_a_profile():
    files = {"Bookmarks": CHROME_BOOKMARKS, "bo.csv": "url\nhttp://bo\n", "history/cy.csv": "url\nhttp://cy\n"}
    assert len(load_privacy_by_url(write_directory(files))[0]) == 3


@pytest.mark.parametrize(
    "content",
    [
        (CASES / "export" / "firefox-profile" / "sessionstore.jsonlz4").read_bytes(),
        '{"windows": [{"tabs": [{"url": "http://leak"}]}]}',
        '{"url": "http://leak", "windowId": 1}\n' * 2,
    ],
    ids=["Firefox", "add-on", "JSON lines"],
)
def test_session_is_private_alone_and_skipped_in_a_directory(content):
    table, facts = read_table(content, "renamed", columns={"private": ""})
    assert set(table["private"].to_pylist()) == {True}
    assert (facts.is_history, facts.is_complete) == (True, False)
    assert load_privacy_by_url(write_directory({"a": content, "b.html": BOOKMARKS}))[0] == {"http://bookmark": False}


def test_bookmarks_about_windows_and_tabs_are_public():
    assert load_column('{"windows": [{"url": "http://a"}], "tabs": [{"url": "http://b"}]}', "private") == [False, False]


def test_explicit_profile_data_file_is_private_and_directory_is_rejected():
    write_directory(PROFILES["Firefox"], "profile")
    privacy, _ = load_privacy_by_url("profile/tabs.json", "profile/bookmarks.html")
    assert privacy == {"http://leak": True, "http://bookmark": False}
    with pytest.raises(isid_tui.IsidError, match="browser profile"):
        isid_tui.load("profile/browser-extension-data", db="other.duckdb")


@pytest.mark.parametrize(
    "content",
    [
        KARAKEEP_HTML,
        KARAKEEP_HTML.replace('TAGS="health"', ""),
        KARAKEEP_HTML.replace("\n", "\r\n"),
        (CASES / "karakeep-spaced-tags.html").read_text(),
    ],
    ids=["Karakeep", "untagged", "CRLF", "Espial"],
)
def test_flat_html_without_marks_is_private(content):
    assert set(load_column(content, "private")) == {True}
    assert set(load_column(content, "private", columns={"private": ""})) == {False}


@pytest.mark.parametrize(
    "content",
    [
        KARAKEEP_HTML.replace('TAGS="health"', 'ICON="data:x"'),
        KARAKEEP_HTML.replace("    <DT>", '    <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Bar</H3><DL></DL>\n    <DT>'),
        (CASES / "karakeep-spaced-tags.html").read_text().replace("    <DT>", "        <DT>"),
    ],
    ids=["Chrome with icons", "Chrome with a toolbar", "isid 0.2"],
)
def test_html_of_browsers_and_isid_is_public(content):
    assert set(load_column(content, "private")) == {False}


def test_shaarli_feed_has_direct_urls_and_notes():
    rows = read_export_case("shaarli-feed.atom")[0].to_pylist()
    assert [(row["url"], row["notes"], row["text"], row["private"]) for row in rows] == [
        ("https://example.org/clinic", "My note.", "", True),
        ("https://example.org/rye", "Another note.", "", True),
    ]


def test_shaarli_rss_trailer_is_parsed_in_any_language():
    description = 'Note\n\n<br>&#8212; <a href="http://a?x=1&amp;y=2" title="Lien direct">Lien direct</a>'
    item = f"<guid>http://s/shaare/A</guid><link>http://s/shaare/A</link><description><![CDATA[{description}]]></description>"
    [row] = read_table(f"<rss><channel><generator>Shaarli</generator><item>{item}</item></channel></rss>")[
        0
    ].to_pylist()
    assert (row["url"], row["notes"]) == ("http://a?x=1&y=2", "Note")


MARKED_FILES = {
    "table.csv": "url,private,flag\nhttp://marked,yes,no\n",
    "headerless.csv": "http://marked,private\n",
    "marked.html": make_netscape_html(make_link("http://marked", 'PRIVATE="1"')),
    "shared.json": '[{"url": "http://marked", "shared": false}]',
}


@pytest.mark.parametrize("kind", ["files", "directory", "zip"])
@pytest.mark.parametrize("name", MARKED_FILES)
def test_privacy_marks_cannot_be_disabled_in_a_multi_file_load(name, kind):
    directory = write_directory({name: MARKED_FILES[name], "karakeep.html": KARAKEEP_HTML})
    paths = {
        "files": list(Path(directory).iterdir()),
        "directory": [directory],
        "zip": [shutil.make_archive("team", "zip", directory)],
    }
    privacy, _ = load_privacy_by_url(*paths[kind], columns={"private": "", "shared": ""})
    assert privacy == {"http://marked": True, "https://example.org/clinic": False}


def test_private_column_option_does_not_override_a_privacy_mark_in_a_directory():
    privacy, _ = load_privacy_by_url(
        write_directory({"table.csv": MARKED_FILES["table.csv"]}), columns={"private": "flag"}
    )
    assert privacy == {"http://marked": True}


def test_private_column_can_be_disabled_in_a_single_file_load():
    assert load_column(MARKED_FILES["table.csv"], "private", columns={"private": ""}) == [False]
