"""Bookmark HTML, XML and feeds."""

import pytest
from reader_helpers import load_column, load_content, make_link, make_netscape_html, read_case, write_directory

import isid_tui
from isid_tui import IsidError
from isid_tui.readers import decoding


def test_only_complete_character_references_are_decoded_once():
    [post], _ = load_content(
        make_netscape_html(
            make_link("http://a?x=1&region=2&amp;copy=3&times=4", 'TAGS="r&amp;d,"', "A &amp;amp; B &#233;")
        )
    )
    assert (post["url"], post["title"], post["tags"]) == (
        "http://a?x=1&region=2&copy=3&times=4",
        "A &amp; B é",
        ["r&d"],
    )


def test_markup_in_a_note_does_not_add_or_hide_links():
    body = make_link("http://a") + '<DD><script>x <a href="http://not">y</a> <!-- <style>\n' + make_link("http://b")
    assert load_column(make_netscape_html(body), "url") == ["http://a", "http://b"]


def test_links_after_a_subfolder_keep_their_folder():
    body = f"""<DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Barre</H3><DL><DT><H3>Food, drink</H3><DD>note<DL>
        <DT><H3>Tea</H3><DL>{make_link("http://a")}</DL>{make_link("http://b")}</DL>
        {make_link("http://c", 'TAGS="no_tag"')}</DL>"""
    assert load_column(make_netscape_html(body), "tags") == [["Food, drink", "Tea"], ["Food, drink"], []]
    assert load_column(make_netscape_html(body), "tags", folders=False) == [[], [], []]


def test_non_http_urls_are_loaded_or_reported_as_skipped():
    posts, report = load_content(
        make_netscape_html("".join(map(make_link, ["ftp://a", "place:x", "javascript:x()", "?note", "", "file:///b"])))
    )
    assert [post["url"] for post in posts] == ["ftp://a", "file:///b"]
    assert sorted(report.skipped.values()) == [[4, 5, 6], [7]]


def test_large_file_with_icons_is_read_completely():
    body = "".join(make_link(f"http://{n}", f'ICON="data:image/png;base64,{"A" * 9_000}"') for n in range(3_000))
    assert load_content(make_netscape_html(body))[1].loaded == 3_000


def test_safaris_reading_list_is_a_root_in_any_language():
    assert [post["tags"] for post in read_case("safari-reading-list.html")[0]] == [["Cooking"], []]


def test_xbel_folders_entities_and_times_are_read():
    assert [post["tags"] for post in read_case("floccus.xbel")[0]] == [["Tools"]]
    content = """
        <?xml version="1.0" encoding="ISO-8859-1"?>
        <!DOCTYPE xbel PUBLIC "+//IDN python.org//DTD XML Bookmark Exchange Language 1.0//EN//XML" "xbel.dtd">
        <xbel><title>Mine</title><folder toolbar="yes"><title>Barre</title><folder><title>Th&eacute; &amp; café</title>
        <bookmark href="http://a?b&amp;c" added="2020-03-14T15:00:00Z"><title>T</title><desc>note</desc></bookmark>
        <separator/></folder><bookmark href="http://b"/></folder></xbel>"""
    posts, _ = load_content(content.encode("latin-1"))
    assert [(post["url"], post["title"], post["tags"], post["time"]) for post in posts] == [
        ("http://a?b&c", "T", ["Thé & café"], "2020-03-14T15:00:00Z"),
        ("http://b", "", [], None),
    ]


def test_stack_exchange_reads_questions_and_counts_other_rows(monkeypatch):
    assert [(post["user"], post["tags"]) for post in read_case("stackexchange-posts.xml")[0]] == [
        ("7", ["hops", "taste"])
    ]
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 40)
    content = """\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n<posts>
        <row Id="1" PostTypeId="1" OwnerDisplayName="ann" Body="&lt;p&gt;a&#x1B;" Tags="|c#|.net|" />
        <row Id="2" PostTypeId="2" ParentId="1" OwnerUserId="8" /></posts>"""
    [report] = isid_tui.load(write_directory({"Posts.xml": content}, "beer.stackexchange.com"), db="beer.duckdb")
    [post] = isid_tui.open("beer.duckdb").posts()
    assert list(post.values())[:4] == ["ann", "https://beer.stackexchange.com/questions/1", "", ["c#", ".net"]]
    assert "1 other row" in report.warnings[0]


def test_feed_author_and_comment_links_are_ignored():
    [post], _ = read_case("feed.xml")
    assert (post["url"], post["tags"], post["time"]) == ("https://example.org/1", ["cli"], "2017-12-01T14:26:22Z")
    [post], _ = load_content("""<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>tag:x,2020:1</id>
        <title type="html">A &lt;b&gt;bold&lt;/b&gt; &amp;amp; new</title><author><name>Knuth</name></author>
        <link rel="replies" href="http://no"/><link href="http://a"/><updated>2021-01-01T00:00:00Z</updated>
        <published>2020-01-01T09:00:00+09:00</published></entry></feed>""")
    assert list(post.values()) == ["dump", "http://a", "A bold & new", [], "2020-01-01T00:00:00Z", False]


def test_malformed_feed_is_read_with_a_warning():
    items = "<item><title>R & D</title><link>http://a</link></item><item><guid>http://b</guid></item>"
    posts, report = load_content(f'<rss version="2.0"><channel>{items}</channel></rss>')
    assert [post["url"] for post in posts] == ["http://a", "http://b"]
    assert "broken" in report.warnings[0]


@pytest.mark.parametrize("root", ["xbel", "rss", "posts"])
@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "other.txt"'])
def test_entities_are_never_expanded(root, entity):
    with pytest.raises(IsidError, match="defines an entity"):
        load_content(f'<!DOCTYPE {root} [<!ENTITY e {entity}>]><{root}><row Id="1"/><title>&e;</title></{root}>')


def test_pinboard_feed_uses_creator_as_user_and_splits_tags_on_spaces():
    def read_user_and_tags(title):
        item = "<item><link>http://a</link><dc:creator>ann</dc:creator><dc:subject>b c</dc:subject></item>"
        namespace = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
        [post], _ = load_content(f"<rss {namespace}><channel><title>{title}</title>{item}</channel></rss>")
        return post["user"], post["tags"]

    assert read_user_and_tags("Pinboard (ann)") == ("ann", ["b", "c"])
    assert read_user_and_tags("Why I left Pinboard") == ("dump", ["b c"])
