"""Directories and zips, default user names, and reloading a file."""

import gzip
import re
import zipfile
from pathlib import Path

import duckdb
import pytest
from reader_helpers import CLEAN_CSV, load_content, make_link, make_netscape_html, write_directory

import isid_tui
from isid_tui import IsidError
from isid_tui.library.loading import loader
from isid_tui.readers import decoding, raw_rows


def test_directory_or_zip_loads_one_user_per_export():
    files = {
        "ann.html": make_netscape_html(make_link("http://a")),
        "bo/Bookmarks.json": '[{"url": "http://a", "tags": []}]',
        "README.txt": "Ours.",
        ".DS_Store": "x",
    }
    files |= {f"cy/part_00000{n}.csv": f"url,tags\nhttp://{n},b\n" for n in range(2)}
    with zipfile.ZipFile("team.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(f"team/{name}", content)
        archive.extractall()
    for path in ("team", "team.zip"):
        assert {row["user"]: row["urls"] for row in isid_tui.open(path).users()} == {
            "ann": 1,
            "bo/Bookmarks": 1,
            "cy": 2,
        }
    assert isid_tui.open("team", user="all").users().column("user") == ["all"]


@pytest.mark.parametrize(
    ("name", "user"),
    [
        ("ann.csv.gz", "ann"),
        ("ann.TXT.json", "ann"),
        ("ann.md", "ann"),
        ("example.org.html", "example.org"),
        ("example.org.zip", "example.org"),
        ("feed.rss.xml", "feed.rss"),
        ("ann.2020", "ann.2020"),
    ],
)
def test_user_is_the_file_name_without_extensions(name, user):
    assert load_content("url\nhttp://a\n", name)[0][0]["user"] == user


def read_stored_texts():
    with duckdb.connect("l.duckdb", read_only=True) as library:
        tables = ("users", "urls", "titles", "spellings")
        return {table: {text for (text,) in library.sql(f"SELECT text FROM {table}").fetchall()} for table in tables}


def test_unreadable_file_is_skipped_and_reported_while_others_load(monkeypatch):
    monkeypatch.setattr(raw_rows, "BATCH_SIZE", 1)
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 10)
    unreadable_files = {
        "broken.json": '[{"url": ',
        "cut.gz": gzip.compress(CLEAN_CSV.encode())[:-12],
        "half.xbel": '<xbel>\n<bookmark href="http://half"/>\n<bookmark href="http://way"/>\n\n\n<folder></xbel>',
        "README.md": "- [Our site](http://us)",
        "table.csv": "wer,wo\nme,http://b\n",
    }
    reports = isid_tui.load(write_directory(unreadable_files | {"z.csv": "url\nhttp://a\n"}), db="l.duckdb")
    assert {Path(report.name).name for report in reports if report.status == "passed over" and report.warnings} == set(
        unreadable_files
    )
    assert "by itself" in reports[-2].warnings[1]
    assert read_stored_texts() == {"users": {"z"}, "urls": {"http://a"}, "titles": {""}, "spellings": set()}


def test_corrupt_zip_member_does_not_affect_other_members():
    with zipfile.ZipFile("team.zip", "w") as archive:
        archive.writestr("ann.csv", "url\nhttp://spoilt\n")
        archive.writestr("bo.csv", "url\nhttp://a\n")
    Path("team.zip").write_bytes(Path("team.zip").read_bytes().replace(b"spoilt", b"SPOILT"))
    corrupt_report, intact_report = isid_tui.load("team.zip", db="l.duckdb")
    assert ("cannot be unpacked" in corrupt_report.warnings[0], intact_report.loaded) == (True, 1)


def test_column_option_for_one_file_does_not_affect_others_in_the_directory():
    files = {"ann.csv": "wo,tags\nhttp://a,b\n", "bo.csv": "url,tags\nhttp://b,c\n", "cy.txt": "http://c\n"}
    assert isid_tui.open(write_directory(files), columns={"url": "wo"}).posts().column("tags") == [["b"], ["c"], []]


def load_with_previous_readers(monkeypatch, path):
    """Before passwords, visits and deleted bookmarks were known, and while an author was the user."""
    from isid_tui.readers import layouts
    from isid_tui.readers.schema import columns, sensitive

    with monkeypatch.context() as patch:
        patch.setattr(loader, "READER_VERSION", 1)
        patch.setitem(layouts.DEFAULT_COLUMN_NAMES, "user", "author")
        patch.setattr(sensitive, "is_password", lambda name: False)
        patch.setattr(sensitive, "has_history_columns", lambda names: False)
        patch.setattr(columns.BatchColumns, "get_deleted_mask", lambda self: self._union_masks([]))
        isid_tui.load(path, db="l.duckdb")


def test_reload_replaces_all_data_read_by_a_previous_version(monkeypatch):
    files = {
        "ann.csv": "url,author,tags,deleted\nhttp://a,stale-user,b,\nhttp://stale,stale-user,stale-tag,yes\n",
        "history.csv": "url,visit_count\nhttp://stale-visit,1\n",
        "logins.csv": "url,password,notes\nhttp://stale-bank,x,stale-note\n",
    }
    Path("other.csv").write_text("url,tags\nhttp://other,c\n")
    isid_tui.load("other.csv", db="l.duckdb")
    load_with_previous_readers(monkeypatch, write_directory(files))
    assert len(isid_tui.open("l.duckdb").posts()) == 5
    with pytest.raises(IsidError, match="isid sources --remove 4"):
        isid_tui.load("team/logins.csv", db="l.duckdb")

    ann, history, logins = isid_tui.load("team", db="l.duckdb")
    assert "by another version of isid. This load replaces" in ann.warnings[-1]
    assert history.warnings[-1] == logins.warnings[-1] == "It was loaded before. Its posts from that load are removed."
    assert [(post["user"], post["url"]) for post in isid_tui.open("l.duckdb").posts()] == [
        ("other", "http://other"),
        ("ann", "http://a"),
    ]
    assert not re.search(b"stale-(visit|bank|note)", Path("l.duckdb").read_bytes())
    assert not isid_tui.open("l.duckdb").search("stale")
    assert isid_tui.load("team", db="l.duckdb")[0].status == "already loaded"


def test_failed_reload_with_other_options_keeps_the_previous_posts():
    files = {"ann.csv": "wo,tags\nhttp://a,b\n", "bo.csv": "url,tags\nhttp://b,c\n"}
    isid_tui.load(write_directory(files), db="l.duckdb", columns={"url": "wo"})
    ann, bo = isid_tui.load("team", db="l.duckdb")
    assert (ann.warnings[-1], bo.loaded) == ("It was loaded before. Its posts from that load are kept.", 1)
    assert isid_tui.open("l.duckdb").posts().column("url") == ["http://a", "http://b"]
