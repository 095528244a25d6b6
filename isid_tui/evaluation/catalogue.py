"""The registry of figures: each one's name, the paper's result, and the function that computes it."""

from collections.abc import Callable
from dataclasses import dataclass

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.embeddings.encoder import get_model_key
from isid_tui.evaluation import tag_figures, text_figures
from isid_tui.evaluation.context import EvaluationContext
from isid_tui.evaluation.figure import EvaluationResult
from isid_tui.evaluation.holdout_evaluation import evaluate_suggestions
from isid_tui.runtime import files


@dataclass(frozen=True, kw_only=True)
class Figure:
    title: str
    # The figure's number in the ISID paper and the paper's result, or empty if it is not in the paper.
    number: str = ""
    paper: str = ""
    compute: Callable[[EvaluationContext], EvaluationResult]
    needs_text: bool = False
    # The figure is meaningless for a single-user collection.
    needs_community: bool = False


FIGURES = frozendict(
    {
        "posts_over_time": Figure(title="Posts over time", compute=tag_figures.compute_posts_over_time),
        "url_saves": Figure(
            title="Saves of each URL",
            number="1",
            paper="a power law, with most of 1.4 million URLs saved once",
            compute=tag_figures.compute_url_saves,
            needs_community=True,
        ),
        "user_saves": Figure(
            title="Saves by each user",
            number="2",
            paper="a long tail, with most users below 30 bookmarks",
            compute=tag_figures.compute_user_saves,
            needs_community=True,
        ),
        "tag_uses": Figure(
            title="Uses of each tag",
            number="3",
            paper="a power law, with the most frequent tag used over 180,000 times",
            compute=tag_figures.compute_tag_uses,
        ),
        "convergence": Figure(
            title="Tag convergence per URL",
            number="6",
            paper="tags grow far more slowly than saves, and level off without the rare ones",
            compute=tag_figures.compute_convergence,
            needs_community=True,
        ),
        "user_coverage": Figure(
            title="Users' tags in topics",
            number="11",
            paper="80% of users had all of their top 5 tags in topics",
            compute=tag_figures.compute_user_coverage,
            needs_community=True,
        ),
        "cluster_sizes": Figure(
            title="Cluster sizes",
            number="12",
            paper="a power law over 163,000 clusters, the largest of 148,000 URLs",
            compute=tag_figures.compute_cluster_sizes,
        ),
        "topic_tags": Figure(
            title="Tags in a topic",
            number="14",
            paper="most topics had at most 5 tags, and few had more than 6",
            compute=tag_figures.compute_topic_tags,
        ),
        "topic_users": Figure(
            title="Users of a topic",
            number="15",
            paper="a power law",
            compute=tag_figures.compute_topic_users,
            needs_community=True,
        ),
        "topic_urls": Figure(
            title="URLs of a topic", number="16", paper="a power law", compute=tag_figures.compute_topic_urls
        ),
        "keyword_coverage_tf": Figure(
            title="Keywords as tags (tf)",
            number="4",
            paper="on 74% of pages, all of the top 10 keywords were in use as tags",
            compute=lambda context: text_figures.compute_keyword_coverage(context, idf=False),
            needs_text=True,
        ),
        "keyword_coverage_tfidf": Figure(
            title="Keywords as tags (tf-idf)",
            number="5",
            paper="on 90% of pages, tags missed at most 10% of the top 40 keywords",
            compute=lambda context: text_figures.compute_keyword_coverage(context, idf=True),
            needs_text=True,
        ),
        "tag_match": Figure(
            title="Tags found in the text",
            number="7",
            paper="all for nearly 50% of URLs, most for over 70%, and none for 10%",
            compute=text_figures.compute_tag_match,
            needs_text=True,
        ),
        "similarity": Figure(
            title="Similarity by keywords",
            number="9",
            paper="0.125 within topics, and 0.02 between them",
            compute=lambda context: context.keyword_similarity.overall,
            needs_text=True,
        ),
        "similarity_by_shared_tags": Figure(
            title="Keywords, by tags shared",
            number="9c",
            paper="similarity rose with each tag shared",
            compute=lambda context: context.keyword_similarity.by_shared_tags,
            needs_text=True,
        ),
        "tag_similarity": Figure(
            title="Similarity by tag words",
            number="10",
            paper="close to the similarity by all keywords",
            compute=lambda context: context.tag_similarity.overall,
            needs_text=True,
        ),
        "tag_similarity_by_shared_tags": Figure(
            title="Tag words, by tags shared",
            number="10c",
            paper="similarity rose with each tag shared",
            compute=lambda context: context.tag_similarity.by_shared_tags,
            needs_text=True,
        ),
        "suggestions": Figure(title="Tag suggestion accuracy", compute=evaluate_suggestions, needs_text=True),
    }
)


@dataclass(frozen=True, eq=False)
class _ResultEntry(CacheEntry):
    result: EvaluationResult


def get_figure_result(context: EvaluationContext, name: str) -> EvaluationResult:
    """The cached result of the figure `name`."""
    figure = FIGURES[name]
    pages_signature = files.get_file_signature(context.view.version.page_file) if figure.needs_text else None
    model_key = get_model_key() if figure.needs_text else ""
    entry_name = f"figure-{name}-{files.compute_short_hash(context.support, pages_signature, model_key)}"
    return context.view.cache.get_or_build_entry(
        entry_name, _ResultEntry, lambda _: _ResultEntry(figure.compute(context))
    ).result
