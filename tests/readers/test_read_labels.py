"""Hashtags, emoji in headings, and labels that nearly every link of a file has."""

import json
from pathlib import Path

import pytest
from reader_helpers import CASES, make_link, make_netscape_html, read_table

from isid_tui.cli.main import isid
from isid_tui.readers import raw_rows


def read_tags(content, name="dump"):
    return read_table(content, name)[0]["tags"].to_pylist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("joined-hashtags.md", [["bread", "rye", "slow"], ["garden", "soil"]]),
        ("emoji-heading.md", [["Baking"], ["Baking"], ["Garden"], ["Garden"]]),
        ("epiphany.html", [["Brot"], []]),
        ("stars-keyed.json", [["cli"], []]),
    ],
)
def test_case_files_have_expected_tags(name, expected):
    assert read_tags((CASES / "readers" / name).read_bytes(), name) == expected


@pytest.mark.parametrize(
    "content",
    [
        "- [A #no](http://a#no) see #12 #3d#हिन्दी\n",
        "| Link | Tags |\n|-|-|\n| [A](http://a) | #3d#हिन्दी |\n",
        "* [[http://a#no][A #no]] #3d#हिन्दी\n",
        "url,tags\nhttp://a,#3d#हिन्दी\n",
        "## 👩‍🍳 3d :tada::+1:\n- :bread: हिन्दी\n  - [A](http://a)\n",
        "* 🍞 3d\n** हिन्दी :sparkles: ✨\n- [[http://a][A]]\n",
    ],
    ids=range(6),
)
def test_joined_hashtags_are_split_and_emoji_are_removed(content):
    assert read_tags(content) == [["3d", "हिन्दी"]]


@pytest.mark.parametrize(("outside_count", "expected"), [(1, ["Mine", "Bread"]), (9, ["Mine", "Mine", "Bread"])])
def test_wrapper_key_is_a_tag_only_if_many_links_are_outside_it(outside_count, expected, monkeypatch):
    monkeypatch.setattr(raw_rows, "BATCH_SIZE", 10)
    links = [{"url": f"http://a/{n}", "tags": ["Mine"]} for n in range(20)]
    tags = read_tags(json.dumps({"Mine": {"Bread": links, "Garden": links}, "Other": links[:outside_count]}))
    assert (tags[0], tags[-1]) == (expected, ["Mine", "Other"])


def test_root_folder_survives_a_patched_export():
    links = "".join(make_link(f"http://a/{n}", 'TAGS="b"') for n in range(5))
    content = make_netscape_html(f"<DT><H3>Imported</H3>\n<DL><p>\n{links}</DL>")
    assert read_tags(content, "in.html") == [["b"]] * 5
    isid.main(["export", "out.html", "--from", "in.html"], standalone_mode=False)
    assert Path("out.html").read_text() == content
