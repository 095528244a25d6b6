"""The inferred tag tree, its queries, and the curator's moves."""

import json
import random
from itertools import combinations

import pytest
from reference import make_row, open_collection, write_jsonl

import isid_tui
from benchmarks.quality import tree as quality
from isid_tui import IsidError

GENRES = {
    ("rock",): 12,
    ("rock", "punk"): 6,
    ("rock", "punk", "oi"): 3,
    ("jazz",): 10,
    ("jazz", "bebop"): 4,
    ("folk",): 14,
}


def make_rows(counts, user="ann", **fields):
    return [
        make_row(user, f"http://example.org/{user}/{'-'.join(tags)}/{number}", list(tags), **fields)
        for tags, count in counts.items()
        for number in range(count)
    ]


def get_parents(collection):
    return quality.get_inferred_parents(collection)


def test_tree_is_listed_in_preorder_with_depths():
    collection = open_collection(make_rows(GENRES))
    assert [(row["tag"], row["parent"], row["depth"], row["posts"]) for row in collection.build_tag_tree()] == [
        ("rock", None, 0, 21),
        ("punk", "rock", 1, 9),
        ("oi", "punk", 2, 3),
        ("jazz", None, 0, 14),
        ("bebop", "jazz", 1, 4),
        ("folk", None, 0, 14),
    ]
    assert collection.build_tag_tree("punk").column("depth") == [1, 2]
    assert collection.build_tag_tree(max_depth=0).column("tag") == collection.tag_tree.list_roots().column("tag")
    assert collection.tag_tree.list_children("rock").column("tag") == ["punk"]
    assert collection.tag_tree.list_ancestors("oi").column("tag") == ["rock", "punk"]
    assert collection.cluster("oi").broader().column("tags") == [["rock", "punk"], ["rock"]]
    assert "Did you mean rock?" in collection.build_tag_tree("rocck").note
    assert not collection.tag_tree.list_topics("rocck")
    assert not collection.using(since="2020").build_tag_tree()


@pytest.mark.parametrize("users_per_url", [1, 4])
def test_planted_hierarchy_is_recovered_without_facet_parents(users_per_url):
    posts, labels = quality.generate_planted_posts(1, users_per_url, url_count=1_500)
    parents = get_parents(open_collection(posts.to_pylist()))
    assert min(quality.score_parents(parents, labels, list(labels))) >= 0.8
    assert all(parent.endswith("x") for tag, parent in parents.items() if parent and tag in labels)


def test_head_of_a_name_outranks_co_occurrence():
    counts = {("metal",): 8, ("hard rock",): 9, ("hard rock", "death metal"): 2, ("death metal",): 3, ("folk",): 30}
    assert get_parents(open_collection(make_rows(counts)))["death metal"] == "metal"


@pytest.mark.parametrize("name", ["80s", "2008", "toread"])
def test_periods_and_housekeeping_tags_are_not_parents(name):
    collection = open_collection(make_rows({(name, "synth"): 4, (name,): 12, ("folk",): 30}))
    assert get_parents(collection)["synth"] is None


def test_among_sparse_tags_only_one_that_is_never_alone_is_a_format():
    subjects = [f"subject{letter}" for letter in "abcdefghijkl"]
    counts = {(subject,): 20 for subject in subjects} | dict.fromkeys(combinations(subjects, 2), 6)
    counts |= {(subject, "pdf"): 5 for subject in subjects}
    tree = open_collection(make_rows(counts)).build_tag_tree(minor_roots=True)
    assert [row["tag"] for row in tree if row["kind"] != "subject"] == ["pdf"]


def test_tag_without_agreement_between_users_is_not_a_parent():
    rows = [
        make_row(f"user{user}", f"http://example.org/{url}", [f"genre{url // 5}x"] + ["wow"] * (user == 0 and url < 20))
        for url in range(60)
        for user in range(6)
    ]
    assert {row["tag"]: row["kind"] for row in open_collection(rows).build_tag_tree()}["wow"] == "qualifier"
    assert not any(get_parents(open_collection(rows)).values())


def make_community_rows(counts):
    """Returns one post per URL, distributed over 30 users."""
    return [row | {"user": f"user{index % 30}"} for index, row in enumerate(make_rows(counts))]


def make_background_counts(tag_count, posts_per_tag):
    return {(f"other{number}x",): posts_per_tag for number in range(tag_count)}


def test_main_interest_of_one_user_is_a_parent_only_with_a_significant_degree():
    counts = {("python",): 60, ("python", "perl"): 8, ("perl",): 8, ("python", "wsgi"): 14, ("wsgi",): 2}
    counts |= make_background_counts(8, 40)
    parents = get_parents(open_collection(make_rows(counts)))
    assert (parents["perl"], parents["wsgi"]) == (None, "python")
    assert get_parents(open_collection(make_community_rows(counts)))["perl"] == "python"


def test_tag_with_many_urls_outside_the_parent_remains_a_root():
    counts = {("marketing",): 60, ("marketing", "sales"): 12, ("sales",): 24, ("marketing", "seo"): 5, ("seo",): 10}
    parents = get_parents(open_collection(make_community_rows(counts | make_background_counts(14, 50))))
    assert (parents["sales"], parents["seo"]) == (None, "marketing")


@pytest.mark.parametrize(
    ("competitor_counts", "expected_parent"),
    [
        pytest.param({("usa",): 5}, "tax", id="no competitor"),
        pytest.param({("usa", "llc"): 5, ("llc",): 40}, None, id="broad tag in another tree"),
        pytest.param({("usa", "llc"): 5, ("llc", "tax"): 25}, "tax", id="broad tag in the same tree"),
    ],
)
def test_weak_edge_is_removed_if_another_tree_competes(competitor_counts, expected_parent):
    counts = {("tax",): 24, ("tax", "usa"): 7, ("usa",): 7} | competitor_counts | make_background_counts(16, 50)
    assert get_parents(open_collection(make_community_rows(counts)))["usa"] == expected_parent


@pytest.mark.parametrize(("peer_count", "expected_parent"), [(2, "pop"), (10, None)])
def test_weak_edge_is_removed_if_a_peer_has_higher_certainty(peer_count, expected_parent):
    counts = {("pop",): 60, ("pop", "soul"): 8, ("soul", "rnb"): peer_count, ("soul",): 12 - peer_count}
    counts |= {("rnb",): 20 - peer_count} | make_background_counts(16, 50)
    assert get_parents(open_collection(make_community_rows(counts)))["soul"] == expected_parent


def test_frequent_roots_are_main_roots_and_do_not_displace_larger_children():
    counts = make_background_counts(35, 5) | {("rock",): 20, ("rock", "punk"): 10, ("rare",): 1}
    tree = open_collection(make_rows(counts)).tag_tree
    assert tree.list_roots(minor=True).column("tag") == ["rare"]
    assert "punk" in map(str.strip, tree.build_outline(None, None, False, 30).column("tag"))


def test_long_tail_is_not_listed_at_the_top_level():
    collection = open_collection(make_rows({("rock",): 400} | {(f"rare{number}x",): 1 for number in range(50)}))
    assert collection.build_tag_tree().column("tag") == ["rock"]
    assert "50 minor roots" in collection.build_tag_tree().note
    assert len(collection.build_tag_tree(minor_roots=True)) == 51


def test_untagged_collection_has_a_tree_of_words():
    titles = ["python"] * 8 + ["python, django"] * 3 + ["gardening"] * 12
    rows = [make_row("ann", f"http://example.org/{number}", [], title=title) for number, title in enumerate(titles)]
    assert get_parents(open_collection(rows))["django"] == "python"


def test_tree_follows_merges_renames_and_hides():
    collection = open_collection(make_rows(GENRES))
    collection.curate.hide("punk")
    collection.curate.rename("rock", "guitars")
    collection.curate.merge("bebop", "jazz")
    assert get_parents(collection) == {"guitars": None, "oi": "guitars", "jazz": None, "folk": None}


def test_nested_tags_overrule_usage():
    counts = {("dev/go", "work"): 2, ("dev/python/web", "work"): 2, ("work",): 9, ("folk",): 20}
    parents = get_parents(open_collection(make_rows(counts)))
    assert [parents[tag] for tag in ("dev", "dev/go", "dev/python/web")] == [None, "dev", "dev/python"]


def test_renaming_to_paths_creates_the_parent():
    rows = make_rows({("python",): 3, ("go",): 2, ("folk",): 4}) + make_rows({("diary",): 1}, private=True)
    collection = open_collection(rows)
    collection.curate.tag("http://example.org/ann/folk/0", "go")
    collection.curate.rename("python", "dev/python")
    assert "There is no tag dev" in collection.build_tag_tree("dev").note
    collection.curate.rename("go", "dev/go")
    collection.curate.move("folk", "dev")
    for view in (collection, collection.public()):
        assert len(view.urls("dev")) == 6
        assert set(view.tag_tree.list_children("dev").column("tag")) == {"dev/python", "dev/go", "folk"}
    collection.curate.keep_apart("dev/go", "dev")
    assert len(collection.urls("dev")) == 3


def test_private_renames_and_moves_do_not_affect_the_public_tree():
    collection = open_collection(make_rows(GENRES) + make_rows({("diary",): 2, ("health",): 2}, private=True))
    expected = get_parents(collection.public())
    collection.curate.rename("diary", "secret/diary")
    collection.curate.rename("health", "secret/health")
    collection.curate.move("punk", "secret")
    assert get_parents(collection)["punk"] == "secret"
    assert get_parents(collection.public()) == expected
    assert not collection.public().curate.decisions()


def test_move_is_stored_and_can_be_undone():
    path = write_jsonl(make_rows(GENRES))
    assert isid_tui.open(path).curate.move("punk", "folk") == "move punk under folk"
    assert isid_tui.open(path).curate.move("bebop") == "move bebop to the top level"
    collection = isid_tui.open(path)
    assert collection.tag_tree.list_ancestors("oi").column("tag") == ["folk", "punk"]
    assert get_parents(collection)["bebop"] is None
    collection.curate.undo()
    assert get_parents(collection)["bebop"] == "jazz"
    with pytest.raises(IsidError, match="oi is under folk, so this move would create a cycle"):
        collection.curate.move("folk", "oi")
    with pytest.raises(IsidError, match="its own parent"):
        collection.curate.move("folk", "Folk")


def test_merge_that_closes_a_cycle_keeps_the_latest_move():
    collection = open_collection(make_rows(GENRES))
    collection.curate.move("folk", "bebop")
    collection.curate.move("rock", "folk")
    collection.curate.merge("rock", "jazz")
    assert get_parents(collection)["jazz"] == "folk"
    assert sorted(collection.build_tag_tree().column("tag")) == sorted(collection.tags().column("tag"))


def test_folded_topics_match_leader_clustering_on_post_sets():
    rng = random.Random(1)
    rates = {"b": 0.95, "c": 0.9, "d": 0.85, "e": 0.5, "f": 0.3}
    rows = [
        make_row("ann", f"http://example.org/{number}", ["x", *(tag for tag in rates if rng.random() < rates[tag])])
        for number in range(80)
    ]
    collection = open_collection(rows, support=1)
    topics = [tuple(tags) for tags in collection.cluster("x").narrower().column("tags")]
    posts = {tags: {row["url"] for row in rows if set(tags) <= set(row["tags"])} for tags in topics}
    similar = {(a, b) for a, b in combinations(topics, 2) if len(posts[a] & posts[b]) >= 0.7 * len(posts[a] | posts[b])}
    expected = {}
    for topic in topics:
        leader = next((leader for leader in expected if (leader, topic) in similar), topic)
        expected[leader] = expected.get(leader, -1) + 1
    assert len(expected) < len(topics)
    assert {tuple(row["tags"]): row["folded"] for row in collection.tag_tree.list_topics("x")} == expected


def test_sets_of_one_community_member_do_not_lead():
    rows = make_rows({("rock", "mine"): 30})
    for number in range(20):
        rows += make_rows({("rock", "punk"): 1, ("rock",): 1, ("folk",): 5}, f"user{number}")
    tree = open_collection(rows).tag_tree
    assert tree.list_children("rock").column("tag") == ["punk", "mine"]
    assert tree.list_topics("rock").column("tags") == [["rock", "punk"]]


def test_commands_print_an_outline_and_save_moves(isid):
    path = write_jsonl(make_rows(GENRES))
    lines = isid("tree --limit 4 --from", path).out.splitlines()
    assert [line[:6].rstrip() for line in lines[1:]] == ["rock", "  punk", "jazz", "folk"]
    assert "move oi to the top level" in isid("move oi --top --from", path).err
    [row] = json.loads(isid("tree oi --output json --from", path).out)
    assert row == {"tag": "oi", "parent": None, "depth": 0, "posts": 3, "children": 0, "kind": "subject"}
    assert "move oi, punk under folk" in isid("move oi punk folk --from", path).err
    assert "PARENT or --top" in isid("move oi --from", path, status=2).err
