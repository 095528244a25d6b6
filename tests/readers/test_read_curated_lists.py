"""Conventions of awesome lists, directories of software and other tools' exports."""

from reader_helpers import CASES, load_column, load_content


def test_badges_are_skipped_and_other_linked_images_are_not():
    content = (
        "## Flour [![Awesome](https://awesome.re/badge.svg)](https://awesome.re)\n"
        '- <a href="http://stars"><img src="https://img.shields.io/s"></a> [Rye](http://a) - Dark\n'
        "- [![](http://b/photo.png)](http://b)\n"
    )
    posts, report = load_content(content, "list.md")
    assert [(post["url"], post["tags"]) for post in posts] == [
        ("http://a", ["Flour"]),
        ("http://b", ["Flour"]),
    ]
    assert report.skipped == {"a badge": [1, 2]}


def test_title_is_no_tag_when_a_link_precedes_it():
    content = "[Sponsor](http://s)\n\n# Awesome Bread\n## Flour\n- http://a\n- http://b\n"
    assert [post["tags"] for post in load_content(content, "list.md")[0]] == [[], ["Flour"], ["Flour"]]


def test_website_url_is_a_url_column():
    assert load_column("- name: A\n  website_url: http://a\n  source_code_url: http://b\n", "url") == ["http://a"]


def test_bibsonomy_keywords_are_split_on_spaces():
    content = "@misc{a, url={http://a}, keywords={oats rye}, biburl={https://www.bibsonomy.org/bibtex/1/me}}"
    assert load_column(content, "tags") == [["oats", "rye"]]


def test_epiphany_export_is_not_reported_as_truncated():
    assert load_content((CASES / "readers/epiphany.html").read_bytes())[1].warnings == []
