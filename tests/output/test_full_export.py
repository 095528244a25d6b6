"""The export of the whole collection."""

import csv
import json
import random
import stat
from pathlib import Path

import buku
import pytest
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError

TEXTS = [
    *(
        "plain",
        "two words",
        "日本語のメモ",
        "Ünïcode",
        "a, b; c | d",
        '"quoted"',
        "it's",
        "\u200emarked",
        "back\\slash",
    ),
    *("<b>bold</b> &amp; <dd>", "[link](http://other.example/) *x* #hash", "=1+1", "'=1", "- item", "@home", "{a}"),
]
ONE_WORD_TAGS = ["python", "c++", "日本", "@work", "-x", "a;b", "a|b", "<i>", "x&y", "[old]", "lang/go", "機械，学習"]
URL_TEMPLATES = [
    "http://x.example/{}?a=1&copy=2",
    "https://x.example/%E6%97%A5 {}|",
    "ftp://x.example/{}",
    "file:///{}.txt",
]


def make_random_links(seed, extension, size):
    """Returns links with only the values that the format of `extension` supports."""
    rng = random.Random(seed)
    tags = ONE_WORD_TAGS if extension == "json" else [*ONE_WORD_TAGS, "machine learning", "one, two"]
    return [
        make_row(
            "me" if extension == "html" else rng.choice(["me", "=you"]),
            rng.choice(URL_TEMPLATES).format(number),
            rng.sample(tags, rng.randint(0, 3)),
            rng.choice([None, f"{rng.randint(1995, 2026)}-03-04T05:06:{number:02}Z"]),
            title=" ".join(rng.sample(TEXTS, rng.randint(0, 2))),
            notes=rng.choice([" ", "\n", "\n\n"]).join(rng.sample(TEXTS, rng.randint(0, 3))),
            private=rng.random() < 0.3,
        )
        for number in range(size)
    ]


def index_by_url(links):
    return {link["url"]: link for link in links}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("extension", ["html", "json", "csv", "md"])
def test_exporting_and_loading_give_the_same_collection(extension, seed, monkeypatch, tmp_path):
    rows = make_random_links(seed, extension, size=[2, 10, 50][seed % 3])
    rows[0] |= {"url": "http://x.example/first", "tags": ["js", "javascript"], "user": "me"}
    collection = open_collection(rows)
    collection.curate.merge("js", "javascript")
    collection.curate.tag([each["url"] for each in rows[::2]], "added")
    expected = index_by_url(collection.links())
    assert "cannot hold" not in isid_tui.export_all(collection, f"me.{extension}")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))  # Otherwise the decisions would migrate to the export.
    assert index_by_url(isid_tui.open(f"me.{extension}").links()) == expected
    assert expected["http://x.example/first"]["tags"] == ["javascript", "added"]


def test_buku_imports_html_export_without_loss():
    rows = [each for each in make_random_links(3, "json", 50) if each["title"] and not each["url"].startswith("file:")]
    collection = open_collection([each | {"user": "me"} for each in rows])
    isid_tui.export_all(collection, "out.html")
    database = buku.BukuDb(dbfile="buku.db")
    assert database.importdb("out.html", tacit=True)
    imported = {each.url: (each.title, each.desc.strip(), set(each.taglist)) for each in database.get_rec_all()}
    database.close()
    assert len(imported) > 5
    assert imported == {link["url"]: (link["title"], link["notes"], set(link["tags"])) for link in collection.links()}


def make_two_user_collection():
    collection = open_collection(
        [
            make_row("ann", "http://open", "shown hidden removed", notes="Kept"),
            make_row("ann", "http://secret", "diary", private=True),
            make_row("ann", "http://dropped", "shown"),
            make_row("bob", "http://muted", "shown"),
        ]
    )
    collection.curate.hide("hidden")
    collection.curate.remove("removed")
    collection.curate.drop("http://dropped")
    collection.curate.mute("bob")
    return collection


def test_full_export_includes_private_links_and_is_owner_only():
    report = isid_tui.export_all(make_two_user_collection(), "out.csv")
    assert "1 private link. Only you can read the file." in report
    assert stat.S_IMODE(Path("out.csv").stat().st_mode) == 0o600
    rows = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert {each["url"]: (each["tags"], each["private"]) for each in rows} == {
        "http://open": ("shown, hidden", "false"),
        "http://secret": ("diary", "true"),
        "http://muted": ("shown", "false"),
    }


def test_public_and_user_options_filter_the_export(isid):
    path = make_two_user_collection().library.paths[0]
    assert "left out" in isid("export public.json --public --from", path).err
    assert [(each["href"], each["tags"]) for each in json.loads(Path("public.json").read_text())] == [
        ("http://open", "shown")
    ]
    isid("export bob.md --user bob --from", path)
    assert isid_tui.open("bob.md").posts().column("url") == ["http://muted"]
    assert "exists" in isid("export bob.md --from", path, status=1).err
    with pytest.raises(IsidError, match=r"must end in \.html"):
        isid_tui.export_all(isid_tui.open(path), "out.txt")


def test_fields_unsupported_by_format_are_reported():
    collection = open_collection(
        [
            make_row("ann", "http://a.example/x", ["two words", ".net"], "2020-01-01", title="Bell\x07", text="A page"),
            make_row("ann", "https://a.example/x/", ["later"], "2021-01-01"),
            make_row("bob", "vbscript:alert(1)", ["a"]),
        ]
    )
    html, pinboard = (isid_tui.export_all(collection, f"out.{extension}") for extension in ("html", "json"))
    for phrase in ("1 link: the title is changed", "script", "the user is not named", "page text"):
        assert phrase in html
    assert "two words" in pinboard and "becomes private" in pinboard and "the title" not in pinboard
    assert Path("out.html").read_text().count("a.example/x") == 2
    assert "vbscript" not in Path("out.html").read_text()


def test_private_tag_stays_private_in_every_format():
    post = {"href": "http://a", "description": "A", "extended": "", "shared": "yes", "tags": "open .secret"}
    Path("pinboard.json").write_text(json.dumps([post, post | {"href": "http://b", "tags": "open"}]))
    collection = isid_tui.open("pinboard.json")
    for extension in ("html", "json", "csv", "md"):
        isid_tui.export_all(collection, f"out.{extension}")
        assert isid_tui.open(f"out.{extension}").public().tags().column("tag") == ["open"]
    assert [each["shared"] for each in json.loads(Path("out.json").read_text())] == ["yes", "yes"]


def test_reading_lists_have_notes():
    collection = open_collection([make_row("me", "http://a", "b", title="A", notes="Worth a look")])
    for name in ("list.md", "list.html"):
        isid_tui.export(collection, lambda c: c.urls("b"), name)
        assert "Worth a look" in Path(name).read_text()
