"""Detection of housekeeping tags, the decisions that overrule it, and the results that exclude them."""

import random
from datetime import date, timedelta

import pytest
from reference import open_collection

import isid_tui
from isid_tui.model.errors import NotFound

POST_COUNT = 900
HOUSEKEEPING_TAGS = {"restored", "zz", "toread", "ifttt", "via:zite", "via:ann", "has:via"}


def generate_rows():
    """One user's synthetic links on 12 subjects, each with its own words, and tags that are independent of them."""
    rng = random.Random(3)
    rows = []
    for number in range(POST_COUNT):
        subject = 12 if 100 <= number < 160 else rng.randrange(12)
        rates = {"zz": 0.2, "toread": 0.03, "ifttt": 0.1, "via:zite": 0.05, "has:via": 0.05, "lang:x": 0.02}
        tags = [f"subject{subject}x", *(tag for tag, rate in rates.items() if rng.random() < rate)]
        tags += ["restored"] * (600 <= number < 680) + ["via:ann"] * (number == 5) + ["inbox"] * (subject == 3)
        words = [f"s{subject}w{word}q" for word in rng.sample(range(6), 2)]
        time = (date(2018, 1, 1) + timedelta(number)).isoformat()
        url = f"http://site{rng.randrange(40)}.example/{number}"
        rows.append({"user": "me", "url": url, "title": ", ".join(words), "tags": tags, "time": time})
    return rows + [row | {"url": row["url"] + "u", "tags": []} for row in rows[:20]]


@pytest.fixture
def collection():
    return open_collection(generate_rows())


def test_status_and_origin_tags_are_detected_and_subjects_are_not(collection):
    reasons = {row["tag"]: row["reason"] for row in collection.list_housekeeping_tags()}
    # subject12x also covers an interval, and inbox has the name of a status, but the links of each share words.
    assert reasons.keys() == HOUSEKEEPING_TAGS
    assert reasons["restored"] == "on 100% of all posts from 2019-08-24 to 2019-11-11"
    assert [collection.is_housekeeping(tag) for tag in ("To-Read", "inbox", "unknown")] == [True, False, False]


def test_housekeeping_tags_are_excluded_from_analyses_but_remain_in_listings(collection):
    themes = {tag for row in collection.themes() for tag in (row["tag"], *row["beside"])}
    story_terms = {word for words in collection.stories().column("words") for word in words}
    suggested = {tag for tags in collection.insights.suggestions().column("suggested") for tag in tags}
    for tags in (themes, story_terms, suggested):
        assert tags and not tags & HOUSEKEEPING_TAGS
    assert {row["tag"] for row in collection.tags() if row["housekeeping"]} == HOUSEKEEPING_TAGS
    assert collection.topics("restored")
    assert collection.using(since="2019-09", until="2019-10").is_housekeeping("restored")


def test_decisions_overrule_detection_and_can_be_undone():
    collection = open_collection(generate_rows())
    collection.curate.unmark_housekeeping("restored")
    collection.curate.mark_housekeeping("subject1x")
    assert collection.stories().filter("restored") and "subject1x" not in collection.themes().column("tag")
    collection.curate.undo()
    collection.curate.undo()
    assert not collection.stories().filter("restored") and "subject1x" in collection.themes().column("tag")
    with pytest.raises(NotFound, match="no tag"):
        collection.curate.mark_housekeeping("s1w1q")


def test_public_view_detects_from_public_posts_only():
    rows = generate_rows()
    collection = open_collection([row | {"private": 603 <= number < 680} for number, row in enumerate(rows)])
    assert (collection.is_housekeeping("restored"), collection.public().is_housekeeping("restored")) == (True, False)


def test_only_recovered_is_housekeeping_in_the_link_blog(real):
    collection = isid_tui.open(real / "history" / "link-blog-2003-2011.csv.gz")
    assert collection.list_housekeeping_tags().column("tag") == ["recovered"]


def test_command_lists_marks_and_unmarks(isid, collection):
    source = ["--from", *collection.library.paths]
    assert "restored" in isid("housekeeping", *source).out
    assert "restored" not in isid("housekeeping --unmark restored", *source).out
    assert "marked by a decision" in isid("housekeeping --mark inbox", *source).out
    assert "one at a time" in isid("housekeeping --mark zz --unmark zz", *source, status=2).err
