"""Holdout evaluation of the tag suggestions."""

from dataclasses import asdict, dataclass

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.suggestions.suggester import PREDICTION_COUNT, predict_tags
from isid_tui.evaluation.context import EvaluationContext
from isid_tui.evaluation.figure import NO_TEXT_MESSAGE, EvaluationResult, make_series
from isid_tui.model.plot_data import Plot

_MAX_HOLDOUT_SIZE = 500
_MIN_URL_COUNT = 20


@dataclass(frozen=True)
class _Accuracy:
    """`hit` is the fraction of posts with at least one correct prediction."""

    hit: float
    precision: float
    recall: float

    @classmethod
    def from_predictions(cls, predictions: list[Array], true_tags: Ragged) -> _Accuracy:
        correct_counts = np.array(
            [np.isin(predicted_tags, true_tags[post]).sum() for post, predicted_tags in enumerate(predictions)]
        )
        return cls(
            hit=float((correct_counts > 0).mean()),
            precision=float(correct_counts.mean() / PREDICTION_COUNT),
            recall=float((correct_counts / true_tags.sizes).mean()),
        )


def evaluate_suggestions(context: EvaluationContext) -> EvaluationResult:
    """Holds out all posts of 10% of the URLs, and scores the model and a most-frequent baseline on one post of each."""
    documents = context.keywords.documents
    if not len(documents):
        return EvaluationResult(NO_TEXT_MESSAGE)
    index = context.view.get_index()
    url = index.posts.url
    tagged = np.random.default_rng(0).permutation(np.flatnonzero(index.postings.by_post.sizes))
    one_of_each_url = tagged[arrays.find_first_indices(url[tagged])]
    with_text = one_of_each_url[np.isin(url[one_of_each_url], documents)]
    if len(with_text) < _MIN_URL_COUNT:
        return EvaluationResult(f"The holdout evaluation needs at least {_MIN_URL_COUNT} URLs with both tags and text.")
    posts = sample_ids(with_text, min(_MAX_HOLDOUT_SIZE, len(with_text) // 10))
    training_posts = np.sort(tagged[~np.isin(url[tagged], url[posts])])
    predictions = predict_tags(context.view, training_posts, posts).tags

    true_tags = index.postings.by_post.take(posts)
    tag_counts = np.bincount(index.postings.by_post.take(training_posts).values)
    suggested = _Accuracy.from_predictions(
        [predictions[post][:PREDICTION_COUNT] for post in range(len(posts))], true_tags
    )
    baseline = _Accuracy.from_predictions(
        [arrays.stable_argsort(tag_counts, descending=True)[:PREDICTION_COUNT]] * len(posts), true_tags
    )
    bars = make_series("hits", np.arange(2), 100 * np.array([suggested.hit, baseline.hit]))
    return EvaluationResult(
        f"On {len(posts):,} held-out posts, at least one of {PREDICTION_COUNT} suggested tags was correct "
        f"for {suggested.hit:.0%}, against {baseline.hit:.0%} for a baseline of the most frequent tags.",
        {"posts": len(posts), "suggested": asdict(suggested), "commonest": asdict(baseline)},
        Plot([bars], "bars", y_name="% of posts", labels=["suggested", "baseline"]),
    )
