"""The shared input of the figures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from isid_tui.engine.keywords.keyword_vectors import KeywordIndex, get_keywords, map_terms_to_tags
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.view import View
from isid_tui.evaluation.topic_similarity import SimilarityResults, compute_topic_similarity
from isid_tui.model.settings import Stemming


@dataclass
class EvaluationContext:
    """`get_topics` runs the mining, so it is called only if a figure needs topics."""

    view: View
    support: int
    get_topics: Callable[[], Topics]

    @property
    def stemmed_view(self) -> View:
        """Tags are compared with keywords by their Porter stems."""
        return self.view.with_scope(replace(self.view.scope, stemming=Stemming.PORTER))

    @cached_property
    def keywords(self) -> KeywordIndex:
        return get_keywords(self.view)

    @cached_property
    def keyword_similarity(self) -> SimilarityResults:
        return compute_topic_similarity(self.get_topics(), self.keywords, term_mask=None)

    @cached_property
    def tag_similarity(self) -> SimilarityResults:
        is_tag = map_terms_to_tags(self.stemmed_view, self.keywords) >= 0
        return compute_topic_similarity(self.get_topics(), self.keywords, term_mask=is_tag)
