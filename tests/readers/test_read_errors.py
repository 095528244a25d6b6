"""Error messages for unreadable files, and the options that they suggest."""

import gzip
import re
import shlex
from pathlib import Path

import pytest
from reader_helpers import CLEAN_CSV, load_content, make_link, make_netscape_html

import isid_tui
from isid_tui import IsidError


def test_empty_or_truncated_file_gives_a_warning():
    assert (
        load_content(make_netscape_html(""))[1].warnings
        == load_content("[]")[1].warnings
        == load_content("url,tags\n")[1].warnings
        == ["This file has no links."]
    )
    assert "cut short" in load_content(make_netscape_html(make_link("http://a"))[:-6])[1].warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ('// mine\n[{"url": "http://a"}]', "line 1: the JSON is invalid"),
        ('{"name": "app", "version": "1", "repository": {"url": "http://a"}}', "no list of bookmarks"),
        ('<xbel>\n<bookmark href="a&b"/></xbel>', "line 2: the XML is broken"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not a bookmark file"),
        ("<html><body><a href='http://a'>page</a>", "not a bookmark export"),
        ('[\n{"url": "http://a"},\n{"url": ', "line 3: the JSON is invalid"),
        (gzip.compress(CLEAN_CSV.encode())[:-12], "cannot be unpacked"),
        ("[" * 100_000, "nested more than"),
        (make_netscape_html("<DL>" * 200), "nested more than"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x")))), "nested more than"),
        ("url,tag\n" + "".join(f"http://a,t{n}\n" for n in range(1_001)), "more than 1,000 tags"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_error_names_the_file_and_the_cause(content, message):
    with pytest.raises(IsidError, match=f"^dump.*{message}"):
        load_content(content)
    assert not Path("l.duckdb").exists()


@pytest.mark.parametrize(
    "content",
    [
        "wer,wo genau,was\nme,http://a,b\n",
        "Meine Links\nwer;wo;was\nme;http://a;b\n",
        '[{"it\'s at": "http://a", "image": {"url": "http://no"}}]',
        '{"saves": [{"page": {"target": "http://a"}}]}',
        "url,time\nhttp://a,03/04/2020\n",
        "url,tags\nhttp://a,b\n".encode("utf-16le"),
        ("url,title\n" + "http://a,музыка и программирование\n" * 10).encode("cp1251"),
    ],
    ids=range(7),
)
def test_option_suggested_by_an_error_fixes_the_load(content):
    from isid_tui.cli.main import isid

    with pytest.raises(IsidError) as error_info:
        load_content(content)
    suggested_option = re.search(r"--\w+ ('.*'|\S+)", str(error_info.value))[0]
    isid.main(["load", "dump", "--db", "l.duckdb", *shlex.split(suggested_option)], standalone_mode=False)
    assert isid_tui.open("l.duckdb").posts().column("url") == ["http://a"]


def test_column_option_naming_a_missing_column_raises():
    with pytest.raises(IsidError, match=r"--column tags=was names no column\. It has: url, title"):
        load_content("url,title\nhttp://a,b\n", columns={"tags": "was"})
