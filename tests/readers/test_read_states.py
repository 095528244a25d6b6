"""The folder path of each bookmark, and its unread, archived and favorite flags."""

import json

import pyarrow as pa
import pytest
from reader_helpers import make_link, make_netscape_html, read_export_case, read_table

FLAGS = ("unread", "archived", "favorite")


def list_set_flags(table):
    return [" ".join(flag for flag in FLAGS if row[flag]) for row in table.to_pylist()]


def test_a_source_without_the_fields_has_typed_null_columns():
    table, _ = read_table("user,url,tag\nann,http://a,x\n")
    expected = {"folder": pa.list_(pa.string()), "folder_tag_count": pa.int16()} | dict.fromkeys(FLAGS, pa.bool_())
    assert {name: table[name].type for name in expected} == expected
    assert [table[name].null_count for name in expected] == [1] * 5


@pytest.mark.parametrize(("folders", "tags"), [(True, ["recipe", "Cooking", "Bread"]), (False, ["recipe"])])
def test_folder_path_omits_roots_and_is_kept_with_folders_disabled(folders, tags):
    rows = read_export_case("firefox.html", folders=folders)[0].to_pylist()
    assert [row["folder"] for row in rows] == [None, None, ["Cooking", "Bread"]]
    assert (rows[2]["tags"], rows[2]["folder_tag_count"] or 0) == (tags, len(tags) - 1)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("url,category\nhttp://a,food\n", (["food"], 0, None)),
        ("url,tags,category\nhttp://a,rye,food\n", (["rye", "food"], 1, None)),
        ("# Food\n\n- [a](http://a) #rye\n", (["rye", "Food"], 1, ["Food"])),
        ("* Food\n** [[http://a][a]] :rye:\n", (["rye", "Food"], 1, ["Food"])),
        ('{"Food": [{"url": "http://a", "tags": ["rye"]}]}', (["rye", "Food"], 1, ["Food"])),
    ],
)
def test_folder_tags_are_counted_apart_from_own_tags(content, expected):
    [row] = read_table(content)[0].to_pylist()
    assert (row["tags"], row["folder_tag_count"] or 0, row["folder"]) == expected


def test_the_first_karakeep_list_is_the_folder():
    bookmark = {"content": {"url": "http://a"}, "lists": ["2", "3"], "favourited": True}
    lists = [{"id": "1", "name": "A"}, {"id": "2", "name": "B", "parentId": "1"}, {"id": "3", "name": "C"}]
    [row] = read_table(json.dumps({"bookmarks": [bookmark], "lists": lists}))[0].to_pylist()
    assert (row["folder"], row["tags"], row["favorite"]) == (["A", "B"], ["A", "B", "C"], True)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linkding.html", ["unread", "archived", "archived", "unread"]),
        ("pinboard.json", ["unread"]),
        ("pocket-status.csv", ["archived", "unread"]),
        ("raindrop.csv", ["favorite"]),
        ("karakeep.json", ["archived"]),
        ("safari-undated.html", ["", "unread"]),
    ],
)
def test_export_files_have_expected_flags(name, expected):
    assert list_set_flags(read_export_case(name)[0]) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_netscape_html(make_link("http://a", 'DATA-IMPORTANT="true"') + make_link("http://b")), ["favorite", ""]),
        ('<posts><post href="http://a" toread="yes"/></posts>', ["unread"]),
        (
            '<title>Pocket Export</title><h1>Unread</h1><ul><li><a href="http://a">a</a></ul>'
            '<h1>Read Archive</h1><ul><li><a href="http://b">b</a></ul>',
            ["unread", "archived"],
        ),
        (
            "URL,Title,Selection,Folder\nhttp://a,,,Unread\nhttp://b,,,Archive\nhttp://c,,,Starred\nhttp://d,,,Food\n",
            ["unread", "archived", "favorite", ""],
        ),
        ('[{"item_id": 1, "given_url": "http://a", "status": "1", "favorite": "1"}]', ["archived favorite"]),
        ('[{"url": "http://a", "content": "", "is_archived": 0, "is_starred": 1}]', ["unread favorite"]),
        ('[{"url": "http://a", "is_fav": "1", "is_read": "1"}]', ["archived favorite"]),
        ('[{"url": "http://a", "tag_names": [], "is_archived": true, "unread": true}]', ["unread archived"]),
        ('[{"url": "http://a", "slug": "a", "savedAt": "2024-01-01", "state": "Archived"}]', ["archived"]),
        ('[{"html_url": "http://a", "full_name": "a/b", "archived": true}]', [""]),
        (
            "url,Unread,Archived at,Favourite\nhttp://a,yes,,x\nhttp://b,no,2024-01-01,\n",
            ["unread favorite", "archived"],
        ),
        ("url,status\nhttp://a,Unread\nhttp://b,draft\n", ["unread", ""]),
        ("url,read\nhttp://a,no\nhttp://b,yes\n", ["unread", ""]),
    ],
)
def test_flags_are_read_from_each_tools_fields(content, expected):
    assert list_set_flags(read_table(content)[0]) == expected


def test_column_option_selects_a_flag_column():
    table, _ = read_table("url,later\nhttp://a,1\n", columns={"unread": "later"})
    assert list_set_flags(table) == ["unread"]
