"""Experts, specialities and a topic's earliest users."""

import math
import random
from collections import Counter
from datetime import date, timedelta

import pytest
from reference import make_row, open_collection

from isid_tui.api import cluster
from isid_tui.tui.widgets.columns import RowWindow


def format_day(offset):
    return (date(2020, 1, 1) + timedelta(offset)).isoformat()


def make_posts(user, tag, count, **fields):
    return [make_row(user, f"http://{user}-{tag}-{number}.example/", tag, **fields) for number in range(count)]


def make_specialist_rows():
    return [
        *make_posts("generalist", "rust", 20),
        *make_posts("generalist", "misc", 400),
        *make_posts("specialist", "rust", 8),
        *make_posts("specialist", "misc", 2),
        *make_posts("visitor", "rust", 1),
    ]


def test_specialist_outranks_generalist_and_one_link_is_no_expertise():
    collection = open_collection(make_specialist_rows())
    experts = collection.rank_experts("rust")
    assert [(row["user"], row["reason"]) for row in experts] == [
        ("specialist", "8 of their 10 links (80%)"),
        ("generalist", "20 of their 420 links (5%)"),
    ]
    users = collection.users("rust")
    assert users[0]["user"] == "generalist"
    assert users.sort("expertise").column("expertise") == [*experts.column("score"), 0]
    visitor_reason = "1 of their 1 link (100%); too few to score"
    assert users.sort("expertise").column("reason") == [*experts.column("reason"), visitor_reason]
    assert collection.cluster("rust").list_earliest_users().columns == ["user", "urls", "first"]
    [speciality] = collection.list_specialities("specialist")
    assert (speciality["tag"], speciality["reason"]) == ("rust", "80% of their links, against 7% of everyone's")


def compute_reference_scores(rows, tag):
    def compute_credit(post):
        later_count = sum(row["url"] == post["url"] and row["time"] > post["time"] for row in rows)
        scores = [row["score"] for row in rows if row["time"][:4] == post["time"][:4]]
        rank = sum(score < post["score"] for score in scores) + scores.count(post["score"]) / 2
        return math.sqrt(1 + later_count) * 2 * rank / len(scores)

    topic = [row for row in rows if tag in row["tags"]]
    mean_credit = sum(map(compute_credit, topic)) / len(topic)
    scores = {}
    for user in {row["user"] for row in topic}:
        credits = [compute_credit(row) for row in topic if row["user"] == user]
        total = sum(row["user"] == user for row in rows)
        lift = (len(credits) * len(rows) / len(topic) + 10) / (total + 10)
        reception = (sum(credits) / mean_credit + 3) / (len(credits) + 3)
        months = Counter(row["time"][:7] for row in topic if row["user"] == user)
        depth = sum(1 + math.log(count) for count in months.values())
        scores[user] = math.log2(depth) * math.log2(1 + lift) * reception
    return {user: score for user, score in scores.items() if score}


def test_scores_match_the_reference():
    rng = random.Random(1)
    rows = [
        make_row(
            f"u{user}",
            f"http://s{url}.example/",
            rng.sample(["b", "c", "d"], 1),
            format_day(40 * rng.randrange(20)),
            score=rng.randrange(-2, 9),
        )
        for user in range(15)
        for url in rng.sample(range(30), rng.randint(1, 20))
    ]
    actual = {row["user"]: row["score"] for row in open_collection(rows).rank_experts("b")}
    assert actual == pytest.approx(compute_reference_scores(rows, "b"), rel=1e-5)


def test_early_user_ranks_first_and_private_posts_do_not_count_in_a_public_view():
    rows = [
        make_row(user, f"http://s{url}.example/", "rust", format_day(day), score=5, private=day > 1)
        for day, user in enumerate(["zoe", "bob", "ann"])
        for url in range(4)
    ]
    rows += [make_row("cy", "http://s0.example/", "rust", format_day(0), score=5)]
    collection = open_collection(rows)
    assert collection.rank_experts("rust").column("user") == ["zoe", "bob", "ann"]
    assert (
        collection.rank_experts("rust")[0]["reason"]
        == "4 of their 4 links (100%); earlier than most on 4; median score 5"
    )
    public_experts = collection.public().rank_experts("rust")
    assert public_experts.column("user") == ["zoe", "bob"]
    assert "earlier than most on 3;" in public_experts[0]["reason"]


def test_table_view_does_not_compute_expertise_unless_it_is_shown(monkeypatch):
    collection = open_collection(make_specialist_rows())
    assert RowWindow.from_table(collection.users("rust"), ["user", "expertise"], 0, 9).rows[2].texts[1] == "0.000"
    monkeypatch.setattr(cluster, "compute_expertise", None)
    assert len(RowWindow.from_table(collection.users("rust"), ["user", "urls"], 0, 9).rows) == 3


def test_earliest_users_are_relative_to_the_takeoff(isid):
    rows = [make_row("regular", f"http://r{day}.example/", "misc", format_day(day)) for day in range(0, 1200, 4)]
    rows += [make_row("stray", "http://stray.example/", "rust", format_day(3))]
    rows += [make_row(f"u{day}", f"http://t{day}.example/", "rust", format_day(day)) for day in range(1000, 1200, 5)]
    collection = open_collection(rows)
    earliest = collection.cluster("rust").list_earliest_users()
    assert earliest[:2].column("user") == ["u1000", "u1005"]
    assert earliest.note == f"Took off on {format_day(1000)}. Not counted: 1 earlier post."
    assert collection.cluster("misc").list_earliest_users().note == ""
    assert "stray" not in isid("users rust --earliest --from posts.jsonl").out


def test_empty_results_are_explained(isid):
    collection = open_collection(make_specialist_rows())
    assert "Did you mean rust?" in collection.rank_experts("rusty").note
    assert "There is no user nobody" in collection.list_specialities("nobody").note
    assert "specialist" in isid("experts rust --from posts.jsonl").out
    assert "rust" in isid("experts --user specialist --from posts.jsonl").out
    assert "TAGS" in isid("experts --from posts.jsonl", status=2).err
    personal = open_collection(make_posts("ann", "rust", 5))
    for table in (personal.rank_experts("rust"), personal.detect_spam(), personal.find_communities()):
        assert (len(table), "one person's" in table.note) == (0, True)
    assert "expertise" not in personal.users("rust").columns
