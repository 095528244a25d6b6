"""Splitting of tag cells."""

import json

import pytest
from reader_helpers import load_column, load_content, make_link, make_netscape_html, read_case

from isid_tui.model import limits


def test_one_tag_separator_is_used_for_the_whole_file():
    body = make_link("http://a", 'TAGS="machine learning"') + make_link("http://b", 'TAGS="b ,c,  d e,"')
    assert load_column(make_netscape_html(body), "tags") == [["machine learning"], ["b", "c", "d e"]]
    assert load_column(
        make_netscape_html(make_link("http://a", 'TAGS="b c"') + make_link("http://b", 'TAGS="d e"')), "tags"
    ) == [
        ["b", "c"],
        ["d", "e"],
    ]
    assert load_column("url,tags\n1,b c\n2,b\n3,c\n4,b\n", "tags")[0] == ["b", "c"]
    assert load_column("url,tags\n1,machine learning\n2,b\n3,c\n", "tags")[0] == ["machine learning"]
    assert load_column("url,tags\n1,b c/d\n", "tags", tag_separator="/") == [["b c", "d"]]


@pytest.mark.parametrize(
    "content",
    [
        "url,Tag,Tag\n1,b,c d",
        "url,Tag 1,Tag 2,Tag 3\n1,b,c d,",
        'url,tags\n1,"{b,""c d""}"\n2,{}',
        'url,Document tags\n1,"b,c d"',
    ],
)
def test_tags_are_read_from_repeated_columns_and_arrays(content):
    assert load_column(content, "tags")[0] == ["b", "c d"]


def test_only_the_row_with_too_many_tags_is_skipped():
    posts, report = load_content(
        json.dumps(
            [{"url": "http://a", "tags": list(range(limits.MAX_TAGS_PER_POST + 1))}, {"url": "http://b", "tags": [1]}]
        )
    )
    assert (len(posts), list(report.skipped.values())) == (1, [[1]])


def test_fullwidth_separators_split_tags_only_if_the_separator_is_detected():
    assert [post["tags"] for post in read_case("cjk-comma.csv")[0]] == [["编程", "教程"], ["编程", "工具"], ["编程"]]
    content = 'url,tags\n1,"甲、乙；丙,丁"\n2,"""a b""，c"\n'
    assert load_column(content, "tags") == [["甲", "乙", "丙", "丁"], ["a b", "c"]]
    assert load_column(content, "tags", tag_separator=",")[0] == ["甲、乙；丙", "丁"]
    assert load_column('[{"url": "1", "tags": ["甲、乙"]}]', "tags") == [["甲、乙"]]


def test_tool_html_splits_tags_on_commas_only():
    posts, _ = read_case("karakeep-spaced-tags.html")
    assert [post["tags"] for post in posts] == [["machine learning"], ["home repair"]]


@pytest.mark.parametrize("comma", ["&#44;", "&#x2C;", "\ufe50"])
def test_an_escaped_comma_stays_inside_its_tag(comma):
    body = make_link("http://a", f'TAGS="Paris{comma} France,travel"') + make_link(
        "http://b", f'TAGS="Nice{comma} France"'
    )
    assert load_column(make_netscape_html(body), "tags") == [["Paris, France", "travel"], ["Nice, France"]]


@pytest.mark.parametrize("lines", [1, 2])
def test_tags_are_read_from_object_keys(lines):
    content = '{"url": "http://a", "tags": {"b": {"id": 1}, "c d": {"id": 2}}}\n' * lines
    assert load_column(content, "tags") == [["b", "c d"]]
