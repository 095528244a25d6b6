"""The ISID paper's human review (section 6.3): the curator rates the top URLs of random topics."""

from collections import defaultdict

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.table import Table
from isid_tui.engine.index.selection import Selection
from isid_tui.evaluation.figure import EvaluationResult
from isid_tui.evaluation.tag_figures import select_multi_tag_topics
from isid_tui.model.decisions import Rate
from isid_tui.model.plot_data import Plot, Series
from isid_tui.model.rows import RatingRow, ReviewRow

_REVIEW_TOPIC_COUNT = 10
_REVIEW_URL_COUNT = 20


def sample_review_urls(snapshot: Snapshot, seed: int) -> Table[ReviewRow]:
    topics = snapshot.get_topics()
    candidates = select_multi_tag_topics(topics)
    if not len(candidates):
        candidates = topics.ids
    sample = np.random.default_rng(seed).permutation(candidates)[:_REVIEW_TOPIC_COUNT]
    scores = _get_latest_scores(snapshot)
    rows = []
    for topic, tags in zip(sample.tolist(), topics.get_names(sample), strict=True):
        topic_scores = scores.get(frozenset(topics.sets[topic].tolist()), {})
        cluster = Cluster.from_query(snapshot, tags)
        top_urls = cluster.urls()[:_REVIEW_URL_COUNT]
        urls = cluster.selection.urls.ids[top_urls.order].tolist()
        for url, row in zip(urls, top_urls, strict=True):
            rows.append(ReviewRow(topic=tags, url=row["url"], title=row["title"], rating=topic_scores.get(url)))
    note = "" if rows else "There are no topics to review."
    return Table.from_rows(list(ReviewRow.__annotations__), rows, note).with_key_columns("topic", "url")


def list_ratings(snapshot: Snapshot) -> Table[RatingRow]:
    index = snapshot.view.get_index()
    rows = []
    for tags, scores in _get_latest_scores(snapshot).items():
        # Only what is in scope, so that a rating of a private bookmark stays out of an export.
        in_scope = Selection.from_query(index, list(tags)).urls.ids
        topic_scores = [score for url, score in scores.items() if url in in_scope]
        if topic_scores:
            names = index.get_names(np.array(sorted(tags)))
            rows.append(RatingRow(tags=names, rated=len(topic_scores), average=sum(topic_scores) / len(topic_scores)))
    note = "" if rows else "Nothing has been rated yet."
    return Table.from_rows(list(RatingRow.__annotations__), rows, note)


def summarize_ratings(ratings: Table[RatingRow]) -> EvaluationResult:
    if not ratings:
        return EvaluationResult("Nothing has been rated yet. A review rates the top URLs of random topics from 1 to 5.")
    averages = [row["average"] for row in ratings]
    labels = [" + ".join(row["tags"]) for row in ratings]
    topic_count = len(averages)
    high_rated_count = sum(average > 4 for average in averages)
    bars = Series("average", list(range(topic_count)), averages)
    return EvaluationResult(
        f"Rated topics that average over 4: {high_rated_count} of {topic_count}, "
        "on a scale from 1 (unrelated) to 5 (highly related).",
        {"topics": topic_count, "over_4": high_rated_count, "mean": sum(averages) / topic_count},
        Plot([bars], "bars", y_name="average rating", labels=labels),
    )


def _get_latest_scores(snapshot: Snapshot) -> dict[frozenset[int], dict[int, int]]:
    """For each rated set of tags, the latest rating of each URL."""
    scores: dict[frozenset[int], dict[int, int]] = defaultdict(dict)
    for decision in snapshot.visible_decisions.values():
        if isinstance(decision, Rate):
            tags = snapshot.find_tag_ids(decision.tags)
            url = snapshot.view.get_posts().find_url(decision.url)
            if tags and url is not None:
                scores[tags][url] = decision.score
    return scores
