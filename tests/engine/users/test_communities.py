"""Planted communities are recovered, and a collection without any says so."""

import json
import random

import pytest
from reference import make_row, open_collection

GROUPS = [["rust", "cargo", "borrow"], ["bread", "flour", "oven"], ["jazz", "piano", "chord"]]


def make_planted_rows(groups, group_size, noise=0.2):
    """Each URL has one post. The user g1u2 is in group 1."""
    rng = random.Random(0)
    all_tags = [tag for group in groups for tag in group]
    return [
        make_row(
            f"g{group}u{user}",
            f"http://s.example/{group}/{user}/{number}",
            rng.sample(all_tags if rng.random() < noise else tags, 2),
            f"2020-0{1 + number % 9}-01",
        )
        for group, tags in enumerate(groups)
        for user in range(group_size)
        for number in range(10)
    ]


def list_member_groups(collection):
    names = collection.find_communities().column("name")
    member_lists = [collection.get_community(name).members.column("user") for name in names]
    return sorted(sorted(user.partition("u")[0] for user in members) for members in member_lists)


@pytest.mark.parametrize(("group_count", "tag_count", "group_size"), [(2, 3, 4), (15, 8, 8)])
def test_planted_groups_are_recovered(group_count, tag_count, group_size):
    groups = [[f"t{group}x{tag}" for tag in range(tag_count)] for group in range(group_count)]
    collection = open_collection(make_planted_rows(groups, group_size))
    assert list_member_groups(collection) == sorted([f"g{group}"] * group_size for group in range(group_count))


def test_tables_agree_with_the_posts(isid):
    rows = make_planted_rows(GROUPS, 10)
    collection = open_collection(rows)
    [row] = collection.find_communities(user="g1u0")
    assert set(row["name"].split(", ")) == set(row["tags"]) == set(GROUPS[1])
    tagged = [post for post in rows if set(post["tags"]) & set(GROUPS[1])]
    urls = {post["url"] for post in tagged if post["user"].startswith("g1")}
    community = collection.get_community("flour")
    assert (community.name, set(community.cluster.urls().column("url"))) == (row["name"], urls)
    assert community.members[:3].column("user") == row["members"]
    tag, _, remainder = row["reason"].partition(" is on ")
    assert remainder == f"{len(collection.cluster(tag, user='g1u0'))} of their 10 links"
    [listed] = [
        each for each in json.loads(isid("communities --output json --from posts.jsonl").out) if tag in each["tags"]
    ]
    assert (listed["users"], listed["posts"]) == (10, len(urls))
    other_share = (len(tagged) - len(urls)) / 200
    assert listed["reason"] == f"{len(urls)}% of members' links, {other_share:.0%} of others', have one of these tags"
    assert "s.example/1/" in isid("communities flour --show urls --from posts.jsonl").out
    assert collection.get_community("nothing").members.note.startswith("No community")
    assert collection.find_communities(user="nobody").note.startswith("There is no user")


def test_reason_lists_the_tags_that_are_not_in_the_name():
    groups = [[f"t{group}x{tag}" for tag in range(5)] for group in range(2)]
    row = open_collection(make_planted_rows(groups, 6, 0)).find_communities()[0]
    assert (
        row["reason"]
        == f"100% of members' links, 0% of others', have one of these tags or {', '.join(row['tags'][3:])}"
    )


def test_member_reason_names_a_specific_tag_before_a_more_frequent_common_one():
    rows = make_planted_rows([*GROUPS, ["go", "chan", "defer"]], 6, 0)
    rows = [row | {"tags": [*row["tags"], "code"]} if row["user"][1] in "03" else row for row in rows]
    community = open_collection(rows).get_community("rust")
    assert "code" in open_collection(rows).find_communities(user="g0u0")[0]["tags"]
    assert {reason.split()[0] for reason in community.members.column("reason")} <= set(GROUPS[0])


def test_opinion_tags_neither_name_nor_form_a_community():
    """Users agree on the subjects of a shared URL. One user in each group also puts opinions on all their posts."""
    groups = [[f"t{group}x{tag}" for tag in range(3)] for group in range(4)]
    rows = [
        make_row(f"g{group}u{user}", f"http://s.example/{group}/{number}", [tags[number % 3], tags[(number + 1) % 3]])
        for group, tags in enumerate(groups)
        for user in range(6)
        for number in range(12)
    ]
    opinions = ["favorites", "love", "awesome"]
    rows = [row | {"tags": row["tags"] + opinions} if row["user"].endswith("u0") else row for row in rows]
    collection = open_collection(rows)
    assert sorted(map(sorted, collection.find_communities().column("tags"))) == groups
    assert list_member_groups(collection) == [[f"g{group}"] * 6 for group in range(4)]


def test_few_links_or_likely_spam_do_not_make_a_member_central():
    rows = [row | {"url": f"http://s{number}.example/"} for number, row in enumerate(make_planted_rows(GROUPS, 10))]
    rows += [make_row("newcomer", f"http://n{number}.example/", GROUPS[0]) for number in range(3)]
    rows += [make_row("promoter", f"http://own.example/{number}", GROUPS[0]) for number in range(30)]
    collection = open_collection(rows)
    assert collection.detect_spam().column("user") == ["promoter"]
    members = collection.get_community("rust").members
    assert set(members.sort("similarity").column("user")[:2]) == {"newcomer", "promoter"}
    assert members.column("user")[-2:] == ["newcomer", "promoter"]
    assert members[-2]["centrality"] == pytest.approx(members[-2]["similarity"] * (3 / 23) ** 0.5)
    [promoter] = collection.users("rust").filter("promoter")
    assert promoter["reason"] == "30 of their 30 links (100%); 30 left out as likely spam; too few to score"


@pytest.mark.parametrize(
    ("has_tags", "expected"),
    [
        (True, "In no community: 1 user (1 with fewer than 3 tagged links)."),
        (False, "Few links have tags, so these are words. In no community: 1 user."),
    ],
)
def test_note_counts_the_users_in_no_community(has_tags, expected):
    rows = [*make_planted_rows(GROUPS, 10), make_row("visitor", "http://v.example/", ["rust"])]
    rows = rows if has_tags else [row | {"tags": [], "title": " and ".join(row["tags"])} for row in rows]
    assert open_collection(rows).find_communities().note == expected


def test_untagged_collection_has_communities_of_words():
    rows = [row | {"tags": [], "title": " and ".join(row["tags"])} for row in make_planted_rows(GROUPS, 10)]
    collection = open_collection(rows)
    assert list_member_groups(collection) == [[f"g{group}"] * 10 for group in range(3)]
    assert "words" in collection.find_communities().note


def test_public_view_ignores_private_posts():
    collection = open_collection([row | {"private": "g2" in row["user"]} for row in make_planted_rows(GROUPS, 10, 0)])
    assert len(collection.find_communities()) == 3
    assert list_member_groups(collection.public()) == [["g0"] * 10, ["g1"] * 10]
    assert not collection.public().find_communities(user="g2u0")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (make_planted_rows(GROUPS, 15, noise=1), "by chance"),
        (make_planted_rows([["b", "c"]], 9), "by chance"),
        (make_planted_rows(GROUPS, 1), "needs at least 6 users"),
        (make_planted_rows(GROUPS, 9)[::10], "needs 6 users with 3 links"),
    ],
)
def test_absence_of_communities_is_explained(rows, expected):
    table = open_collection(rows).find_communities()
    assert (len(table), expected in table.note) == (0, True)
