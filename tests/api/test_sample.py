import gzip

import pytest

from isid_tui.runtime.files import SAMPLE_PATH
from sample_data import make_sample


def test_sample_file_matches_its_generator():
    assert gzip.decompress(SAMPLE_PATH.read_bytes()).decode() == make_sample.sample_text()
    assert SAMPLE_PATH.stat().st_size < 1_500_000


def test_injected_topics_are_found(sample):
    actual = set(map(frozenset, sample.topics().column("tags")))
    for topic in (
        "python async concurrency",
        "recipes baking bread sourdough",
        "tidewater databases",
        "heron python web",
    ):
        assert frozenset(topic.split()) in actual


@pytest.mark.parametrize(
    ("month", "tag"),
    [
        ("2023-09", "heron"),
        ("2024-04", "eclipse"),
        ("2025-02", "tidewater"),
        ("2025-11", "lantern"),
        ("2023-12", "christmas"),
        ("2024-10", "halloween"),
        ("2025-03", "taxes"),
    ],
)
def test_launches_and_seasonal_tags_rank_first_in_their_months(sample, month, tag):
    assert sample.trends(month)[0]["tag"] == tag


def test_injected_stories_are_found(sample):
    actual = {(row["kind"], row["words"][0], row["start"][:7]) for row in sample.stories()}
    events = {("event", "quillbleed", "2024-07"), ("event", "cumulus", "2025-04"), ("event", "kerning", "2023-11")}
    assert actual >= events | {("phase", "e-ink", "2023-03"), ("phase", "marrow", "2025-03")}
    assert not sample.stories().filter("user:bestdeals4u")


def test_spam_user_causes_no_trend(sample):
    spam = set(make_sample.SPAM_TAGS)
    assert set(sample.trends("2025-06", count="bookmarks")[:3].column("tag")) == spam
    assert all(row["sigmas"] < 2 for row in sample.trends() if row["tag"] in spam)
    assert spam.isdisjoint(sample.trends(limit=20).column("tag"))
