"""Text that is not a table, and the roles of a table without a header."""

import pytest
from reader_helpers import CASES, read_table

from isid_tui import IsidError

PROSE = "Dear all,\nas agreed, the plan is at http://a, so read it.\nThanks, and see you soon, Ann\nP.S. Bring tea.\n"


@pytest.mark.parametrize(
    "content",
    [
        PROSE,
        "Please send us your\nname, address, and a photo of yourself\nby Friday.\nThank you.\n",
        "Shopping\n\nitem\ntwo loaves of rye\n",
        'import os\n\ndef get(\n    url,\n    tags,\n):\n    return fetch(\n        "http://a",\n    )\n',
        "/*\n * See http://a\n */\nint main() {\n  run(a, b);\n}\n",
        "#!/bin/sh\ncurl http://a\n",
        "[remote]\nurl = http://a\nmirror = http://b\n",
        "URL=http://a\nLINK=http://b\n",
        "2024-03-01 12:00:00,123 INFO GET http://a\n2024-03-01 12:00:01,456 ERROR GET http://b\n",
        "entry {\n  title = {Rye, again},\n  url = {http://a},\n}\n",
        "services:\n  web:\n    image: nginx\n    links:\n      - db\n",
    ],
    ids=range(11),
)
def test_text_is_rejected_without_advice_about_columns(content):
    with pytest.raises(IsidError) as error_info:
        read_table(content)
    assert "--column" not in str(error_info.value)


def test_renaming_prose_as_the_error_advises_loads_its_urls():
    with pytest.raises(IsidError, match=r"give it the extension \.md"):
        read_table(PROSE, "letter.txt")
    assert read_table(PROSE, "letter.md")[0]["url"].to_pylist() == ["http://a"]


@pytest.mark.parametrize(
    ("name", "title", "tags"),
    [("headerless-category.csv", "", ["Slow Baking"]), ("headerless-three.csv", "Rye", ["read"])],
)
def test_headerless_column_of_repeated_values_is_tags(name, title, tags):
    row = read_table((CASES / "readers" / name).read_bytes())[0].to_pylist()[0]
    assert (row["title"], row["tags"]) == (title, tags)


def test_headerless_logins_give_no_tags_or_titles():
    table, _ = read_table("".join(f"http://a/{n},ann,secret{n}\n" for n in range(6)))
    assert {(row["title"], *row["tags"]) for row in table.to_pylist()} == {("",)}


@pytest.mark.parametrize(
    "content", ["Title: A\nURL: http://a\n\nTitle: B\nURL: http://b\n", "http://a,{x}\nhttp://b,{y}\n"]
)
def test_lists_that_resemble_yaml_or_code_are_read(content):
    assert read_table(content)[0]["url"].to_pylist() == ["http://a", "http://b"]
