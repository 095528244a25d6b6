"""YAML files, and Markdown front matter."""

import pytest
from reader_helpers import CASES, read_table

from isid_tui import IsidError


def read_columns(content, *names, name="dump"):
    table, _ = read_table(content, name)
    return [tuple(row[column] for column in names) for row in table.to_pylist()]


@pytest.mark.parametrize("name", ["dump", "links.yml"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "- title: A\n  url: >-\n    http://a\n  tags: [no, on, 1.10, 012, null]\n",
            ["no", "on", "1.10", "012", "null"],
        ),
        ("# Mine\n\nBaking:\n  - URL: http://a\n    Name: A\nGarden: []\n", ["Baking"]),
        ("rye:\n  url: http://a\n  title: A\n  tags: [b]\n", ["b"]),
        ("- category: Baking\n  links:\n    - {url: 'http://a', title: A}\n", ["Baking"]),
        ("- url: http://a\n  <<: &shared {tags: [b], title: B}\n  title: A\n", ["b"]),
        ("Baking:\n  A: http://a\n", ["Baking"]),
        ("- url: http://a\n  title: !!python/name:os.system A\n", []),
    ],
)
def test_yaml_layouts_give_the_link_with_unchanged_text(content, expected, name):
    assert read_columns(content, "url", "title", "tags", name=name) == [("http://a", "A", expected)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content", ["\n- url: http://a\n\n  title: Café\n", "---\nLink: http://a\nTitle: Café\n---\nx"]
)
def test_crlf_and_other_encodings_give_the_same_link(content, encoding):
    assert read_columns(content.replace("\n", "\r\n").encode(encoding), "url", "title") == [("http://a", "Café")]


def test_folded_urls_are_read():
    assert read_columns((CASES / "readers/folded.yml").read_bytes(), "title") == [("Rye loaf",), ("Beans",)]


BILLION_LAUGHS = "a0: &a0 [lol]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yml", BILLION_LAUGHS, "line 7: its aliases expand"),
        ("a.md", f"---\n{BILLION_LAUGHS}---\n", "line 8: its aliases expand"),
        ("a.yml", "- url: http://a\n  tags: &x [*x]\n", "line 2: the alias .x is recursive"),
        ("a.yml", "a: " + "[" * 5_000, "line 1: .*nest"),
        ("a.yml", "- url: http://a\n  title: a: b\n", "line 2: the YAML is invalid"),
        ("a.yml", "- url: http://a\n  title: \x01\n", "line 2: the YAML is invalid"),
        ("a.yml", "- url: http://a\n  url: http://b\n", "line 2: the key 'url' has two"),
        ("a.yml", "- url: http://a\n  password: b\n", "passwords"),
        ("a.yml", "url: http://a\ntheme: b\nplugins: [c]\nmarkdown: d\n", "configuration"),
        ("a.yml", "info: {version: 1, x: y}\nopenapi: 3\nservers:\n- url: http://a\n", "configuration"),
        ("a.yml", "jobs:\n  test:\n    steps:\n    - run: curl http://a\n", "no list of bookmarks"),
        ("a.md", "---\nlink: http://a\ntitle: a: b\n---\n[x](http://b)", "line 3: the YAML is invalid"),
        ("a.md", "---\nlink: http://a\n\n[x](http://b)", "line 1: the front matter is not closed"),
        ("a.md", '+++\nlink = "http://a"\ntitle = b\n+++\n', "line 3: the TOML front matter is invalid"),
    ],
    ids=range(14),
)
def test_invalid_yaml_or_front_matter_raises_with_its_line(name, content, message):
    with pytest.raises(IsidError, match=f"^{name}.*{message}"):
        read_table(content, name)


@pytest.mark.parametrize(
    ("front_matter", "url", "tags", "is_private"),
    [
        ("url: /own/path\nexternal_url: http://a\ntags: b c", "http://a", ["b", "c"], False),
        ("bookmark-of: http://a\nurl: http://own\ndraft: true", "http://a", [], True),
        ("source: '[A](http://a)'\ntags: ['#b', [[c d]]]\ncategories: e f", "http://a", ["b", "c d", "e f"], False),
        ("extra:\n  link: http://a\npublished: false\ntags: '#b#c'", "http://a", ["b", "c"], True),
        ("image: http://a\nsource: http://a/b.png\ntags: [b]\nprivate: yes", "http://body", ["b"], True),
        ("permalink: http://own\nsource: a book\ndraft: false", "http://body", [], False),
    ],
)
def test_note_gives_its_front_matter_url_or_else_its_body_links(front_matter, url, tags, is_private):
    content = f"---\n{front_matter}\n---\nSee [this](http://body).\n"
    [(*actual, time)] = read_columns(content, "url", "tags", "private", "time", name="2024-03-01-a.md")
    assert (actual, str(time.date())) == ([url, tags, is_private], "2024-03-01")


def test_links_inherit_the_date_of_their_group_and_may_have_titles_as_keys():
    rows = read_columns("- date: 2024-03-01\n  links:\n  - http://a\n  - B: http://b\n", "title", "time", name="a.yml")
    assert [(title, time.day) for title, time in rows] == [("", 1), ("B", 1)]


def test_json_front_matter_is_read():
    content = '---json\n{"link": "http://a"}\n---\n[x](http://no)'
    assert read_columns(content, "url") == [("http://a",)]
