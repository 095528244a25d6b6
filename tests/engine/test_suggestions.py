"""Tag suggestions, on synthetic links whose title words are noisy predictors of their tags."""

import json
import random
from statistics import mean

import numpy as np
import pytest
import reference
from reference import make_row, open_collection

from isid_tui import NotFound
from isid_tui.engine.numeric import tfidf
from isid_tui.engine.numeric.arrays import Ragged
from isid_tui.engine.numeric.logistic_regression import LogisticRegression
from isid_tui.engine.suggestions.nearest_neighbors import NearestNeighbors
from isid_tui.engine.suggestions.vectorizer import TermKind, TermMatrices

SUBJECTS = [f"subject{letter}" for letter in "abcdefgh"]


def build_noisy_rows(seed, size=1200):
    """Each title word is drawn from the vocabulary of the link's tag, of a random tag, or of no tag."""
    rng = random.Random(seed)
    words = {tag: ["".join(rng.choices("bcdfgklmnprt", k=7)) for _ in range(25)] for tag in [*SUBJECTS, ""]}
    rows = []
    for number in range(size):
        tag = rng.choice(SUBJECTS)
        sources = rng.choices([tag, rng.choice(SUBJECTS), ""], [5, 1, 4], k=4)
        rows.append(make_row("me", f"http://x/{number}", tag, title=" ".join(rng.choice(words[s]) for s in sources)))
    return rows


def open_with_hidden_tags(rows, hidden_count):
    return open_collection([row | {"tags": []} for row in rows[:hidden_count]] + rows[hidden_count:])


@pytest.mark.parametrize("seed", range(2))
def test_confidences_are_calibrated(seed):
    rows = build_noisy_rows(seed)
    true_tags = {row["url"]: row["tags"] for row in rows}
    table = open_with_hidden_tags(rows, 400).insights.suggestions()
    best = [row["confidence"][0] for row in table]
    assert len(table) == 400 and best == sorted(best, reverse=True)
    assert mean(row["suggested"][0] in true_tags[row["url"]] for row in table) > 0.75
    predictions = [
        (confidence, tag in true_tags[row["url"]])
        for row in table
        for tag, confidence in zip(row["suggested"], row["confidence"], strict=True)
    ]
    for lower_bound, upper_bound in [(0, 0.2), (0.2, 0.8), (0.8, 1)]:
        confidences, outcomes = zip(
            *(prediction for prediction in predictions if lower_bound <= prediction[0] < upper_bound), strict=True
        )
        assert len(confidences) > 50 and mean(outcomes) == pytest.approx(mean(confidences), abs=0.09)


def test_only_the_start_of_a_long_title_affects_suggestions():
    rows = build_noisy_rows(0, size=200)
    long_title = f"{rows[0]['title']} {'padding ' * 200}"
    tables = [
        list(open_with_hidden_tags([rows[0] | {"title": long_title + suffix}, *rows[1:]], 1).insights.suggestions())
        for suffix in ("", " ".join(SUBJECTS))
    ]
    assert tables[0][0]["suggested"] == tables[1][0]["suggested"]
    assert tables[0][0]["confidence"] == tables[1][0]["confidence"]


def create_term_matrices(term_rows):
    terms = tfidf.build_from_rows(Ragged.from_rows([np.array(term_row) for term_row in term_rows]))
    return TermMatrices({TermKind.WORDS: terms}, {}, np.zeros((terms.shape[0], 0)))


def test_the_earliest_examples_are_selected_among_equally_similar_neighbours():
    """Example 299 equals the query, the other odd examples tie, and the even ones share no term with it."""
    examples = create_term_matrices([[0, 2] if index % 2 else [3] for index in range(299)] + [[0, 1]])
    times = np.arange(len(examples))
    neighbours = NearestNeighbors(examples, times, times).find_by_terms(
        create_term_matrices([[0, 1], [4]]), np.array([-1, -1])
    )
    assert neighbours[[0]].indices.tolist() == [*range(1, 79, 2), 299]
    assert neighbours[[1]].indices.tolist() == []


def test_accepting_is_one_decision_and_changes_no_other_suggestion(isid):
    collection = open_with_hidden_tags(build_noisy_rows(2, 400), 100)
    before = list(collection.insights.suggestions())
    confident_rows = [row for row in before if row["confidence"][0] >= 0.8]
    result = isid("suggest --accept 80% --output json --from", collection.library.paths[0])
    assert f"to {len(confident_rows)} links" in result.err
    assert [row["suggested"] for row in json.loads(result.out)] == [row["suggested"][:1] for row in confident_rows]
    collection.refresh()
    assert list(collection.insights.suggestions()) == before[len(confident_rows) :]
    assert collection.links(confident_rows[0]["title"])[0]["tags"] == confident_rows[0]["suggested"][:1]
    with pytest.raises(NotFound, match=r"confidence of 0\.8"):
        collection.curate.accept(collection.insights.suggestions(), 0.8)
    collection.curate.undo()
    assert list(collection.insights.suggestions()) == before


def test_single_tag_gets_low_confidence_on_unrelated_links():
    rows = build_noisy_rows(3, 600)
    rows = [row | {"tags": ["only"] if row["tags"] == [SUBJECTS[0]] else []} for row in rows]
    best = [
        max(confidences, default=0) for confidences in open_collection(rows).insights.suggestions().column("confidence")
    ]
    assert mean(confidence >= 0.8 for confidence in best) < 0.03


def test_tag_mentioned_by_consecutive_words_is_suggested():
    people = [(f"Ann{a}{b}", f"Smith{b}{a}") for a in "abcdef" for b in "ghijk"]
    rows = [
        make_row("me", f"http://x/{first}{n}", first + last, title=f"Talk {n}", notes=f"Given by {first} {last}.")
        for first, last in people
        for n in range(2)
    ]
    [suggestion] = open_collection(
        [*rows, make_row("me", "http://new", "", title="Annag Smithga again")]
    ).insights.suggestions()
    assert suggestion["suggested"][0] == "AnnagSmithga"


def test_a_tag_of_private_links_is_never_suggested_for_a_public_one():
    private_rows = [make_row("me", f"http://s/{n}", "illness", title="Clinic hours", private=True) for n in range(9)]
    untagged_rows = [
        make_row("me", f"http://{private}", "", title="Clinic hours", private=private) for private in (True, False)
    ]
    table = open_collection([*private_rows, *build_noisy_rows(4, 30), *untagged_rows]).insights.suggestions()
    assert {row["url"]: "illness" in row["suggested"] for row in table} == {
        "http://True": True,
        "http://False": False,
    }


@pytest.mark.parametrize("seed", range(6))
def test_every_untagged_link_is_listed_with_little_training_data(seed):
    rows = [*reference.generate_random_rows(seed, size=seed * seed + 1), make_row("me", "http://bare", "")]
    untagged = {post.url for post in reference.build_posts(rows) if not post.tags}
    assert set(open_collection(rows).insights.suggestions().column("url")) == untagged


def test_logistic_regression_recovers_its_weights():
    rng = np.random.default_rng(0)
    rows = rng.normal(3, [1, 5], (20_000, 2))
    outcomes = rng.random(len(rows)) < 1 / (1 + np.exp(-(rows @ [1, -0.2] - 2)))
    model = LogisticRegression.fit(rows, outcomes, penalty=1)
    assert [*model.weights, model.intercept] == pytest.approx([1, -0.2, -2], abs=0.1)
