"""The posts and tag names that a decision applies to."""

import errno
import json
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError, NotFound
from isid_tui.api.curation import edits
from isid_tui.library.curation import store


def get_tags(collection):
    return {(link["user"], link["url"][-1]): link["tags"] for link in collection.links()}


def open_pinboard(*tag_lists):
    posts = [
        {"href": f"http://x/{n}", "description": "", "extended": "", "shared": "yes", "tags": tags}
        for n, tags in enumerate(tag_lists)
    ]
    Path("me.json").write_text(json.dumps(posts))
    return isid_tui.open("me.json")


def export_tags(collection, **options):
    isid_tui.export_all(collection, "out.json", overwrite=True, **options)
    return [post["tags"] for post in json.loads(Path("out.json").read_text())]


@pytest.fixture
def team():
    rows = [make_row(user, f"http://x/{n}", "b c", f"2020-01-0{n + 1}") for user in ("ann", "bob") for n in range(2)]
    isid_tui.load(reference.write_jsonl(rows), db="l.duckdb")
    return isid_tui.open("l.duckdb")


@pytest.mark.parametrize("command_line", ["drop http://x/0", "tag http://x/0 d", "untag http://x/0 b", "remove b"])
def test_team_edit_reports_affected_users_and_can_be_limited_to_one(team, isid, command_line):
    before = get_tags(team)
    assert ", for ann and bob." in isid(command_line, "--db", "l.duckdb").err
    isid("undo --db l.duckdb")
    assert ", for bob." in isid(command_line, "--db", "l.duckdb", "--user", "bob").err
    team.refresh()
    after = get_tags(team)
    assert {user for user, url in before if before[user, url] != after.get((user, url))} == {"bob"}


def test_edit_skips_muted_users_and_users_added_later(team):
    team.curate.mute("bob")
    assert team.curate.untag("http://x/0", "b").endswith(", for ann")
    team.curate.undo(1)
    isid_tui.load(reference.write_jsonl([make_row("cy", "http://x/0", "b c", "2019-01-01")], "cy.jsonl"), db="l.duckdb")
    team.refresh()
    assert [get_tags(team)[user, "0"] for user in ("ann", "bob", "cy")] == [["c"], ["b", "c"], ["b", "c"]]


def test_edit_above_max_listed_posts_skips_later_posts(team, monkeypatch):
    monkeypatch.setattr(edits, "MAX_LISTED_POSTS", 1)
    assert team.curate.remove("b") == "remove b from every link, for every user"
    team.curate.tag("http://x/0", "d")
    isid_tui.load(reference.write_jsonl([make_row("cy", "http://x/0", "b", "2021-01-01")], "cy.jsonl"), db="l.duckdb")
    team.refresh()
    assert [get_tags(team)[user, "0"] for user in ("ann", "cy")] == [["c", "d"], ["b"]]


def test_explorer_limits_an_edit_to_the_filtered_user(team):
    assert ", for bob." in Driver("l.duckdb").press("6 / 'user:bob' enter X")


def test_a_rename_frees_the_old_name():
    collection = open_pinboard("go fun", "golang", "go golang", "misc")
    collection.curate.rename("go", "boardgame")
    collection.curate.rename("golang", "go")
    assert {item["tag"]: item["posts"] for item in collection.tags()} == {"go": 2, "boardgame": 2, "fun": 1, "misc": 1}
    collection.curate.undo()
    collection.curate.tag("http://x/3", "go")
    assert export_tags(collection) == ["fun boardgame", "golang", "golang boardgame", "misc go"]


def test_two_tags_can_swap_names():
    collection = open_pinboard("left", "right", "left right")
    for tag, name in (("left", "spare"), ("right", "left"), ("spare", "right")):
        collection.curate.rename(tag, name)
    assert [sorted(tags.split()) for tags in export_tags(collection)] == [["right"], ["left"], ["left", "right"]]


@pytest.mark.parametrize("is_rewritten", [False, True], ids=["own export", "through another tool"])
def test_decisions_are_idempotent_on_their_own_export(is_rewritten):
    collection = open_pinboard("news", "journalism", "news journalism", "go", "golang", "go golang")
    collection.curate.remove("news")
    for tag, name in (("journalism", "news"), ("go", "boardgame"), ("golang", "go")):
        collection.curate.rename(tag, name)
    expected = export_tags(collection)
    assert [sorted(tags.split()) for tags in expected[:3]] == [[], ["news"], ["news"]]
    Path("tidy.json").write_text(Path("out.json").read_text() + "\n" * is_rewritten)
    reopened = isid_tui.open("tidy.json")
    assert len(reopened.curate.decisions()) == 4
    assert export_tags(reopened) == expected


def test_normalize_exports_each_tag_in_one_form(isid):
    collection = open_pinboard("recipes", "recipes", "Recipe", "other")
    assert "isid normalize" in isid_tui.export_all(collection, "typed.json")
    assert export_tags(collection) == ["recipes", "recipes", "Recipe", "other"]
    isid("normalize --from me.json")
    collection.refresh()
    assert export_tags(collection) == ["recipes", "recipes", "recipes", "other"]
    assert "normalize" not in isid_tui.export_all(collection, "uniform.json")


def test_merging_two_raw_forms_of_one_tag_rewrites_the_export():
    collection = open_pinboard("recipes", "recipes", "recipe")
    collection.curate.merge("recipes", "recipe")
    assert export_tags(collection) == ["recipe"] * 3
    with pytest.raises(IsidError, match="one tag already"):
        collection.curate.merge("recipes", "recipe")


def test_merge_preserves_raw_forms_of_the_target_tag():
    collection = open_pinboard("JS", "javascript", "javascript", "JavaScript js")
    collection.curate.merge("js", "javascript")
    assert export_tags(collection) == ["javascript", "javascript", "javascript", "JavaScript"]


@pytest.mark.parametrize(
    "make_private",
    [
        lambda curate: curate.tag("http://x/0", ".jobhunt", "for:alice"),
        lambda curate: curate.rename("jobhunt", ".jobhunt"),
    ],
    ids=["tag", "rename"],
)
def test_tag_made_private_by_a_decision_is_excluded_from_public_exports(make_private):
    collection = open_pinboard("open", "open")
    collection.curate.tag("http://x/1", "jobhunt")
    make_private(collection.curate)
    collection.curate.untag("http://x/1", "open")
    assert ".jobhunt" in " ".join(export_tags(collection))
    public = " ".join(export_tags(collection, public=True))
    isid_tui.export(collection, lambda item: item.links(), "links.csv")
    isid_tui.export(collection, lambda item: item.curate.decisions(), "decisions.csv")
    exported_text = public + Path("links.csv").read_text() + Path("decisions.csv").read_text()
    assert ".jobhunt" not in exported_text and "alice" not in exported_text
    assert ("jobhunt" in public) == ("jobhunt" in collection.tags().column("tag"))


def test_an_accepted_suggestion_never_overrides_an_untag():
    rows = [make_row("me", f"http://x/{n}", "bread", title=f"Sourdough loaf {n}") for n in range(30)]
    rows += [make_row("me", f"http://y/{n}", "garden", title=f"Runner beans {n}") for n in range(30)]
    collection = open_collection([*rows, make_row("me", "http://x/new", "", title="Sourdough loaf")])
    collection.curate.untag("http://x/0", "bread")
    suggestions = collection.insights.suggestions()
    assert "bread" not in suggestions.filter("x/0")[0]["suggested"]
    collection.curate.accept([*suggestions, {"url": "http://x/0", "suggested": ["bread"], "confidence": [1]}], 0.8)
    assert [collection.curate.tags_on(url).column("tag") for url in ("http://x/0", "http://x/new")] == [[], ["bread"]]


def test_adding_tags_above_the_load_limit_is_rejected():
    collection = open_collection([make_row("me", "http://a", "b")])
    with pytest.raises(IsidError, match="1,201 tags, and the limit is 1,000"):
        collection.curate.tag("http://a", *(f"tag{number}" for number in range(1200)))
    assert not collection.curate.decisions()


@pytest.mark.parametrize("failing_file", [".curation.jsonl", ".undone.jsonl"])
@pytest.mark.parametrize("operation", ["undo", "redo"])
def test_an_undo_or_a_redo_on_a_full_disk_duplicates_no_decision(monkeypatch, failing_file, operation):
    collection = open_collection([make_row("me", "http://a", "b c d")])
    for tag in "bcd":
        collection.curate.hide(tag)
    if operation == "redo":
        collection.curate.undo()
        collection.curate.undo()
    write_lines = store._write_lines

    def write_or_fail(path, *arguments):
        if path.name.endswith(failing_file):
            raise OSError(errno.ENOSPC, "No space left on device")
        write_lines(path, *arguments)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(store, "_write_lines", write_or_fail)
        getattr(collection.curate, operation)()
    with pytest.raises(NotFound, match="nothing to redo"):
        for _ in range(3):
            collection.curate.redo()
    collection.refresh()
    assert collection.curate.decisions().column("decision") == ["hide d", "hide c", "hide b"]
