"""How well tags describe the text of their pages (ISID sections 4.2 and 4.4)."""

import numpy as np

from isid_tui.engine.analysis import summaries
from isid_tui.engine.keywords.keyword_vectors import map_terms_to_tags
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, expand_row_indices, pack_keys
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.evaluation.context import EvaluationContext
from isid_tui.evaluation.figure import NO_TEXT_MESSAGE, EvaluationResult, make_ranked_series, make_series
from isid_tui.model.plot_data import Plot
from isid_tui.runtime.progress import map_in_threads

_DOCUMENT_SAMPLE_SIZE = 7_000
_TOP_KEYWORD_COUNTS = (10, 20, 40)
_URL_BATCH_SIZE = 5_000


def compute_keyword_coverage(context: EvaluationContext, idf: bool) -> EvaluationResult:
    """With `idf`, terms whose document frequency is below the support (the paper's threshold τ) are excluded."""
    keywords = context.keywords
    if not len(keywords.documents):
        return EvaluationResult(NO_TEXT_MESSAGE)
    term_mask = keywords.document_frequency >= context.support if idf else None
    vectors = keywords.build_vectors(sample_ids(keywords.documents, _DOCUMENT_SAMPLE_SIZE), idf, term_mask)
    if not len(vectors.row):
        return EvaluationResult(f"No keyword occurs in at least {context.support:,} URLs.")
    weight_order = np.lexsort((vectors.term, -vectors.weight, vectors.row))
    is_tag = map_terms_to_tags(context.stemmed_view, keywords)[vectors.term[weight_order]] >= 0
    _, sizes = arrays.run_length_encode(vectors.row)

    percentages = np.arange(101)
    curves = []
    numbers = {}
    for top in _TOP_KEYWORD_COUNTS:
        covered_counts, total_counts = arrays.sum_leading_values(is_tag, sizes, top)
        missed = 100 * (total_counts - covered_counts) / total_counts
        pages_within = np.searchsorted(np.sort(missed), percentages, "right")
        curves.append(make_series(f"top {top}", percentages, 100 * pages_within / len(missed)))
        numbers[f"top{top}"] = {"mean": float(1 - missed.mean() / 100), "fully_covered": float((missed == 0).mean())}
    sentence = (
        f"On average {numbers['top10']['mean']:.0%} of a page's top 10 keywords are in use as tags, "
        f"and on {numbers['top10']['fully_covered']:.0%} of pages all of them are."
    )
    return EvaluationResult(
        sentence, numbers, Plot(curves, x_name="at most this % of keywords missed", y_name="% of pages")
    )


def compute_tag_match(context: EvaluationContext) -> EvaluationResult:
    """Equation 4: the share of a URL's tags that are in its text, each weighted by its total post count."""
    keywords = context.keywords
    if not len(keywords.documents):
        return EvaluationResult(NO_TEXT_MESSAGE)
    view = context.stemmed_view
    tags = summaries.get_url_tags(view).tags
    urls = keywords.documents[tags.sizes[keywords.documents] > 0]
    if not len(urls):
        return EvaluationResult("No URL has both tags and text.")
    tag_of_term = map_terms_to_tags(view, keywords)
    weights = view.get_index().counts

    def compute_ratios(start: int) -> Array:
        batch_urls = urls[start : start + _URL_BATCH_SIZE]
        url_tags = tags.take(batch_urls)
        text = keywords.terms.take(batch_urls)
        row = expand_row_indices(url_tags.sizes)
        in_text = np.sort(pack_keys(expand_row_indices(text.sizes), tag_of_term[text.values]))
        _, is_found = arrays.search_sorted(in_text, pack_keys(row, url_tags.values))
        return np.bincount(row, weights[url_tags.values] * is_found) / url_tags.sum_rows(weights)

    starts = range(0, len(urls), _URL_BATCH_SIZE)
    ratio = np.concatenate(list(map_in_threads(compute_ratios, starts, "Matching tags")))
    numbers = {
        "mean": float(ratio.mean()),
        "all_matched": float((ratio == 1).mean()),
        "over_half": float((ratio > 0.5).mean()),
        "none_matched": float((ratio == 0).mean()),
        "urls": len(urls),
    }
    sentence = (
        f"The text contains all the tags for {numbers['all_matched']:.0%} of URLs, over half for "
        f"{numbers['over_half']:.0%}, and none for {numbers['none_matched']:.0%}."
    )
    return EvaluationResult(
        sentence, numbers, Plot([make_ranked_series("URLs", ratio)], x_name="% of URLs", y_name="match ratio")
    )
