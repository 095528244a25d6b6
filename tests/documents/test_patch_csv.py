"""The exact text that the CSV patcher writes."""

import pytest
from patch_helpers import list_entries, patch_bytes, patch_text

from isid_tui.documents.patching import UnpatchableDocument
from isid_tui.model.entries import DocumentFormat

CSV = DocumentFormat.CSV
A = "https://example.org/a"
B = "https://example.org/b"
OWN_HEADER = "url,title,notes,tags,time,user,private"


@pytest.mark.parametrize(
    ("other_cell", "old_cell", "tags", "new_cell"),
    [
        ('"x, y"', "a", ["a", "b"], '"a, b"'),
        ("x|y", "a", ["a", "b,c"], '"a|b,c"'),
        ("x; y", '"a"', ["b"], '"b"'),
        ("x y", "a b", ["a", "c d"], '"a ""c d"""'),
        ('"x,y"', "a", ["a", "b,c"], '"a,""b,c"""'),
        ('"[""x"",""y""]"', r'"[""\u00e9""]"', ["é", "b"], r'"[""\u00e9"",""b""]"'),
        ("\"['x', 'y']\"", "[]", ["a", "b"], "\"['a', 'b']\""),
        ('"{x,y}"', "{}", ["a", "b"], '"{a,b}"'),
        ('"x,y"', "a", ["=1+1", "b"], '"b,=1+1"'),
        ('"x,y"', "a", ["=1+1"], '",=1+1"'),
        ("x y", "a b", ["@home"], '"""@home"""'),
        ("x|y", "a", ["b;=1+1"], '"b;=1+1"'),
    ],
)
def test_a_cell_follows_the_conventions_of_the_file(other_cell, old_cell, tags, new_cell):
    template = f'url,tags,title\r\n{A},%s,"two\nlines"\r\n{B},%s,t\r\n{B}2,%s,t'
    patched = patch_text(template % (old_cell, other_cell, other_cell), CSV, {A: tags})
    assert patched == template % (new_cell, other_cell, other_cell)


def test_isid_csv_export_keeps_formula_escaping():
    template = f"{OWN_HEADER}\n{A},'=t,,%s,,ann,false\n{B},t,,%s,,ann,false\n"
    text = template % ('"\'-a, b"', "c")
    assert list_entries(text.encode(), CSV)[0] == (A, ["-a", "b"], [])
    patched = patch_text(text, CSV, {A: ["=x", "-a"], B: ["c", "d;e"]})
    assert patched == template % ('"\'=x, -a"', '"[""c"", ""d;e""]"')


def test_diigo_quotes_phrases_and_marks_untagged_links():
    template = f'"t","{A}","%s","","","","2020-01-13 10:00:00"\n"t","{B}","%s","","","","2020-01-13 10:00:00"\n'
    patched = patch_text(template % ("no_tag", "a"), CSV, {A: ["rye bread", "b"], B: []})
    assert patched == template % ('""rye bread"",b', "no_tag")


def test_separator_in_a_tag_is_replaced_and_reported(cases):
    content = (cases / "export" / "pocket-status.csv").read_bytes()
    patched = patch_bytes(content, CSV, {"https://a.example/1": ["a|b"]})
    assert patched.content == content.replace(b"bread", b"a_b")
    assert len(patched.notes) == 1


def test_a_missing_column_is_added_to_every_row():
    text = f'My links\n\nURL;Title\n{A}\n\n"{B}";"t"\njavascript:go();u\n'
    expected = f'My links\n\nURL;Title;Tags\n{A};;a,b\n\n"{B}";"t";""\njavascript:go();u;\n'
    assert patch_text(text, CSV, {A: ["a", "b"]}) == expected


def test_instapaper_tags_are_written_as_an_array_column():
    patched = patch_text(f"URL,Title,Selection,Folder\n{A},t,,Unread\n", CSV, {A: ["a"]})
    assert patched == f'URL,Title,Selection,Folder,Tags\n{A},t,,Unread,"[""a""]"\n'


def test_numbered_columns_contain_one_tag_each():
    text = f"url,Tag 1,Tag 2,title\n{A},a,b,t\n{B},c,d,t\n"
    patched = patch_text(text, CSV, {A: ["b", "x y", "z"], B: ["d"]})
    assert patched == f"url,Tag 1,Tag 2,title,Tag 3\n{A},x y,b,t,z\n{B},,d,t,\n"


def test_formula_in_a_single_tag_cell_is_escaped():
    patched = patch_bytes(f"url,Tag 1\n{A},a\n".encode(), CSV, {A: ["=1+1"]})
    assert patched.content.decode() == f"url,Tag 1\n{A},'=1+1\n"
    assert "formula" in patched.notes[0]


def test_a_tag_stays_in_its_list_column():
    template = f'url,tags1,tags2\n{A},"%s","%s"\n'
    assert patch_text(template % ("a,b", "c,d"), CSV, {A: ["a", "b", "d", "e"]}) == template % ("a,b,e", "d")


@pytest.mark.parametrize(
    ("text", "reason"),
    [(f"url,tag\n{A},a\n{A},b\n", "a row for each tag"), (f"url,category\n{A},a\n{B},b\n", "only one tag")],
)
def test_table_that_cannot_list_tags_is_unpatchable(text, reason):
    assert patch_text(text, CSV, {}) == text
    with pytest.raises(UnpatchableDocument, match=reason):
        patch_text(text, CSV, {A: ["x", "y"]})


def test_deleting_a_row_removes_its_lines_and_preserves_malformed_rows():
    row = f'{A},"one\r\n{B},two",a\r\n'
    text = f'\ufeffurl,title,tags\r\n{B}1,"5 inch,x\r\n{B}2,a,b,c,d\r\n\r\n{row}\r\n{B}3,t,x'
    assert patch_text(text, CSV, {A: None}) == text.replace(row, "")


def test_bom_is_preserved_when_the_first_row_is_deleted():
    text = f"\ufeff{A}\t2020-01-13\ta,b\n{B}\t2020-01-14\tc,d\n"
    assert patch_text(text, CSV, {A: None, B: ["c", "e"]}) == f"\ufeff{B}\t2020-01-14\tc,e\n"


def test_patching_applies_the_read_options():
    text = f"where,words\n{A},a/b\n"
    options = {"columns": {"url": "where", "tags": "words"}, "tag_separator": "/"}
    assert patch_text(text, CSV, {A: ["b", "c d"]}, **options) == f"where,words\n{A},b/c d\n"


def test_unencodable_character_is_reported():
    patched = patch_bytes(f"url,tags\n{A},хлеб\n".encode("cp1251"), CSV, {A: ["рожь日"]}, encoding="cp1251")
    assert patched.content.decode("cp1251") == f"url,tags\n{A},рожь?\n"
    assert "cp1251" in patched.notes[0]
