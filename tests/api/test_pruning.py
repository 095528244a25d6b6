"""Pruning, on a synthetic collection. Exports are parsed without isid's code."""

import csv
import json
import random
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import isid_tui
from isid_tui import IsidError
from isid_tui.api.pruning import planning
from isid_tui.engine.pruning import merge_candidates

SUBJECTS = {
    "python": "interpreter generator decorator asyncio wheel",
    "baking": "sourdough oven flour crust yeast",
    "astronomy": "telescope nebula orbit comet galaxy",
}


def make_post(name, title, tags, shared=True, day=0):
    time = datetime.fromtimestamp(1_600_000_000 + day * 86_400 + sum(name.encode()), UTC).isoformat()
    url = f"https://{name}.example/"
    return {"href": url, "description": title, "time": time, "shared": "yes" if shared else "no", "tags": tags}


def make_posts():
    generator = random.Random(1)
    posts = []
    for subject, words in SUBJECTS.items():
        for number in range(12):
            title = " ".join(generator.sample(words.split(), 3))
            posts.append(make_post(f"{subject[0]}{number}", title, subject, day=len(posts)))
    return [
        *posts,
        make_post("orphan", "sourdough oven crust", "levain"),
        make_post("unrelated", "zzyzx", "qwxyz"),
        make_post("version", "asyncio wheel", "python3 Python the"),
        make_post("spelling", "orbit galaxy", "astro-nomy rare"),
        make_post("workflow", "nebula telescope orbit", "toread pulsar"),
        make_post("marked", "yeast flour", "baking .diary"),
        make_post("hush", "comet", "astronomy hushed", shared=False),
    ]


def write_posts(name, posts):
    Path(name).write_text(json.dumps(posts))
    return Path(name)


def open_posts(posts):
    return isid_tui.open(write_posts("pinboard.json", posts))


def export_tags(collection, **options):
    isid_tui.export_all(collection, "export.json", overwrite=True, **options)
    return {post["href"][8:-9]: set(post["tags"].split()) for post in json.loads(Path("export.json").read_text())}


def list_retained(plan):
    return {row["tag"] for row in plan if row["action"] == "keep"}


def search_names(collection, text):
    return {url[8:-9] for url in collection.links(text).column("url")}


def open_tag_lists(tag_lists):
    rows = [[f"https://n{number}.example/", f"page {number}", "|".join(tags)] for number, tags in enumerate(tag_lists)]
    with Path("links.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["url", "title", "tags"], *rows])
    return isid_tui.open("links.csv", tag_separator="|")


def test_export_has_exactly_the_planned_tags_and_one_undo_restores_it():
    collection = open_posts(make_posts())
    before = export_tags(collection)
    plan = collection.curate.plan_pruning(5)
    assert list_retained(plan) == {*SUBJECTS, "toread", ".diary"}
    assert {row["tag"]: row["into"] for row in plan if row["action"] == "merge"} == {"python3": "python"}
    summary = plan.summary
    assert (summary.replaced_links, summary.untagged_links, summary.stop_words) == (2, 1, ("the",))
    changes = {row["url"][8:-9]: set(row["tags"]) for row in plan.list_link_changes()}
    assert changes["orphan"] == {"baking"}
    assert changes["workflow"] == {"toread", "astronomy"}
    assert changes["unrelated"] == set()

    assert collection.curate.prune(plan.filter("python")[:1]) == "prune to 5 tags"
    exported = export_tags(collection)
    assert exported == before | changes
    assert set().union(*exported.values()) == set(collection.tags().column("tag")) == list_retained(plan)
    assert export_tags(isid_tui.open("pinboard.json")) == exported
    export_tags(collection, public=True)
    assert [name for name in ("diary", "hush") if name in Path("export.json").read_text()] == []
    collection.curate.undo()
    assert export_tags(collection) == before


def test_overrides_are_applied_and_invalid_requests_are_refused(monkeypatch):
    curate = open_posts(make_posts()).curate
    plan = curate.plan_pruning(4, keep=["rare"], remove=["toread", "python"], merge={"levain": "baking"})
    assert list_retained(plan) == {"rare", "baking", "astronomy", ".diary"}
    for max_tags, options, message in [
        (0, {}, "1 or more"),
        (1, {}, "2 tags must be retained"),
        (5, {"keep": ["absent"]}, "no tag absent"),
        (5, {"keep": ["rare"], "remove": ["rare"]}, "two actions"),
        (5, {"merge": {"rare": "levain", "levain": "baking"}}, "two actions"),
        (5, {"merge": {".diary": "baking"}}, "only one of them is private"),
        (5, {"merge": {"rare": "hushed"}}, "only one of them is private"),
    ]:
        with pytest.raises(IsidError, match=message):
            curate.plan_pruning(max_tags, **options)
    isid_tui.open("pinboard.json").curate.hide("pulsar")
    with pytest.raises(IsidError, match="changed since this plan"):
        curate.prune(plan)
    assert {row["tag"]: row["reason"] for row in curate.plan_pruning(4)}["pulsar"] == "hidden"
    monkeypatch.setattr(planning, "MAX_PRUNED_POSTS", 10)
    with pytest.raises(IsidError, match="up to 10 tagged posts"):
        isid_tui.open("pinboard.json").curate.plan_pruning(5)


def test_public_link_never_gets_a_tag_of_private_links():
    posts = [make_post(f"n{number}", "clinic visit notes", "illness", shared=False) for number in range(8)]
    collection = open_posts([*posts, make_post("public", "clinic visit illness", "misc")])
    [row] = collection.curate.plan_pruning(1).list_link_changes()
    assert (row["change"], row["tags"]) == ("untagged", [])


def test_run_together_tags_are_split_and_names_are_not():
    tag_lists = [[tag] for tag in ("css", "html", "javascript", "ui", "classic", "rock") for _ in range(3)]
    collection = open_tag_lists([*tag_lists, ["css html javascript ui"], ["classic rock"]])
    plan = collection.curate.plan_pruning(6)
    reasons = {row["tag"]: row["reason"] for row in plan}
    assert reasons["css html javascript ui"] == "split into css, html, javascript, ui"
    assert not reasons["classic rock"].startswith("split")
    collection.curate.prune(plan)
    assert set(collection.links("n18.example")[0]["tags"]) == {"css", "html", "javascript", "ui"}


def test_vocabulary_omits_redundant_and_ubiquitous_tags():
    tag_lists = [["web", "knitting", "wool"]] * 12 + [["web", "chess"]] * 5 + [["web", "sailing"]] * 4
    plan = open_tag_lists(tag_lists).curate.plan_pruning(3)
    assert list_retained(plan) - {"knitting", "wool"} == {"chess", "sailing"}


@pytest.mark.parametrize("options", [{}, {"remove": ["dev"]}, {"merge": {"dev/rust": "art"}}])
def test_ancestors_of_nested_tags_count_towards_the_limit(options):
    tag_lists = [["dev/python/web"]] * 5 + [["dev/python/data"], ["dev/rust"], ["food/bread"], ["food/jam"], ["art"]]
    collection = open_tag_lists(tag_lists)
    plan = collection.curate.plan_pruning(3, **options)
    collection.curate.prune(plan)
    assert set(collection.tags().column("tag")) == list_retained(plan)
    assert len(collection.tags()) == 3
    assert collection.stats()["tagged"] == plan.summary.tagged_after


def test_pruning_for_one_user_leaves_the_others_unchanged():
    for user, day in (("ann", 0), ("bob", 500)):
        posts = [post | {"time": make_post(post["href"], "", "", day=day)["time"]} for post in make_posts()]
        isid_tui.load(write_posts(f"{user}.json", posts), db="team.duckdb", user=user)
    collection = isid_tui.open("team.duckdb")
    before = export_tags(collection, user="bob")
    plan = collection.curate.plan_pruning(5, user="ann")
    assert collection.curate.prune(plan) == "prune the tags of ann to 5 tags"
    assert export_tags(collection, user="bob") == before
    # Case variants are one raw word, which an edit cannot respell.
    assert {tag.lower() for tags in export_tags(collection, user="ann").values() for tag in tags} == list_retained(plan)


@pytest.mark.parametrize("opens_export", [False, True])
def test_former_tags_and_vocabulary_outlast_a_new_revision(opens_export):
    collection = open_posts(make_posts())
    plan = collection.curate.plan_pruning(5)
    collection.curate.prune(plan)
    queries = ("levain", "#levain", '"levain"')
    assert [search_names(collection, text) for text in queries] == [{"orphan"}] * 3
    export_tags(collection)
    if opens_export:
        assert search_names(isid_tui.open("export.json"), "levain") == {"orphan"}

    added = [make_post("new", "telescope nebula comet", "quasar", day=90), make_post("py", "x", "python3", day=91)]
    path = "export.json" if opens_export else "pinboard.json"
    collection = isid_tui.open(write_posts(path, json.loads(Path("export.json").read_text()) + added))
    assert [search_names(collection, text) for text in queries] == [{"orphan"}] * 3
    assert {"version", "py"} <= search_names(collection, "python3")
    assert collection.links("py.example")[0]["tags"] == ["python"]
    suggested = {row["url"]: row["suggested"] for row in collection.list_changes() if row["change"] == "added"}
    assert suggested["https://new.example/"] == ["astronomy"]
    assert list_retained(collection.curate.plan_pruning(5)) == list_retained(plan)
    collection.curate.accept(collection.insights.suggestions().filter("is:new"))
    assert set(collection.links("new.example")[0]["tags"]) == {"quasar", "astronomy"}
    assert not collection.insights.suggestions().filter("is:new")


def test_model_finds_a_replacement_without_shared_words(model):
    collection = open_posts([*make_posts(), make_post("meaning", "Croissants and pastry dough", "bread")])
    rows = collection.curate.plan_pruning(5).list_link_changes()
    assert {row["url"]: row["tags"] for row in rows}["https://meaning.example/"] == ["baking"]


def test_command_changes_nothing_without_accept(isid):
    write_posts("pinboard.json", make_posts())
    command = "prune --from pinboard.json --max-tags 5"
    output = isid(f"{command} --merge rare=baking --output json")
    assert {row["tag"]: row["into"] for row in json.loads(output.out)}["rare"] == "baking"
    assert "2 given another tag, 1 left with none" in output.err
    assert "https://unrelated.example/ (had qwxyz)" in output.err
    assert "levain" in isid(f"{command} --links").out
    assert "whole plan" in isid(f"{command} --accept --filter python", status=2).err
    assert "TAG=INTO" in isid(f"{command} --merge rare", status=2).err
    isid(f"{command} --export plan.csv")
    assert [name for name in ("diary", "hush") if name in Path("plan.csv").read_text()] == []
    assert not isid_tui.open("pinboard.json").curate.decisions()
    isid(f"{command} --accept --limit 1")
    assert len(isid_tui.open("pinboard.json").tags()) == 5


def test_uncertain_replacements_are_marked_listed_first_and_optional(isid):
    curate = open_posts([*make_posts(), make_post("vague", "wheel of fortune and fate", "tarot")]).curate
    plan = curate.plan_pruning(5, min_confidence=0.01)
    rows = [row for row in plan.list_link_changes() if row["change"] == "replaced"]
    assert [row["confidence"] for row in rows] == sorted(row["confidence"] for row in rows)
    assert [row["reason"].startswith("uncertain") for row in rows] == [row["confidence"] < 0.5 for row in rows]
    assert 0 < plan.summary.uncertain_links < len(rows)
    strict = curate.plan_pruning(5, min_confidence=0.5).summary
    assert strict.untagged_links == plan.summary.untagged_links + plan.summary.uncertain_links
    command = "prune --from pinboard.json --max-tags 5 --links --filter uncertain --output json --min-confidence"
    assert len(json.loads(isid(f"{command} 0.01").out)) == plan.summary.uncertain_links
    assert "is uncertain for" not in isid(f"{command} 0.5").err
    with pytest.raises(IsidError, match="from 0 to 1"):
        curate.plan_pruning(5, min_confidence=50)


def test_replacement_follows_the_other_links_of_an_old_tag_and_not_the_most_frequent_tag():
    tag_lists = [["python"]] * 30 + [["databases"]] * 5 + [["databases", "sqlite"]] * 2 + [["sqlite"]]
    rows = open_tag_lists(tag_lists).curate.plan_pruning(2).list_link_changes()
    assert [row["tags"] for row in rows if row["change"] == "replaced"] == [["databases"]]


def test_co_occurrence_alone_is_no_reason_to_merge():
    tag_lists = [["javascript"]] * 20 + [["javascript", "libraries"]] * 15 + [["chess"]] * 30 + [["chess", "libraries"]]
    plan = open_tag_lists(tag_lists).curate.plan_pruning(2)
    assert {row["tag"]: row["action"] for row in plan}["libraries"] == "remove"


def test_reason_names_the_override():
    curate = open_posts(make_posts()).curate
    plan = curate.plan_pruning(5, keep=["rare"], remove=["python"], merge={"levain": "baking"})
    assert {row["tag"]: row["reason"] for row in plan if row["reason"].startswith("you")} == {
        "rare": "you chose to keep it",
        "python": "you chose to remove it",
        "levain": "you chose to merge it",
        "baking": "you chose to merge levain into it",
    }


def test_near_synonyms_share_a_slot_and_similar_spellings_do_not(model, monkeypatch):
    counts = {"photography": 12, "photos": 11, "wifi": 10, "wiki": 9, "chess": 3}
    collection = open_tag_lists([[tag] for tag, count in counts.items() for _ in range(count)])
    # Both pairs get a score between the two thresholds.
    find_duplicates = merge_candidates.find_duplicates

    def find_uncertain_pairs(view, rejected_pairs):
        pairs = find_duplicates(view, rejected_pairs)
        assert len(pairs.score) >= 2
        return replace(pairs, score=np.full(len(pairs.score), 0.5))

    monkeypatch.setattr(merge_candidates, "find_duplicates", find_uncertain_pairs)
    plan = collection.curate.plan_pruning(4)
    assert {row["tag"]: row["into"] for row in plan if row["action"] != "keep"} == {"photos": "photography"}


def test_pinned_tags_are_retained_and_a_date_range_is_ignored():
    collection = open_posts(make_posts())
    collection.curate.pin(["rare"])
    plan = collection.curate.plan_pruning(5)
    assert {row["tag"]: row["reason"] for row in plan}["rare"] == "in a pinned topic"
    collection.curate.prune(plan)
    expected = export_tags(collection)
    collection.curate.undo()
    curate = isid_tui.open("pinboard.json", since="2020-10-10").curate
    curate.prune(curate.plan_pruning(5))
    assert export_tags(isid_tui.open("pinboard.json")) == expected


def test_folders_are_pruned_as_tags_and_stay_in_the_export():
    lines = ["<!DOCTYPE NETSCAPE-Bookmark-file-1>", "<DL><p>"]
    for name, count in {"Baking": 6, "Chess": 5, "Levain": 1}.items():
        title = "opening gambit" if name == "Chess" else "sourdough crust"
        links = [f'<DT><A HREF="https://{name.lower()}{number}.example/">{title}</A>' for number in range(count)]
        lines += [f"<DT><H3>{name}</H3>", "<DL><p>", *links, "</DL><p>"]
    Path("bookmarks.html").write_text("\n".join([*lines, "</DL><p>"]))
    collection = isid_tui.open("bookmarks.html")
    plan = collection.curate.plan_pruning(2)
    collection.curate.prune(plan)
    assert {row["tag"].lower(): row["posts"] for row in collection.tags()} == {"baking": 7, "chess": 5}
    isid_tui.export_all(collection, "export.html")
    exported = Path("export.html").read_text()
    assert (exported.count("<A "), exported.count("<H3"), exported.lower().count('tags="baking"')) == (12, 3, 1)


def test_public_export_after_pruning_has_no_private_tag_or_link():
    posts = [make_post(f"n{number}", "yeast clinic", "illness .medical", shared=False) for number in range(8)]
    collection = open_posts([*make_posts(), *posts, make_post("public", "yeast clinic illness", "misc .secret")])
    collection.curate.prune(collection.curate.plan_pruning(8))
    assert {"illness", ".medical", ".secret"} <= set().union(*export_tags(collection).values())
    exported = export_tags(collection, public=True)
    assert set().union(*exported.values()) == {*SUBJECTS, "toread"}
    assert "public" in exported and "n0" not in exported
