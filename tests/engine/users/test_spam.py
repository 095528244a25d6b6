"""Each kind of spam is detected, and similar but ordinary behaviour is not."""

import json
import random
from datetime import date, timedelta

from reference import make_row, open_collection

TAGS = [f"subject{number}x" for number in range(30)]


def format_day(offset):
    return (date(2020, 1, 1) + timedelta(offset)).isoformat()


def make_background_rows(rng):
    return [
        make_row(f"u{user}", f"http://{site}/{user}/{number}", rng.sample(TAGS, 2), format_day(rng.randrange(364)))
        for user in range(24)
        for number, site in enumerate(["publisher.example", *(f"s{rng.randrange(99)}.example" for _ in range(9))])
    ]


def make_user_rows(user, count, get_tags, get_day, site=None, **fields):
    urls = [f"http://{site or f'{user}{number}.example'}/{user}/{number}" for number in range(count)]
    return [make_row(user, url, get_tags(), format_day(get_day(number)), **fields) for number, url in enumerate(urls)]


def make_spam_rows(rng, **fields):
    return [
        *make_user_rows("promoter", 15, lambda: rng.sample(TAGS, 2), lambda n: 20 * n, "own.example", **fields),
        *make_user_rows("flooder", 120, lambda: TAGS[:2], lambda n: 50 + n // 10, **fields),
        *make_user_rows("stuffer", 8, lambda: rng.sample(TAGS, 15), lambda n: 30 * n, **fields),
    ]


def test_each_kind_is_listed_with_its_evidence(isid):
    rng = random.Random(0)
    collection = open_collection(make_background_rows(rng) + make_spam_rows(rng))
    rows = json.loads(isid("spam --output json --from posts.jsonl").out)
    assert [(row["user"], row["kind"], row["reason"]) for row in rows] == [
        ("flooder", "flooding", "120 links in 12 days from 2020-02-20 repeat the tags subject1x, subject0x"),
        ("promoter", "self-promotion", "15 of 15 links are to own.example, saved by no other user"),
        ("stuffer", "tag stuffing", "8 of 8 links average 15 tags, against 2.0 for a typical user"),
    ]
    assert len(collection.list_spam_evidence("flooder", "flooding")) == 120
    assert collection.list_spam_evidence("flooder", "tag stuffing").note.startswith("No post of flooder")
    assert collection.list_spam_evidence("nobody").note.startswith("There is no user")
    assert "own.example" in isid("spam promoter --from posts.jsonl").out
    assert "flooder" not in collection.rank_experts(TAGS[0]).column("user")
    collection.curate.mute("flooder")
    assert collection.detect_spam().column("user") == ["promoter", "stuffer"]


def test_ordinary_behaviour_is_not_listed():
    rng = random.Random(0)
    rows = [
        *make_background_rows(rng),
        *make_user_rows("subscriber", 40, lambda: rng.sample(TAGS, 2), lambda n: 9 * n, "publisher.example"),
        *make_user_rows("coder", 40, lambda: rng.sample(TAGS, 2), lambda n: 9 * n, "github.com"),
        *make_user_rows("importer", 200, lambda: rng.sample(TAGS, 2), lambda n: 7),
        *make_user_rows("specialist", 200, lambda: [TAGS[0], *rng.sample(TAGS[1:], 1)], lambda n: 8),
        *make_user_rows("untagged", 100, list, lambda n: 9),
        *make_user_rows("labeller", 100, lambda: ["bookmarks bar"], lambda n: 10),
        *make_user_rows("regular", 1820, lambda: TAGS[:1], lambda n: n // 5),
        *make_user_rows("thorough", 20, lambda: [f"rare{rng.randrange(9999)}x" for _ in range(15)], lambda n: n),
    ]
    assert list(open_collection(rows).detect_spam()) == []


def test_nobody_promotes_the_only_site():
    rows = [make_row(f"u{user}", f"http://one.example/{user}/{n}", "b") for user in range(4) for n in range(20)]
    assert open_collection(rows).detect_spam().note.startswith("No user's posts")


def test_public_view_ignores_private_posts():
    rng = random.Random(0)
    collection = open_collection(make_background_rows(rng) + make_spam_rows(rng, private=True))
    assert (len(collection.detect_spam()), len(collection.public().detect_spam())) == (3, 0)
