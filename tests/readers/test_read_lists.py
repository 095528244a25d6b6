"""Markdown, org and URL lists."""

from pathlib import Path

import duckdb
import pytest
from reader_helpers import load_content, read_case


def read_links(content, name="dump"):
    return [(post["url"], post["title"], post["tags"]) for post in load_content(content, name)[0]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("buku.md", [["python", "cli"], ["python"]]), ("links.org", [["cli", "Tools"]]), ("urls.txt", [[], []])],
)
def test_case_files_have_expected_tags_and_user(name, expected):
    posts, report = read_case(name)
    assert [post["tags"] for post in posts] == expected
    assert {post["user"] for post in posts} == {Path(name).stem}
    assert report.warnings == []


def test_markdown_links_get_titles_and_tags_from_headings_and_lists():
    content = """---
title: Mine
---
<div align="center"><img src="http://logo"></div>

# Bookmarks
- [Contents](#tools)

## Tools
* [A *b* `c`](http://a/Tea_(meal)?x=%41&é "hover") - a note #cli [![badge](http://no)](http://b)
* Editors
    1. [Vim][vim]
    2. Emacs: http://d.

```
- [code](http://no)
```
### Link
| Name | URL |
| --- | --- |
| Tea | <http://e> |

News
----
[One](http://f) #x
[Two](http://g) #y

[vim]: http://c
"""
    assert read_links(content) == [
        ("http://a/Tea_(meal)?x=%41&é", "A b c", ["cli", "Tools"]),
        ("http://b", "", ["cli", "Tools"]),
        ("http://c", "Vim", ["Tools", "Editors"]),
        ("http://d", "Emacs", ["Tools", "Editors"]),
        ("http://e", "Tea", ["Tools", "Link"]),
        ("http://f", "One", ["x", "News"]),
        ("http://g", "Two", ["y", "News"]),
    ]
    assert load_content(content)[1].skipped == {"a link within the document or its directory": [7]}


@pytest.mark.parametrize("start", ["[2020 in review](http://a)", "[[http://a][2020 in review]]"])
def test_a_list_that_starts_with_a_bracket_is_not_json(start):
    assert read_links(f"{start}\n") == [("http://a", "2020 in review", [])]


def test_table_with_links_in_notes_is_detected_as_a_table():
    assert read_links('url,notes\n1,"see\n- [a](http://a)\n- [[http://b]]"\n') == [("1", "", [])]


def test_org_links_get_inherited_tags_times_and_privacy():
    content = """#+TITLE: Mine
#+FILETAGS: :all:
* Tools :cli:
** TODO [[http://a][A]] :new:
:PROPERTIES:
:CREATED: [2020-03-14 Sat 15:00]
:END:
** Vim
:PROPERTIES:
:URL: http://b
:END:
#+begin_src sh
curl http://no
#+end_src
* Health :noexport:
- [ ] [[http://c][C]] and [[file:notes.org]]
"""
    posts, report = load_content(content)
    assert [list(post.values())[1:] for post in posts] == [
        ["http://a", "A", ["all", "cli", "new", "Tools"], "2020-03-14T15:00:00Z", False],
        ["http://b", "Vim", ["all", "cli", "Tools"], None, False],
        ["http://c", "C", ["all", "noexport", "Health"], None, True],
    ]
    assert list(report.skipped.values()) == [[16]]


def test_url_lists_and_onetab_exports_are_read():
    content = "# to read\nhttp://a/1,2\n\n  www.example.org\nhttp://b\nsee above\n"
    assert [url for url, *_ in read_links(content)] == ["http://a/1,2", "www.example.org", "http://b"]
    assert load_content(content)[1].skipped == {"not an address": [1, 6]}
    assert read_links("Tabs|\nhttp://a | One, two | Site\n\nhttp://b | Three, four\n") == [
        ("http://a", "One, two | Site", []),
        ("http://b", "Three, four", []),
    ]


def test_url_list_accepts_leading_titles_and_urls_without_scheme():
    assert read_links("Green tea - http://a\nRye: http://b\nexample.org/c\n") == [
        ("http://a", "Green tea", []),
        ("http://b", "Rye", []),
        ("example.org/c", "", []),
    ]


def test_markdown_table_columns_are_mapped_to_roles():
    content = "| Link | Tags | Added | Private |\n|-|-|-|-|\n| [A](http://a) | `b`, c d | 2020-03-14 | yes |\n"
    [post], _ = load_content(content)
    assert list(post.values()) == ["dump", "http://a", "A", ["b", "c d"], "2020-03-14T00:00:00Z", True]


@pytest.mark.parametrize("form", ["[t](http://{})", "[[http://{}][t]]"])
def test_line_text_is_stored_as_notes_of_the_first_link_only(form):
    load_content("- " + " walrus ".join(map(form.format, range(50))))
    with duckdb.connect("l.duckdb", read_only=True) as library:
        assert library.sql("SELECT count(*), count(notes) FROM saves").fetchall() == [(50, 1)]


def test_markdown_links_in_html_and_indented_blocks_are_read():
    content = '<details>\n- [A](http://a)\n\n<p><a href="http://b">B</a></p>\n\n        - [C][c]\n\n[c]: http://c\n'
    assert read_links(content, "dump.md") == [("http://a", "A", []), ("http://b", "B", []), ("http://c", "C", [])]
