"""Reference managers, feed readers, Safari, Hatena and Reddit, and the states of bookmark tools."""

import plistlib
import shutil
from pathlib import Path

import pytest
from reader_helpers import CASES, read_table, write_directory

import isid_tui
from isid_tui import IsidError
from isid_tui.documents.patching import patch_document
from isid_tui.readers.cells.latex import latex_to_text
from isid_tui.readers.context import ReadOptions


def read_fields(content, fields, name="dump", **options):
    """Returns a tuple of the space-separated `fields` for each save. Times are strings."""
    rows = read_table(content, name, **options)[0].to_pylist()
    rows = [row | {"time": row["time"] and str(row["time"]).removesuffix(" 00:00:00")} for row in rows]
    return [tuple(row[field] for field in fields.split()) for row in rows]


def read_case_bytes(name):
    return (CASES / "readers" / name).read_bytes()


CASE_RESULTS = {
    "refs.bib": ("title tags time", [("On rye", ["bread", "rye"], "2025-02-03")]),
    "refs.ris": ("title tags time", [("On rye", ["bread"], "2025-02-03")]),
    "csl.json": ("tags time", [([], "2024-07-09"), ([], "2024-08-01")]),
    "zotero.csv": ("url notes", [("https://doi.org/10.1000/rye", ""), ("https://example.org/oats", "My note")]),
    "feeds.opml": ("url title tags", [("https://a.example/", "Crumb", ["Baking"])]),
    "Bookmarks.plist": ("tags time unread", [([], "2021-05-04", True)]),
    "hatena-search.data": ("tags notes time", [(["bread"], "worth a try", "2021-05-04 03:00:00")]),
    "reddit-saved.csv": ("title folder", [("Rye loaf", ["bread"]), ("Beans", ["garden"])]),
    "readeck.html": ("tags favorite archived", [(["bread"], True, False), ([], False, True), ([], False, False)]),
    "readwise.csv": ("tags private unread", [(["bread", "slow food"], False, True), ([], True, True)]),
    "floccus.xbel": ("url", [("https://example.org/a",)]),
    "floccus-path.csv": ("tags", [(["Kitchen", "Bread"],), (["Kitchen", "Soup"],)]),
    "stars-keyed.json": ("user time", [("dump", "2025-03-15 19:47:37")] * 2),
}


@pytest.mark.parametrize("name", CASE_RESULTS)
def test_case_is_read_alike_in_utf8_and_in_utf16_with_crlf(name):
    fields, expected = CASE_RESULTS[name]
    content = read_case_bytes(name)
    assert read_fields(content, fields) == expected
    assert read_fields(f"\n{content.decode()}\n\n".replace("\n", "\r\n").encode("utf-16"), fields) == expected


@pytest.mark.parametrize(
    ("name", "tags"),
    [("readeck.html", ["x"]), ("readwise.csv", ["x", "it's"]), ("floccus.xbel", ["x"]), ("floccus-path.csv", ["x"]),
     ("reddit-saved.csv", ["x"]), ("zotero.csv", ["x", "y z"])],
)  # fmt: skip
def test_patched_export_keeps_states_and_folders(name, tags):
    content = read_case_bytes(name)
    table, facts = read_table(content)
    patched = patch_document(content, facts.document_format, ReadOptions(), lambda *_: tags).content
    expected = [row | {"tags": tags + (row["folder"] or [])} for row in table.to_pylist()]
    assert read_table(patched)[0].to_pylist() == expected


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"{G}{\"o}del, {\'E}cole \v{S}koda na\"{\i}ve \c cay Stra{\ss}e", "Gödel, École Škoda naïve çay Straße"),
        (r"\emph{Rye} \& {\it oats}: 50% \textbf{more}, 1--2", "Rye & oats: 50% more, 1–2"),
        (r"$\alpha$-amylase in {\LaTeX} for $5 or $6", "α-amylase in LaTeX for $5 or $6"),
        (r"\url{http://a/~b--c} \href{http://b}{text} \unknown{kept}", "http://a/~b--c text kept"),
    ],
)
def test_latex_becomes_text(latex, expected):
    assert latex_to_text(latex) == expected


def test_bibtex_urls_macros_and_invalid_entries():
    content = r"""This file was created with JabRef.
@String{Site = "https://a.example/"}
@misc{a, URL = site # {x\_y}, Keywords = {rye, dark; oats}, groups = {Baking}, timestamp = {2020.03.04}}
@misc{broken, title = {unclosed
@article{a, doi = {10.1000/a<b>}, keywords = {one}, keywords = {two}, date = {2001-02-03}}
@article{c, eprint = {2101.00001}, archivePrefix = {arXiv}, timestamp = {2020-01-01}, bibsource = {dblp}}
@misc{d, note = {See \url{http://d/~e}. Accessed: 2022-05-06}}
@book{e, title = "No link", year = 1999}
"""
    assert read_fields(content, "url tags time") == [
        ("https://a.example/x_y", ["rye, dark", "oats", "Baking"], "2020-03-04"),
        ("https://doi.org/10.1000/a%3Cb%3E", ["one", "two"], None),
        ("https://arxiv.org/abs/2101.00001", [], None),
        ("http://d/~e", [], "2022-05-06"),
    ]
    [report] = isid_tui.load("dump", db="library.duckdb")
    assert report.skipped == {"not a valid BibTeX entry": [4], "no address": [8]}


def test_bibtex_macro_expansion_is_limited():
    macros = "".join(f"@string{{m{level + 1} = m{level} # m{level}}}\n" for level in range(60))
    with pytest.raises(IsidError, match=r"line \d+: its @string macros expand"):
        read_table(macros)


def test_a_quoted_citation_does_not_make_markdown_bibtex():
    assert read_fields("# Links\n\n- [A](http://a)\n\n```\n@misc{a, url={http://b}}\n```\n", "url") == [("http://a",)]


def test_ris_continuation_lines_and_unterminated_entries():
    content = (
        "Provider: A publisher\n\nTY  - JOUR\nUR  - http://lost\nTY - JOUR\nT1\xa0– On\nrye\nKW  - Bread, Rye\noats\n"
        "UR  - internal-pdf://1.pdf\nDO  - doi:10.1000/rye\nDA  - 2001/02/03\nN1  - <p>A <b>note</b>.</p>\nER  -\n"
    )
    expected = ("https://doi.org/10.1000/rye", "On rye", ["Bread, Rye", "oats"], None, "A note.")
    assert read_fields(content, "url title tags time notes") == [expected]
    assert read_table(content)[1].unstored_entries == {"an entry has no ER line": 1}


@pytest.mark.parametrize(
    "content",
    [
        "DOI,Author,Date\n10.1000/rye,Doe,2001-02-03\n",
        "url,doi\n,10.1000/rye\n",
        "url\ndoi:10.1000/rye\n",
        '[{"doi": "10.1000/rye", "title": "Rye"}]',
    ],
)
def test_doi_is_a_url_in_any_table(content):
    assert read_fields(content, "url time") == [("https://doi.org/10.1000/rye", None)]


def test_opml_categories_inline_links_and_bare_ampersands():
    content = """<opml><body><outline text="R&D&nbsp;news">
        <outline text="Paid" xmlUrl="http://a/feed?x=1&token=2" category="/Food/Bread,rye"/>
        <outline text="&lt;a href=&quot;http://b&quot;&gt;Oats&lt;/a&gt;"/><outline text="No link"/>
        </outline></body></opml>"""
    assert read_fields(content, "url title tags private") == [
        ("http://a/feed?x=1&token=2", "Paid", ["Food", "Bread", "rye", "R&D news"], True),
        ("http://b", "Oats", ["R&D news"], False),
    ]


@pytest.mark.parametrize("root", ["opml", "plist"])
def test_entity_definitions_are_rejected(root):
    with pytest.raises(IsidError, match="defines an entity"):
        read_table(f'<!DOCTYPE {root} [<!ENTITY e "x">]><{root}><key>WebBookmarkType&e;</key></{root}>')


def test_safari_profile_is_read_without_history_or_repeated_lists():
    node = {"Title": "Baking", "Children": [{"WebBookmarkType": "WebBookmarkTypeLeaf", "URLString": "http://a"}]}
    for _ in range(40):
        node = {"Children": [node, node]}
    history = {"WebBookmarkType": "WebBookmarkTypeProxy", "Title": "History", "Children": [{"URLString": "http://h"}]}
    content = plistlib.dumps({"Children": [history, node]}, fmt=plistlib.FMT_BINARY)
    isid_tui.load(write_directory({"Bookmarks.plist": content, "History.db": "x"}), db="library.duckdb")
    assert [(post["url"], post["tags"]) for post in isid_tui.open("library.duckdb").posts()] == [
        ("http://a", ["Baking"])
    ]


def test_hatena_titles_and_comments_can_be_empty_or_urls():
    content = "\n\nhttp://a\nhttp://b\nhttp://c\nhttp://b\n1\t20210504120000\n2\t20220504120000\n"
    assert read_fields(content, "url notes score") == [("http://a", "", 1), ("http://b", "http://c", 2)]


def test_hatena_atom_links_to_the_bookmarked_page():
    content = """<feed xmlns="http://purl.org/atom/ns#" xmlns:dc="http://purl.org/dc/elements/1.1/">
        <link rel="alternate" type="text/html" href="http://b.hatena.ne.jp/ann/"/>
        <entry><id>tag:hatena.ne.jp,2005:bookmark-ann-1</id><link rel="related" type="text/html" href="http://a"/>
        <link rel="alternate" type="text/html" href="http://b.hatena.ne.jp/ann/1"/><author><name>ann</name></author>
        <issued>2021-05-04T09:00:00+09:00</issued><dc:subject>パン</dc:subject></entry></feed>"""
    assert read_fields(content, "user url tags time private") == [("ann", "http://a", ["パン"], "2021-05-04", True)]


def test_malformed_feed_entries_keep_their_text():
    content = """<rss><channel><item><title>R & D&nbsp;a < b</title><description><p>One<br>two</description>
        <link>http://a?x=1&region=2&amp;y=3</link><dc:subject>rye</dc:subject>
        <item><description><![CDATA[<item> & more]]></description><link>http://b</link></item>
        <item><unclosed><link>http://c?x=1&amp;y=2</link><title>&lt;3</title></item></channel></rss>"""
    assert read_fields(content, "url title notes tags") == [
        ("http://a?x=1&region=2&y=3", "R & D a < b", "One two", ["rye"]),
        ("http://b", "", "& more", []),
        ("http://c?x=1&y=2", "<3", "", []),
    ]


REDDIT_FILES = {
    "saved_posts.csv": "id,permalink\na,https://www.reddit.com/r/bread/comments/a/rye/\n",
    "saved_comments.csv": "id,permalink\nc,https://www.reddit.com/r/bread/comments/b/oats/c/\n",
    "hidden_posts.csv": "id,permalink\nh,https://www.reddit.com/r/x/comments/h/hidden/\n",
    "post_votes.csv": "id,permalink,direction\nv,https://www.reddit.com/r/x/comments/v/vote/,up\n",
    "posts.csv": "id,permalink,date,ip,subreddit,title,url\np,/r/x/comments/p/own/,2020-01-01,,x,Own,http://own\n",
}


def test_reddit_zip_gives_one_user_with_only_saved_items():
    archive = shutil.make_archive("ann", "zip", write_directory(REDDIT_FILES))
    reports = isid_tui.load(archive, db="library.duckdb")
    posts = isid_tui.open("library.duckdb").posts()
    assert sorted((post["user"], post["title"]) for post in posts) == [("ann", "Oats"), ("ann", "Rye")]
    assert "3 files of a Reddit export" in reports[-1].warnings[0]


@pytest.mark.parametrize("name", ["hidden_posts.csv", "post_votes.csv", "posts.csv"])
def test_reddit_activity_is_private_when_named_alone(name):
    assert read_fields(REDDIT_FILES[name], "private", name) == [(True,)]


def test_encrypted_chromium_bookmarks_give_export_advice():
    profile = write_directory({"EncryptedBookmarks2": b"v10\0\1", "Preferences": "{}"})
    with pytest.raises(IsidError, match="chrome://bookmarks"):
        isid_tui.load(profile, db="library.duckdb")
    Path(profile, "Bookmarks").write_text('{"roots": {"other": {"children": [{"url": "http://a"}]}}}')
    assert "chrome://" not in str(isid_tui.load(profile, db="library.duckdb"))


def test_owner_of_the_page_is_not_the_user():
    content = "owner,url\nann,https://git.example/Ann/x\nbo,https://bo.pages.example/y\n"
    assert read_fields(content, "user") == [("dump",), ("dump",)]
    assert read_fields(content, "user", columns={"user": "owner"}) == [("ann",), ("bo",)]
    assert read_fields("owner,url\nann,http://a/x\nbo,http://a/ann\n", "user") == [("ann",), ("bo",)]
