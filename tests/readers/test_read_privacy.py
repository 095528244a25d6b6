"""Private and deleted bookmarks, and the rejection of passwords and history."""

import json
import re
from pathlib import Path

import pytest
import writer_parts
from reader_helpers import CASES, load_column, load_content, make_link, make_netscape_html, read_case, write_directory

import isid_tui
from isid_tui import IsidError
from isid_tui.readers.schema.private_tags import get_private_prefixes


@pytest.mark.parametrize(
    "content",
    [
        '[{"url": "1", "tags": [], "is_private": true}, {"url": "2", "tags": [], "private": false}]',
        '[{"url": "1", "tags": [], "meta": {"private": true}}, {"url": "2", "tags": []}]',
        '[{"url": "1", "tags": [], "shared": false}, {"url": "2", "tags": []}]',
        "url,tags,public,visibility\n1,b,yes,private\n2,b,yes,public",
        "url,tags,public\n1,b,\n2,b,x",
        "url,tags,Private bookmark\n1,b,maybe\n2,b,",
        "url,tags,status\n1,b,Private\n2,b,unread",
        make_netscape_html(make_link("1", "PRIVATE") + make_link("2", 'PRIVATE=""')),
        make_netscape_html(make_link("1", 'SHARED="no"') + make_link("2")),
    ],
)
def test_any_privacy_mark_makes_a_post_private(content):
    posts, report = load_content(content)
    assert ([post["private"] for post in posts], report.private) == ([True, False], 1)


PASSWORDS = {
    "Safari": "Title,URL,Username,Password,Notes,OTPAuth\nBank,http://bank,ann,pw1,words,\n",
    "Chrome": "name,url,username,password,note\nbank,http://bank,ann,pw1,\n",
    "Firefox": '"url","username","password","httpRealm"\n"http://bank","ann","pw1",\n',
    "Bitwarden": "folder,name,login_uri,login_username,login_password\nf,Bank,http://bank,ann,pw1\n",
    "1Password": "Title,Url,Username,Password,OTPAuth,Tags\nBank,http://bank,ann,pw1,,money\n",
    "KeePass": '"Account","Login Name","Password","Web Site"\n"Bank","ann","pw1","http://bank"\n',
    "LastPass, as UTF-16": "url\tusername\tpassword\tgrouping\nhttp://bank\tann\t\tg\n".encode("utf-16"),
    "German, under a title": "Meine Konten\nName;Adresse;Passwort\nBank;http://bank;pw1\n",
    "Markdown": "# Logins\n\n| Site | Password |\n|---|---|\n| [Bank](http://bank) | pw1 |\n",
    "Dashlane's personal details": "type,login,date_of_birth,url\nwebsite,ann,2000-01-01,http://bank\n",
    "Bitwarden JSON": '{"items": [{"login": {"uris": [{"uri": "http://bank"}], "password": "pw1"}}]}',
    "1PUX": '{"items": [{"details": {"loginFields": []}, "overview": {"url": "http://bank", "tags": ["t"]}}]}',
    "Firefox JSON": '{"logins": [{"url": "http://bank", "encryptedPassword": "pw1"}]}',
    "JSON lines": '{"url": "http://bank", "Passwort": "pw1"}\n' * 2,
    "Parquet": writer_parts.write_parquet([{"url": "http://bank", "password": "pw1", "time": "2020-01-01"}]),
}
VISITS = {
    "Safari": '{"history": [{"url": "http://clinic", "time_usec": 1734000000000000, "visit_count": 3}]}',
    "Takeout": '{"Browser History": [{"url": "http://clinic", "page_transition": "LINK"}]}',
    "an extension": "order,date,time,title,url,visitCount,typedCount\n1,2020-01-01,10:00,t,http://clinic,1,0\n",
    "by hand": "address,visit date\nhttp://clinic,2020-01-01\n",
    "Edge": "DateTime,NavigatedToUrl,PageTitle\n2020-01-01,http://clinic,t\n",
    "History Trends": "http://clinic\tU1734000000000.5\t0\tA clinic\n",
}
OPTIONS = [{}, {"columns": {"tags": ""}}, {"columns": {"url": "2", "tags": "3", "private": ""}, "user": "me"}]


@pytest.mark.parametrize("options", OPTIONS)
def test_password_and_history_files_in_a_directory_are_skipped(options):
    files = {f"{number}.dat": content for number, content in enumerate([*PASSWORDS.values(), *VISITS.values()])}
    reports = isid_tui.load(
        write_directory(files | {"z.html": make_netscape_html(make_link("http://a"))}), db="l.duckdb", **options
    )
    assert [report.name for report in reports if report.status == "read"] == ["team/z.html"]
    assert all(report.warnings for report in reports[:-1])
    assert not re.search(rb"bank|clinic|pw1", Path("l.duckdb").read_bytes())


@pytest.mark.parametrize("name", PASSWORDS)
def test_password_files_are_rejected_without_suggesting_an_option(name):
    for options in OPTIONS[:2] if "JSON" in name or name == "Parquet" else OPTIONS:
        with pytest.raises(IsidError, match="holds passwords") as error_info:
            load_content(PASSWORDS[name], **options)
        assert "--" not in str(error_info.value)


def test_only_bookmarks_are_read_from_a_safari_export():
    urls = isid_tui.open(CASES / "safari-export.zip", columns={"tags": ""}).posts().column("url")
    assert urls == ["https://example.org/soup", "https://example.org/later"]


def test_explicitly_loaded_history_is_private():
    [post], report = load_content(VISITS["Safari"])
    assert post["private"]
    assert "history of visits" in report.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        "url,tags\nhttp://a,password\n",
        "user,item,tag\nann,film,password\n",
        "password,http://a\n",
        "# Mail, passwords\nOn keys, passwords, and more\n\n- [a](http://a)\n",
        "url,tags,visit_count\nhttp://a,b,3\n",
        "url,title,has_password\nhttp://a,b,no\n",
        '[{"url": "http://a", "password": "", "tags": {"password": {}}, "notes": "\\"password\\": \\"x\\""}]',
    ],
)
def test_bookmarks_that_mention_passwords_are_loaded_as_public(content):
    assert load_column(content, "private") == [False]


@pytest.mark.parametrize(
    "content",
    [
        '[{"url": "http://a"}, {"url": "http://b", "is_deleted": true}]',
        "url,deleted_at\nhttp://a,0001-01-01T00:00:00Z\nhttp://b,2020-01-01\n",
        "url,state\nhttp://a,Archived\nhttp://b,DELETED\n",
        "url,excerpt,cover,folder\nhttp://a,,,Tea\nhttp://b,,,Trash\n",
        json.dumps(
            [{"link": f"http://{n}", "excerpt": "", "cover": "", "collectionId": i} for n, i in (("a", 1), ("b", -99))]
        ),
        json.dumps({"list": {n: {"item_id": n, "given_url": f"http://{n}", "status": s} for n, s in ("a1", "b2")}}),
        '{"Tea": [{"url": "http://a"}], "Trash": [{"url": "http://b"}]}',
        make_netscape_html(
            f"<DT><H3>Bin art</H3><DL><DT><H3>Trash</H3><DL>{make_link('http://a')}</DL></DL>"
            f"<DT><H3>Papierkorb</H3><DL>{make_link('http://b')}</DL>"
        ),
        make_netscape_html(make_link("http://a") + make_link("http://b", title="Old (DELETED)")),
        '<xbel><bookmark href="http://a"/><folder><title>Trash</title><bookmark href="http://b"/></folder></xbel>',
    ],
)
def test_deleted_bookmarks_are_skipped_and_counted(content):
    posts, report = load_content(content)
    assert ([post["url"] for post in posts], list(report.skipped)) == (["http://a"], ["deleted"])


def test_vivaldi_trash_is_skipped():
    assert [post["title"] for post in read_case("vivaldi-trash.json")[0]] == ["A", "B"]


@pytest.mark.parametrize(
    "content",
    [
        '[{"private": true, "links": [{"url": "1", "private": false}]}, {"links": [{"url": "2"}]}]',
        '{"private": [{"url": "1"}], "public": [{"url": "2"}]}',
        '[{"page": {"url": "1", "private": true}, "private": false}, {"page": {"url": "2"}}]',
        '<posts><post href="1" status="1" shared="yes"/><post href="2" status="0"/></posts>',
        "URL,Selection,Folder\ninstapaper://private-content/1,,\nhttp://a,,\n",
        json.dumps([{f"f{n}": 1 for n in range(400)} | {"url": "1", "private": True}, {"url": "2"}]),
    ],
    ids=range(6),
)
def test_nested_and_tool_specific_privacy_marks_are_detected(content):
    assert load_column(content, "private") == [True, False]


def test_linkwarden_uses_direct_collection_privacy_and_omits_private_parent_names():
    assert [post["private"] for post in read_case("linkwarden-private.json")[0]] == [True, False]
    collections = [
        {"id": 1, "name": "Health", "links": [{"url": "1"}]},
        {"id": 2, "name": "Open", "parentId": 1, "isPublic": True, "links": [{"url": "2"}]},
    ]
    posts, _ = load_content(json.dumps({"collections": collections}))
    assert [(post["tags"], post["private"]) for post in posts] == [(["Health"], True), (["Open"], False)]


def make_feed(metadata):
    return f"<rss><channel>{metadata}<item><link>http://a</link></item></channel></rss>"


@pytest.mark.parametrize(
    "content",
    [
        "<TITLE>Raindrop.io Bookmarks</TITLE>" + make_netscape_html(make_link("http://a")),
        "<H1>Bookmarks for ann from Scuttle</H1>" + make_netscape_html(make_link("http://a")),
        '<?xml version="1.0" standalone="yes" ?><posts user="ann"><post href="http://a"/></posts>',
        "<!DOCTYPE NETSCAPE-Bookmark-file-1><META x><TITLE>Bookmarks</TITLE><H1>Bookmarks</H1><DL>"
        + make_link("http://a"),
        make_feed("<title>All bookmarks</title>"),
        make_feed("<title>Pinboard (ann)</title><link>https://pinboard.in/u:ann/private/</link>"),
        make_feed("<generator>Shaarli</generator>"),
        make_feed("<generator>wallabag</generator>"),
        make_feed("<generator>Karakeep</generator>"),
        make_feed("<link>https://app.raindrop.io/my/1</link>"),
        '<feed><id>https://ace.example/lists/2/feed</id><entry><link href="http://a"/></entry></feed>',
        '[{"u": "http://a", "d": "", "dt": "", "t": []}]',
        '[{"url": "http://a", "tag_names": [], "is_archived": false}]',
    ],
)
def test_exports_without_privacy_marks_are_private_by_default(content):
    assert load_column(content, "private") == [True]
    assert load_column(content, "private", columns={"private": ""}) == [False]


@pytest.mark.parametrize(
    ("content", "prefixes"),
    [
        ((CASES / "pinboard-dot-tag.json").read_text(), (".", "for:")),
        ('[{"href": "http://a", "description": "", "shared": "yes"}]', (".", "for:")),
        ('[{"u": "http://a", "d": "", "dt": "", "t": []}]', (".", "for:")),
        ('<posts user="a"><post href="http://a" shared="yes"/></posts>', (".", "for:")),
        ("<TITLE>Pinboard Bookmarks</TITLE>" + make_netscape_html(make_link("http://a")), (".", "for:")),
        (make_feed("<title>Pinboard (ann)</title>"), (".", "for:")),
        ("<H1>Shaarli export of all bookmarks on Sat</H1>" + make_netscape_html(make_link("http://a")), (".",)),
        ("<!-- Shaarli all bookmarks export on 2016 -->" + make_link("http://a"), (".",)),
        ('[{"url": "http://a", "shorturl": "x", "private": false}]', (".",)),
        (make_feed("<generator>Shaarli</generator>"), (".",)),
        ('<posts user="a"><post href="http://a" private="no" shared="yes"/></posts>', ("for:",)),
        (make_netscape_html(make_link("http://a", title="Shaarli and Pinboard")), ()),
        ("url,tags\nhttp://a,.net\n", ()),
    ],
)
def test_source_format_determines_private_tag_prefixes(content, prefixes):
    [post], report = load_content(content, columns={"private": ""})
    assert (get_private_prefixes(report.format), post["private"]) == (prefixes, False)
