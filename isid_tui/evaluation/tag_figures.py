"""The figures that need only tags, not text."""

import numpy as np

from isid_tui.engine.analysis import summaries
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.evaluation.context import EvaluationContext
from isid_tui.evaluation.figure import EvaluationResult, make_ranked_series, make_series
from isid_tui.model.plot_data import Plot
from isid_tui.text.escaping import pluralize

TOP_TAG_COUNTS = frozendict({"top5": 5, "top10": 10, "all": 1 << 30})
_MULTI_TAG_LABEL = "topics of several tags"


def compute_url_saves(context: EvaluationContext) -> EvaluationResult:
    return _summarize_distribution(context.view.get_index().url_post_counts, "URLs", "save")


def compute_user_saves(context: EvaluationContext) -> EvaluationResult:
    return _summarize_distribution(context.view.get_index().user_post_counts, "users", "save")


def compute_tag_uses(context: EvaluationContext) -> EvaluationResult:
    return _summarize_distribution(context.view.get_index().counts, "tags", "use")


def compute_cluster_sizes(context: EvaluationContext) -> EvaluationResult:
    topics = context.get_topics()
    return _summarize_distribution(topics.entry.urls[topics.ids], "topics", "URL")


def compute_topic_tags(context: EvaluationContext) -> EvaluationResult:
    topics = context.get_topics()
    return _summarize_distribution(topics.sizes[select_multi_tag_topics(topics)], _MULTI_TAG_LABEL, "tag", log_x=False)


def compute_topic_users(context: EvaluationContext) -> EvaluationResult:
    topics = context.get_topics()
    return _summarize_distribution(topics.entry.users[select_multi_tag_topics(topics)], _MULTI_TAG_LABEL, "user")


def compute_topic_urls(context: EvaluationContext) -> EvaluationResult:
    topics = context.get_topics()
    return _summarize_distribution(topics.entry.urls[select_multi_tag_topics(topics)], _MULTI_TAG_LABEL, "URL")


def select_multi_tag_topics(topics: Topics) -> Array:
    return topics.ids[topics.sizes[topics.ids] > 1]


def _summarize_distribution(sizes: Array, item_label: str, unit: str, log_x: bool = True) -> EvaluationResult:
    """The histogram of the positive `sizes`. `item_label` names the items, and `unit` is the unit of a size."""
    sizes = sizes[sizes > 0]
    if not len(sizes):
        return EvaluationResult(f"There are no {item_label} to count.")
    size, frequency = arrays.count_unique(sizes)
    median = int(size[np.searchsorted(np.cumsum(frequency), len(sizes) / 2)])
    largest = int(size[-1])
    sentence = (
        f"At least half of the {len(sizes):,} {item_label} have no more than {pluralize(median, unit)}, "
        f"and the largest has {largest:,}."
    )
    plot = Plot(
        [make_series(item_label, size, frequency)],
        "dots" if log_x else "lines",
        x_name=f"{unit}s",
        y_name=item_label,
        log_x=log_x,
        log_y=True,
    )
    return EvaluationResult(sentence, {"count": len(sizes), "median": median, "largest": largest}, plot)


def compute_posts_over_time(context: EvaluationContext) -> EvaluationResult:
    plot = Selection.from_query(context.view.get_index(), []).build_timeline()
    if plot is None:
        return EvaluationResult("No post has a date.")
    by_month = plot.series[0].y
    peak = int(np.argmax(by_month))
    month = plot.labels[int(plot.series[0].x[peak])]
    posts = int(by_month[peak])
    return EvaluationResult(
        f"The busiest month is {month}, with {posts:,} posts.", {"busiest": month, "posts": posts}, plot
    )


def compute_convergence(context: EvaluationContext) -> EvaluationResult:
    """Computes a URL's mean number of distinct tags as a function of its post count."""
    url_tags = summaries.get_url_tags(context.view)
    saves = context.view.get_index().url_post_counts
    if saves.max(initial=0) < 2:
        return EvaluationResult("No URL was saved by two users, so tag convergence cannot be measured.")
    url_counts = np.bincount(saves)
    popularities = np.flatnonzero(url_counts[1:]) + 1
    entry_saves = np.repeat(saves, url_tags.tags.sizes)
    curves = []
    for min_count, name in enumerate(("all tags", "by 2+ users", "by 3+ users"), 1):
        tag_counts = np.bincount(entry_saves[url_tags.user_counts >= min_count], minlength=len(url_counts))
        curves.append(make_series(name, popularities, tag_counts[popularities] / url_counts[popularities]))
    max_saves = int(popularities[-1])
    tags = curves[0].y[-1]
    repeated_tag_count = curves[1].y[-1]
    return EvaluationResult(
        f"A URL saved {max_saves:,} times has {tags:,.0f} distinct tags, "
        f"and at least two users assigned {repeated_tag_count:,.0f} of them.",
        {"saves": max_saves, "tags": tags, "tags_given_twice": repeated_tag_count},
        Plot(curves, "dots", x_name="saves of a URL", y_name="its tags"),
    )


def compute_user_coverage(context: EvaluationContext) -> EvaluationResult:
    """A tag is in some topic exactly when it is frequent, so this needs no mining."""
    index = context.view.get_index()
    if not index.totals.tagged:
        return EvaluationResult("No post has a tag.")
    parts: dict[str, list[Array]] = {name: [] for name in TOP_TAG_COUNTS}
    for counts in summaries.iter_tag_counts(index, index.posts.user, "Measuring coverage"):
        # Sort each user's tags by descending count. As in the paper, ties prefer covered tags.
        is_uncovered = index.counts[counts.tag] < context.support
        inverted_count = counts.count.max(initial=0) - counts.count
        keys = np.sort(arrays.pack_keys(counts.row_index, 2 * inverted_count + is_uncovered))
        is_covered = (keys & 1) == 0
        _, sizes = arrays.run_length_encode(counts.row_index)
        for name, top in TOP_TAG_COUNTS.items():
            covered_counts, total_counts = arrays.sum_leading_values(is_covered, sizes, top)
            parts[name].append(covered_counts / total_counts)

    numbers = {}
    curves = []
    for name in TOP_TAG_COUNTS:
        coverage = np.concatenate(parts[name])
        numbers[name] = {"mean": float(coverage.mean()), "fully_covered": float((coverage == 1).mean())}
        curves.append(make_ranked_series(name.replace("top", "top "), 100 * coverage))
    sentence = (
        f"For {numbers['top5']['fully_covered']:.0%} of users, all five of their most used tags are in topics; "
        f"on average, topics cover {numbers['all']['mean']:.0%} of a user's tags."
    )
    return EvaluationResult(sentence, numbers, Plot(curves, x_name="% of users", y_name="% of their tags"))
