"""The exact text that the HTML and XML patchers write."""

import codecs

import pytest
from patch_helpers import list_entries, patch_bytes, patch_text

from isid_tui.documents.patching import UnpatchableDocument
from isid_tui.model.entries import DocumentFormat

HTML = DocumentFormat.NETSCAPE_HTML
A = "https://example.org/a"
B = "https://example.org/b"
META = '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">'


def create_html(body, head=META):
    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n{head}\n<DL><p>\n{body}</DL><p>\n"


def create_anchor(url, attributes="", title="t"):
    return f'<DT><A HREF="{url}"{attributes}>{title}</A>\n'


@pytest.mark.parametrize(
    ("old_attribute", "tags", "new_attribute"),
    [
        (' TAGS="a, b"', ["a", "b", "c"], ' TAGS="a, b, c"'),
        (' TAGS="caf&eacute;,b"', ["café", "c"], ' TAGS="caf&eacute;,c"'),
        (' TAGS="a&#44;b,c"', ["a,b"], ' TAGS="a&#44;b"'),
        (' TAGS="a,b,"', ["a"], ' TAGS="a"'),
        (' TAGS="a,"', ["a", "b"], ' TAGS="a,b"'),
        (' TAGS=",a,b,"', ["c"], ' TAGS=",c,"'),
        (' TAGS="a,b"', ["two words"], ' TAGS="two words"'),
        (' TAGS="a,linkding:bookmarks.archived"', [], ' TAGS="linkding:bookmarks.archived"'),
        (' TAGS="linkding:bookmarks.archived"', ["a"], ' TAGS="a,linkding:bookmarks.archived"'),
        (' TAGS="no_tag"', ["a"], ' TAGS="a"'),
        (" tags='a'", ["it's"], " tags='it&#39;s'"),
        (" TAGS=a", ["a", "b c"], ' TAGS="a,b c"'),
        (' ADD_DATE="1700000000"', ["a"], ' ADD_DATE="1700000000" TAGS="a"'),
        (' TAGS="a" PRIVATE="1"', [], ' PRIVATE="1"'),
        (' TAGS="a"', ['x" PRIVATE="0"><b>&'], ' TAGS="x&quot; PRIVATE=&quot;0&quot;&gt;&lt;b&gt;&amp;"'),
    ],
)
def test_only_the_tag_attribute_changes(old_attribute, tags, new_attribute):
    def create_document(attribute):
        return create_html(create_anchor(A, attribute) + create_anchor(B))

    assert patch_text(create_document(old_attribute), HTML, {A: tags}) == create_document(new_attribute)


@pytest.mark.parametrize("untagged_value", ["", "no_tag"])
def test_an_untagged_link_is_written_like_the_others(untagged_value):
    def create_document(value):
        return create_html(create_anchor(A, f' TAGS="{value}"') + create_anchor(B, f' TAGS="{untagged_value}"'))

    assert patch_text(create_document("a"), HTML, {A: []}) == create_document(untagged_value)


def test_single_tag_has_a_trailing_comma_only_if_it_would_be_split():
    text = create_html(create_anchor(A, ' TAGS="a,b"'), head="")
    assert 'TAGS="rye"' in patch_text(text, HTML, {A: ["rye"]})
    assert 'TAGS="rye bread,"' in patch_text(text, HTML, {A: ["rye bread"]})


def test_deletion_that_changes_how_other_entries_parse_is_rejected():
    text = create_html(create_anchor(A, ' TAGS="a,b"') + create_anchor(B, ' TAGS="rye bread"'), head="")
    with pytest.raises(UnpatchableDocument, match="the tags at line 5 would be misread"):
        patch_text(text, HTML, {A: None})


def test_mismatched_format_is_rejected():
    with pytest.raises(UnpatchableDocument, match="read as Netscape bookmark HTML"):
        patch_text(create_html(create_anchor(A)), DocumentFormat.CSV, {A: None})


def test_reordering_tags_leaves_the_document_unchanged():
    text = create_html(create_anchor(A, ' TAGS="a,b,a"'))
    assert patch_text(text, HTML, {A: ["b", "a"]}) == text


@pytest.mark.parametrize(
    ("before", "entry", "after"),
    [
        ("", f'    <DT><A HREF="{A}">t</A>\n    <DD>one\n<hr> <a href="{B}">two</a>\n', "    <HR>\n"),
        ("<HR>  ", f'<DT><A HREF="{A}">t</A>', "\n<HR>\n"),
        ("<DT><H3>Folder</H3>\n<DD>its note\n<DL><p>\n", f'<DT><A HREF="{A}">t</A>\n<DD>note\n', "</DL><p>\n"),
        (f'<DT><A HREF="{B}">t</A>', f'<dt><a href="{A}">t</a></dt><dd>note</dd>', f'<DT><A HREF="{B}">u</A>'),
        ("", f'<DT><A HREF="{A}">no end tag\n', "<HR>\n"),
        (f'<DT><A HREF="{B}">t</A>\n\r', f'<DT><A HREF="{A}">t</A>\n\r<DD>note\n\r', ""),
    ],
)
def test_deleting_an_entry_removes_only_it_and_its_note(before, entry, after):
    assert patch_text(create_html(before + entry + after), HTML, {A: None}) == create_html(before + after)


def test_skipped_entries_are_not_passed_to_the_editor_or_changed():
    skipped = create_anchor("javascript:go()", ' TAGS="a"') + create_anchor("place:sort=8")
    skipped += f"<DT><H3>Trash</H3>\n<DL><p>\n{create_anchor(A)}</DL><p>\n"
    text = create_html(skipped + create_anchor(A, ' TAGS="a"'))
    assert list_entries(text.encode(), HTML) == [(A, ["a"], [])]
    assert patch_text(text, HTML, {A: None}) == create_html(skipped)


def test_folder_tags_are_passed_separately(cases):
    content = (cases / "export" / "firefox.html").read_bytes()
    assert list_entries(content, HTML)[-1] == ("https://example.org/rye", ["recipe"], ["Cooking", "Bread"])
    assert list_entries(content, HTML, folders=False)[-1] == ("https://example.org/rye", ["recipe"], [])


def test_shaarli_tags_are_written_without_character_references(cases):
    text = (cases / "export" / "shaarli.html").read_text()
    patched = patch_text(text, HTML, {"https://example.org/public": [".gift", "q&a", "it's"]})
    assert patched == text.replace('"bread,.gift"', '".gift,q&a,it\'s"')


@pytest.mark.parametrize(
    ("head", "tag", "value", "note"),
    [
        ("<TITLE>Pinboard Bookmarks</TITLE>", "rye bread", "rye_bread", "cannot contain spaces"),
        (f"{META}<H1>Shaarli export</H1>", "a<b", "a&lt;b", "Shaarli does not decode"),
        (f"{META}<H1>Bookmarks Menu</H1>", "x" * 101, "x" * 100, "over 100 characters"),
        (META, "a,b", "a\N{SMALL COMMA}b", "small comma"),
        (META, "a\nb", "a b", "Control characters"),
        (META, "linkding:bookmarks.archived", "", "reserve as markers"),
    ],
)
def test_unstorable_tag_is_reported(head, tag, value, note):
    def create_document(value):
        return create_html("".join(create_anchor(url, f' TAGS="{value}"') for url in (A, B)), head).encode()

    patched = patch_bytes(create_document("old"), HTML, {A: [tag], B: [tag]})
    assert patched.content == create_document(value)
    [sentence] = patched.notes
    assert note in sentence
    assert ": 1 tag on 2 links, such as " in sentence


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "codec", "options", "value"),
    [
        (codecs.BOM_UTF8, "utf-8", {}, "日,é"),
        (codecs.BOM_UTF16_LE, "utf-16-le", {}, "日,é"),
        (codecs.BOM_UTF16_BE, "utf-16-be", {}, "日,é"),
        (b"", "cp1252", {}, "&#26085;,é"),
        (b"", "mac-roman", {"encoding": "mac-roman"}, "&#26085;,é"),
    ],
)
def test_encoding_and_newlines_are_preserved(bom, codec, options, value, line_ending):
    def encode_document(body):
        return bom + create_html(body).replace("\n", line_ending).encode(codec)

    content = encode_document(create_anchor(A, ' TAGS="a"', "Le café du coin") + create_anchor(B))
    patched = patch_bytes(content, HTML, {A: ["日", "é"], B: None}, **options)
    assert patched.content == encode_document(create_anchor(A, f' TAGS="{value}"', "Le café du coin"))


def test_invalid_bytes_are_preserved():
    text = create_html(create_anchor(B, title="é") + create_anchor(A, ' TAGS="a"', "cut?"))
    content = text.encode().replace(b"?", b"\xe6\x97")
    assert patch_bytes(content, HTML, {A: ["b"]}).content == content.replace(b'"a"', b'"b"')


def test_an_ascii_file_that_declares_another_encoding_stays_ascii():
    text = create_html(create_anchor(A, ' TAGS="a"'), META.replace("UTF-8", "ISO-8859-1"))
    assert patch_text(text, HTML, {A: ["é"]}) == text.replace('"a"', '"&#233;"')


def test_instapaper_html_list_is_patched():
    item = f'<li><a href="{A}">t</a>\n'
    text = f'<html><title>Instapaper: Export</title><h1>Cooking</h1>\n<ol>\n<li><a href="{B}">u</a>\n{item}</ol></html>'
    assert list_entries(text.encode(), DocumentFormat.LIST_HTML) == [(B, [], ["Cooking"]), (A, [], ["Cooking"])]
    patched = patch_text(text, DocumentFormat.LIST_HTML, {A: None, B: ["rye"]})
    assert patched == text.replace(item, "").replace(">u<", ' tags="rye">u<')


def test_single_line_posts_xml_is_patched():
    text = f'<posts user="u"><post href="{A}" tag="a"></post><post href="{B}" /></posts>'
    patched = patch_text(text, DocumentFormat.POSTS_XML, {A: None, B: ["a&b", "c"]})
    assert patched == f'<posts user="u"><post href="{B}" tag="a&amp;b c" /></posts>'


def test_xbel_ignores_bookmarks_in_comments_and_cdata():
    template = '<xbel>\n<!-- <bookmark href="x"/> -->\n{}<separator/>\n<bookmark href="{}"{}/>\n</xbel>'
    bookmark = f'<bookmark href="{A}" x="/>"><desc><![CDATA[</bookmark>]]></desc><bookmark:icon/></bookmark>\n'
    patched = patch_text(template.format(bookmark, B, ""), DocumentFormat.XBEL, {A: None, B: ["a", "b"]})
    assert patched == template.format("", B, ' tags="a,b"')
