"""Fits a logistic regression on tagged links, and predicts the most probable tags of untagged links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.embeddings.encoder import find_encoder, get_model_key
from isid_tui.engine.keywords.keyword_vectors import get_keywords
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets
from isid_tui.engine.numeric.logistic_regression import LogisticRegression
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.privacy import mask_public_words
from isid_tui.engine.suggestions.features import FeatureExtractor, FeatureMatrix
from isid_tui.engine.suggestions.vectorizer import TermMatrices, Vectorizer
from isid_tui.engine.view import View
from isid_tui.runtime import files
from isid_tui.runtime.progress import map_in_threads, report_progress

PROGRESS_LABEL = "Suggesting tags"
# The number of predictions per link. More, up to the maximum, are included if their probability exceeds 0.5.
PREDICTION_COUNT = 3
_MAX_PREDICTION_COUNT = 6
_MAX_EXAMPLE_COUNT = 30_000
# The number of examples whose leave-one-out features train the model.
_TRAINING_SAMPLE_SIZE = 2_500
_NEGATIVES_PER_POSITIVE = 2
_L2_PENALTY = 20.0
_VECTORIZER_BATCH_SIZE = 20_000
_FEATURE_BATCH_SIZE = 250


@dataclass(frozen=True, eq=False)
class TagPredictions(CacheEntry):
    """`tags` has a row for each of `posts`, most probable first. `confidence` parallels `tags.values`."""

    posts: Array
    tags: Ragged
    confidence: Array


def get_untagged_predictions(view: View, excluded_tags: tuple[int, ...]) -> TagPredictions:
    """Cached predictions for one untagged post of each URL that has one. `excluded_tags` are never predicted."""

    def build(_: object) -> TagPredictions:
        index = view.get_index()
        is_tagged = index.postings.by_post.sizes > 0
        untagged = np.flatnonzero(index.included_mask & ~is_tagged)
        return predict_tags(
            view,
            np.flatnonzero(is_tagged),
            untagged[arrays.find_first_indices(index.posts.url[untagged])],
            excluded_tags,
        )

    name = f"predictions-{get_keywords(view).key}-{files.compute_short_hash(excluded_tags, get_model_key())}"
    return view.cache.get_or_build_entry(name, TagPredictions, build, PROGRESS_LABEL)


def predict_tags(view: View, tagged: Array, posts: Array, excluded_tags: tuple[int, ...] = ()) -> TagPredictions:
    """Predicts tags for the post ids in `posts`. Only the tags of the post ids in `tagged` are used for training."""
    if not len(tagged) or not len(posts):
        return TagPredictions(posts, Ragged(np.zeros(len(posts) + 1, np.int64), np.zeros(0, np.int32)), np.zeros(0))
    suggester = _Suggester(view, tagged, excluded_tags)
    model = suggester.fit_model(sample_ids(posts, _TRAINING_SAMPLE_SIZE))
    parts: list[tuple[Array, Array, Array]] = []
    for start in range(0, len(posts), _VECTORIZER_BATCH_SIZE):
        report_progress(PROGRESS_LABEL, start / len(posts))
        parts += suggester.predict_top_tags(posts[start : start + _VECTORIZER_BATCH_SIZE], model)
    sizes, tags, confidence = map(np.concatenate, zip(*parts, strict=True))
    return TagPredictions(posts, Ragged(compute_offsets(sizes), tags), confidence)


class _Suggester:
    def __init__(self, view: View, tagged: Array, excluded_tags: tuple[int, ...]) -> None:
        self._posts = view.get_posts()
        examples = sample_ids(tagged, _MAX_EXAMPLE_COUNT)
        self._examples = examples[np.argsort(self._posts.time[examples], kind="stable")]
        encoder = find_encoder()
        self._vectorizer = Vectorizer(view, encoder)
        self._example_matrices = self._vectorizer.vectorize_posts(self._examples)
        self._extractor = FeatureExtractor(view, self._examples, self._example_matrices, encoder)
        self._is_public_tag = _get_public_tag_mask(view)
        self._is_excluded_tag = view.get_index().mask_tags(excluded_tags)

    def fit_model(self, untagged: Array) -> LogisticRegression:
        """Fits the model, adding candidates of the `untagged` posts as negatives if there are too few.

        If a few thematic tags cover all the examples, there are almost no negatives, and the model would otherwise
        predict those tags for every link with high confidence.
        """
        example_indices = sample_ids(np.arange(len(self._examples)), _TRAINING_SAMPLE_SIZE)
        training_batches = [
            features
            for _, features in self._iter_features(
                self._examples[example_indices], self._example_matrices.take(example_indices), example_indices
            )
        ]
        rows = np.concatenate([features.values for features in training_batches])
        is_positive = np.concatenate([features.candidates.is_positive for features in training_batches])
        missing_negative_count = _NEGATIVES_PER_POSITIVE * is_positive.sum() - (~is_positive).sum()
        if missing_negative_count > 0:
            untagged_rows = np.concatenate([features.values for _, features in self._iter_untagged_features(untagged)])
            rows = np.concatenate([rows, untagged_rows[:missing_negative_count]])
        return LogisticRegression.fit(rows, np.pad(is_positive, (0, len(rows) - len(is_positive))), _L2_PENALTY)

    def predict_top_tags(self, posts: Array, model: LogisticRegression) -> Iterator[tuple[Array, Array, Array]]:
        """Yields, for each batch of `posts`: the prediction count of each post, the tag ids and their probabilities."""
        for batch_posts, features in self._iter_untagged_features(posts):
            link = features.candidates.link
            tag = features.candidates.tag
            # Suggesting a tag that only private links have for a public link would disclose it.
            is_allowed = self._is_public_tag[tag] | self._posts.private[batch_posts][link]
            is_allowed &= ~self._is_excluded_tag[tag]
            link, tag, confidence = arrays.select_rows(
                is_allowed, link, tag, model.predict_probabilities(features.values)
            )
            link, tag, confidence = arrays.select_rows(np.lexsort((-confidence, link)), link, tag, confidence)
            rank = np.arange(len(link)) - np.searchsorted(link, link)
            is_selected = rank < np.where(confidence > 0.5, _MAX_PREDICTION_COUNT, PREDICTION_COUNT)
            yield np.bincount(link[is_selected], minlength=len(batch_posts)), tag[is_selected], confidence[is_selected]

    def _iter_untagged_features(self, posts: Array) -> Iterator[tuple[Array, FeatureMatrix]]:
        return self._iter_features(posts, self._vectorizer.vectorize_posts(posts), np.full(len(posts), -1))

    def _iter_features(
        self, posts: Array, matrices: TermMatrices, example_indices: Array
    ) -> Iterator[tuple[Array, FeatureMatrix]]:
        def extract_batch(start: int) -> tuple[Array, FeatureMatrix]:
            indices = np.arange(start, min(start + _FEATURE_BATCH_SIZE, len(posts)))
            return posts[indices], self._extractor.extract_features(
                posts[indices], matrices.take(indices), example_indices[indices]
            )

        return map_in_threads(extract_batch, range(0, len(posts), _FEATURE_BATCH_SIZE))


def _get_public_tag_mask(view: View) -> Array:
    index = view.get_index()
    if not index.posts.has_private and not index.posts.private_prefixes:
        return np.ones(len(index.counts), bool)
    tags = index.name_map.tag_of_word[mask_public_words(index.posts, index.tagging)]
    return index.mask_tags(tags[tags >= 0])
