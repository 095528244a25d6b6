"""Similar links, suggested tags and theme assignment with the real model, on synthetic links."""

import numpy as np
import pytest
from reference import make_row, open_collection

from isid_tui import IsidError, NotFound
from isid_tui.engine.embeddings.encoder import find_encoder
from isid_tui.engine.numeric import tfidf
from isid_tui.engine.suggestions.embedding_scores import EmbeddingScorer
from isid_tui.runtime.model_files import MODEL_VARIABLE

TITLE_WORDS = {
    "recipe": "soup bread pasta salad cake curry sauce pie pizza noodles rice cheese",
    "astronomy": "galaxy comet nebula planet orbit asteroid eclipse moon supernova meteor quasar saturn",
}
# They share no word with the other links.
QUERY_TITLES = {"http://q/1": "roasted garlic chicken", "http://q/2": "jupiter telescope"}


def build_rows(is_tagged):
    """A link's subject is its tag if `is_tagged`, and otherwise a word of its title."""
    rows = [make_row("me", url, "", title=title) for url, title in QUERY_TITLES.items()]
    for subject, words in TITLE_WORDS.items():
        for word in words.split():
            title = word if is_tagged else f"{word}, {subject}"
            rows.append(make_row("me", f"http://x/{len(rows)}", subject if is_tagged else "", title=title))
    return rows


def test_similar_links_need_no_shared_word(model, monkeypatch):
    collection = open_collection(build_rows(is_tagged=True))
    similar = collection.similar_links("http://q/2")
    assert set(similar[:5].column("title")) <= set(TITLE_WORDS["astronomy"].split())
    assert "http://q/2" not in similar.column("url")
    monkeypatch.setenv(MODEL_VARIABLE, "absent/model")
    assert not collection.similar_links("http://q/2")


def test_suggestions_cached_without_the_model_are_not_reused(model, monkeypatch):
    collection = open_collection(build_rows(is_tagged=True))
    with monkeypatch.context() as patch:
        patch.setenv(MODEL_VARIABLE, "absent/model")
        rows_without_model = list(collection.insights.suggestions())
    assert list(collection.insights.suggestions()) != rows_without_model
    top_tags = {row["url"]: row["suggested"][0] for row in collection.insights.suggestions()}
    assert top_tags == {"http://q/1": "recipe", "http://q/2": "astronomy"}


def test_leave_one_out_scores_equal_a_refit(model):
    view = open_collection(build_rows(is_tagged=True)).snapshot.view
    encoder = find_encoder()
    vectors = encoder.encode_texts(" ".join(TITLE_WORDS.values()).split(), ["en"])
    labels = np.repeat([0, 1], 12)
    scorer = EmbeddingScorer(view, encoder, vectors, tfidf.build_from_coordinates(24, np.arange(24), labels))
    ridge, *_ = scorer.score_links(vectors[:1], np.array([0])).extract_features(np.array([0, 0]), np.array([0, 1]))
    inputs = np.column_stack([vectors, np.ones(24)])
    weights = np.linalg.solve(inputs[1:].T @ inputs[1:] + np.eye(257), inputs[1:].T @ np.eye(2)[labels[1:]])
    assert ridge == pytest.approx(np.maximum(inputs[0] @ weights, 0), abs=1e-4)


def test_links_without_a_theme_word_are_assigned_by_meaning(model, isid):
    collection = open_collection(build_rows(is_tagged=False))
    assert collection.list_assigned_links("recipe").column("url") == ["http://q/1"]
    assert "jupiter" in isid("themes --assigned astronomy --from posts.jsonl").out
    with pytest.raises(NotFound, match="not a theme"):
        collection.list_assigned_links("soup")
    with pytest.raises(IsidError, match="--subjects words"):
        collection.using(subjects="tags").list_assigned_links("recipe")


def test_private_links_do_not_affect_public_results(model):
    def compute_results(rows):
        collection = open_collection(rows).public()
        return list(collection.similar_links("http://q/1")), list(collection.list_assigned_links("recipe"))

    rows = build_rows(is_tagged=False)
    private_rows = [
        make_row("me", "http://p/1", "", title="grilled chicken", private=True),
        make_row("me", "http://p/2", "", title="recipe, telescope", private=True),
    ]
    assert compute_results(rows + private_rows) == compute_results(rows)
