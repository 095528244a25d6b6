"""The ISID paper's evaluation and the features built on it: coherence, outliers, suggested tags and review."""

from dataclasses import replace
from typing import Any

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.queries import reviewing, suggestions
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import Column, LazyColumn, build_text_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.keywords.keyword_vectors import are_keywords_cached
from isid_tui.engine.numeric.arrays import Array
from isid_tui.evaluation import catalogue, topic_similarity
from isid_tui.evaluation.catalogue import FIGURES
from isid_tui.evaluation.context import EvaluationContext
from isid_tui.evaluation.figure import EvaluationResult
from isid_tui.model.rows import FigureRow, KeywordRow, MisfitRow, RatingRow, ReviewRow, SuggestionRow, TopicRow
from isid_tui.model.settings import Subjects, make_invalid_choice_error

__all__ = ["EvaluationResult", "Insights"]

# Up to this post count, keyword vectors are cheap enough to compute without an explicit request.
_MAX_POSTS_FOR_EAGER_KEYWORDS = 100_000
# This figure comes from the curator's ratings, so it is never cached.
_REVIEW_FIGURE = FigureRow(name="review", title="Your ratings", number="13", paper="nine of ten topics averaged over 4")
_FIGURE_NAMES = [*FIGURES, _REVIEW_FIGURE["name"]]


class Insights:
    """All results are computed on first use and cached."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._view = snapshot.tag_view
        # The paper's figures always use tags, regardless of the `subjects` setting.
        self._tag_snapshot = snapshot.with_subjects(Subjects.TAGS)
        self._context = EvaluationContext(
            self._tag_snapshot.view, self._tag_snapshot.support, self._tag_snapshot.get_topics
        )

    def figures(self) -> Table[FigureRow]:
        """The names that `figure` accepts, each with its `number` in the paper and the `paper`'s result."""
        return _build_figure_table(with_community=True)

    def list_applicable_figures(self) -> Table[FigureRow]:
        """The figures that apply to this collection. Those that need several users are omitted for a single user."""
        return _build_figure_table(with_community=not self._view.get_posts().is_personal)

    def figure(self, name: str) -> EvaluationResult:
        """Returns the `sentence`, `numbers` and `plot` of the figure `name`, which `figures` lists."""
        if name not in _FIGURE_NAMES:
            raise make_invalid_choice_error("figure", name, _FIGURE_NAMES)
        if name == _REVIEW_FIGURE["name"]:
            return reviewing.summarize_ratings(self.ratings())
        return catalogue.get_figure_result(self._context, name)

    def evaluate(self, *names: str) -> dict[str, dict[str, Any]]:
        """Returns the numbers of the figures `names`, or of all figures, each with its sentence as `summary`.

        A figure without data has only `summary`.
        """
        results = {}
        for name in names or _FIGURE_NAMES:
            result = self.figure(name)
            # These two keys are documented, so they are present even without data.
            required_keys = {"intra": None, "inter": None} if name.endswith("similarity") else {}
            results[name] = {**required_keys, **result.numbers, "summary": result.sentence}
        return results

    def keywords(self, url: str) -> Table[KeywordRow]:
        """Returns the keywords of `url` with their `tf` and `tfidf` weights."""
        keywords = self._context.keywords
        urls = np.array([self._snapshot.get_url_id(url)])
        tf_vectors = keywords.build_vectors(urls, idf=False)
        tfidf_vectors = keywords.build_vectors(urls)
        # A term that is on every page has no weight, and is missing from the second vector.
        tfidf = np.zeros(len(tf_vectors.term))
        tfidf[np.searchsorted(tf_vectors.term, tfidf_vectors.term)] = tfidf_vectors.weight
        data: dict[str, Column] = {
            "keyword": build_text_column(keywords.words, tf_vectors.term),
            "tf": tf_vectors.weight,
            "tfidf": tfidf,
        }
        note = "" if len(tfidf) else "This URL has no English text. isid fetch downloads pages."
        return Table(data, np.arange(len(tfidf)), note).cast_rows(KeywordRow).sort("tfidf")

    def coherence(self, *tags: str) -> float | None:
        """Returns the mean cosine similarity of the pages with all `tags`, or None if fewer than two have text."""
        urls = Cluster.from_query(self._snapshot, tags).selection.urls.ids
        return topic_similarity.Centroid.from_vectors(self._context.keywords.build_vectors(urls)).compute_coherence()

    def are_keywords_cheap(self) -> bool:
        """Whether keyword vectors are cached, or the collection is small enough to compute them eagerly."""
        return len(self._view.get_posts()) <= _MAX_POSTS_FOR_EAGER_KEYWORDS or are_keywords_cached(self._view)

    def with_coherence(self, topics: Table[TopicRow]) -> Table[TopicRow]:
        """Adds a `coherence` column to `topics`. It is computed only for the rows that are read."""
        self._context.keywords.idf  # noqa: B018  Computed eagerly, so that rendering a row is fast.

        def compute_coherences(positions: Array) -> list[float | None]:
            return [self.coherence(*tags) for tags in replace(topics, row_order=positions).column("tags")]

        return topics.with_columns(coherence=LazyColumn(compute_coherences))

    def misfits(self, *tags: str) -> Table[MisfitRow]:
        """Returns the URLs with all `tags` by ascending `fit`, the mean cosine similarity to the other pages."""
        cluster = Cluster.from_query(self._snapshot, tags)
        urls, fit = topic_similarity.compute_fit_scores(self._context.keywords, cluster.selection.urls.ids)
        if len(urls):
            note = f"Coherence {fit.mean():.3f}, the mean fit"
        else:
            note = cluster.note or "Fewer than two of these URLs have text."
        table = builders.build_url_table(self._snapshot, urls, fit=fit).cast_rows(MisfitRow)
        return table.sort("fit", descending=False).with_note(note)

    def suggestions(self, user: str | None = None) -> Table[SuggestionRow]:
        """Returns the untagged links, optionally of one `user`, with `suggested` tags, by descending `confidence`."""
        return suggestions.list_suggestions(self._tag_snapshot, user)

    def review(self, seed: int = 0) -> Table[ReviewRow]:
        """Returns the top URLs of ten topics sampled with the random `seed`, to be rated with `curate.rate`."""
        return reviewing.sample_review_urls(self._snapshot, seed)

    def ratings(self) -> Table[RatingRow]:
        """Each rated topic's average."""
        return reviewing.list_ratings(self._snapshot)


def _build_figure_table(with_community: bool) -> Table[FigureRow]:
    rows = [
        FigureRow(name=name, title=figure.title, number=figure.number, paper=figure.paper)
        for name, figure in FIGURES.items()
        if with_community or not figure.needs_community
    ]
    return Table.from_rows(list(_REVIEW_FIGURE), [*rows, _REVIEW_FIGURE])
