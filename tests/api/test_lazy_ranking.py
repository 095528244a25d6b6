"""A search ranks only the rows that are read, in the order of a full ranking."""

import random
import re
from unittest import mock

import numpy as np
import pytest
from reference import make_row, open_collection

from isid_tui import IsidError
from isid_tui.api.tables.lazy_order import LazyOrder
from isid_tui.engine.search import ranking, term_matches, text_index
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.search.searcher import get_searcher, mask_matching_posts
from isid_tui.engine.search.term_matches import TermMatches
from isid_tui.model.limits import MAX_QUERY_WORDS
from isid_tui.text.matching import build_phrase_pattern

WORDS = "ant ants anthem giant web webs cobweb bee beetle table".split()
PHRASE_CHECK_LIMIT = 12


@pytest.fixture(autouse=True)
def use_small_limits(monkeypatch):
    monkeypatch.setattr(ranking, "_PHRASE_CHECK_LIMIT", PHRASE_CHECK_LIMIT)
    monkeypatch.setattr(ranking, "_MIN_CANDIDATE_COUNT", 4)
    monkeypatch.setattr(ranking, "_SAMPLE_STRIDE", 3)
    monkeypatch.setattr(term_matches, "_SPARSE_RATIO", 3)
    monkeypatch.setattr(text_index, "_MIN_SLICED_ROW_SIZE", 60)


def open_random_collection(rng, user_count):
    def sample_words(max_count):
        return rng.choices(WORDS, k=rng.randint(0, max_count))

    rows = [
        make_row(
            f"user{rng.randrange(user_count)}",
            f"http://x/{rng.randrange(400)}",
            sample_words(2),
            title=" ".join(sample_words(4)),
            notes=" ".join(sample_words(6)),
        )
        for _ in range(600)
    ]
    return open_collection(rows, stemming="none")


def rank_all_posts(view, posts, text):
    """Reference ranking: scores and sorts every match."""
    query_filter = QueryFilter(view, text)
    searcher = get_searcher(view)
    matches = posts[mask_matching_posts(view, query_filter)[posts]]
    scores = np.ones(len(matches), np.float32)
    for term in query_filter.search_terms:
        scores += searcher.match_term(term).compute_scores(matches)
    levels = ((1 - scores / scores.max(initial=1)) * 65535).astype(int)
    ranked = matches[np.argsort(levels, kind="stable")].tolist()

    def lacks_phrase(post):
        texts = [field.index.texts.take(field.text_of_post[[post]])[0] for field in searcher.fields]
        return not any(re.search(build_phrase_pattern(query_filter.required_words), text) for text in texts)

    if len(query_filter.required_words) > 1:
        ranked[:PHRASE_CHECK_LIMIT] = sorted(ranked[:PHRASE_CHECK_LIMIT], key=lacks_phrase)
    first_post_by_url = {}
    for post in ranked:
        first_post_by_url.setdefault(view.get_posts().url[post], post)
    return list(first_post_by_url.values())


@pytest.mark.parametrize(("seed", "user_count"), [(0, 1), (1, 4), (2, 40)])
def test_every_slice_equals_that_of_the_full_ranking(seed, user_count):
    rng = random.Random(seed)
    collection = open_random_collection(rng, user_count)
    tables = [collection.links(), collection.links().sort("title")[50:]]
    for template in ["{}", "{} {}", "{} OR {}", "{} -{}", '"{}" {}', "{} #{}", "{} OR #{}", "{} {} {}"] * 6:
        table = rng.choice(tables)
        text = template.format(*(word[: rng.randint(1, 7)] for word in rng.sample(WORDS, 3)))
        expected = rank_all_posts(collection.snapshot.tag_view, table.order, text)
        result = table.filter(text)
        assert len(result) == len(expected), text
        for stop in (1, 3, 10, 40, None):
            assert result[:stop].order.tolist() == expected[:stop], text


def test_the_first_rows_score_only_some_matches():
    result = open_random_collection(random.Random(0), 4).links("ant")
    with mock.patch.object(TermMatches, "compute_scores", autospec=True, side_effect=TermMatches.compute_scores) as spy:
        assert result[0] == next(iter(result[:3]))
    assert 0 < max(len(call.args[1]) for call in spy.call_args_list) < len(result) / 2


@pytest.mark.parametrize("separator", [" OR ", " -"])
def test_a_query_that_needs_too_many_words_is_an_error(separator):
    collection = open_collection([make_row("me", "http://x/1", ["web"], title="ant")])
    text = separator.join(["x", *(f"word{index}" for index in range(MAX_QUERY_WORDS))])
    for search in (collection.links, collection.search, collection.cluster().urls().filter):
        with pytest.raises(IsidError, match=f"more than {MAX_QUERY_WORDS} different words"):
            search(text)
        assert len(search("ant " * 2 * MAX_QUERY_WORDS)) == 1


def test_a_lazy_order_is_sliced_like_an_array():
    positions = np.arange(10, 16)
    order = LazyOrder(4, lambda count: positions[:count], positions[4:])
    bounds = [None, -8, -2, 0, 3, 5, 8]
    for rows in (slice(start, stop, step) for start in bounds for stop in bounds for step in (1, 2, -1)):
        assert order[rows].tolist() == positions[rows].tolist(), rows
