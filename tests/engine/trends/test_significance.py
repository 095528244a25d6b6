"""The significance test: its definition, its false positive rate and its power."""

import itertools
import math
import random

import numpy as np
import pytest
import reference
import reference_significance
from reference import make_row, make_tag_set, open_collection
from synthetic import generate_burst_rows, generate_stationary_rows

from isid_tui.engine.numeric.negative_binomial import NegativeBinomial
from isid_tui.model.settings import Count, Unit


def test_negative_binomial_tails_equal_summed_pmf():
    rng = random.Random(1)
    for _ in range(150):
        mean = 10 ** rng.uniform(-3, 3)
        prior_count = 10 ** rng.uniform(-0.7, 4)
        distribution = NegativeBinomial(np.array([mean]), np.array([prior_count]))
        above = math.floor(mean * rng.uniform(1, 3)) + rng.randint(1, 20)
        below = math.floor(mean * rng.random())
        if mean / prior_count < 50:  # Beyond that, the reference sum takes too long.
            [upper] = distribution.log_upper_tail(np.array([float(above)]))
            assert upper == pytest.approx(
                math.log(reference_significance.compute_upper_tail(above, mean, prior_count)), abs=1e-6
            )
        [lower] = distribution.log_lower_tail(np.array([float(below)]))
        assert lower == pytest.approx(
            math.log(reference_significance.compute_lower_tail(below, mean, prior_count)), abs=1e-6
        )


@pytest.mark.parametrize("seed", range(10))
def test_baselines_and_q_values_match_reference(seed):
    rows = (
        reference.generate_random_rows(seed, 200)
        + generate_burst_rows("x", "2021-02-10", 3, 25, tags="z b")[: 25 * (seed % 2)]
    )
    rows += [make_row(f"u{n % 2}", f"http://k/{n}", "k", "2020-12-05") for n in range(40)]
    collection, posts = open_collection(rows, support=3), reference.build_posts(rows)
    users = len({post.user for post in posts})
    by, epsilon = list(Unit)[seed % 5], (0.2, 1, 10)[seed % 3]
    sets = {
        "tags": {make_tag_set(tag) for post in posts for tag in post.tags},
        "topics": reference.mine_topics(posts, 3),
    }
    occurrences = {
        of: {item: [(p, p.get_entry_time(item)) for p in reference.filter_by_tags(posts, item)] for item in sets[of]}
        for of in sets
    }
    occurrences["urls"] = {make_tag_set(post.url): [(p, p.time) for p in posts if p.url == post.url] for post in posts}
    for of, falling in itertools.product(occurrences, (False, True)):
        pseudocount = (0.2 if of == "urls" else 0.5) * (1 + epsilon) / 2
        expected = reference_significance.compute_significance(
            reference_significance.count_capped_by_period(occurrences[of], by, users), by, users, pseudocount, falling
        )
        trends = collection.trending(of, by, list(Count)[seed % 3])
        for measure in ("gaussian", "surprise"):
            table = trends.table(None, epsilon, measure, falling)
            rows_by_key = {(row["period"], make_tag_set(row[trends.item_column])): row for row in table}
            for key, row in rows_by_key.items():
                actual, baseline, _, q_value = expected[key]
                assert (row["actual"], row["usual"], row["chance"]) == pytest.approx(
                    (actual, baseline, q_value), rel=1e-3
                )
                assert row["real"] is (row["chance"] <= 0.1)
        expected_scores = {key: result.surprise for key, result in expected.items() if result.surprise}
        assert {key: row["score"] for key, row in rows_by_key.items()} == pytest.approx(expected_scores, rel=1e-3)


@pytest.mark.parametrize("users", [1, 10, 300])
def test_false_positive_rate_on_stationary_data_is_at_most_5_percent(users):
    periods, false_positive_count = 0, 0
    for seed in range(2):
        collection = open_collection(generate_stationary_rows(seed, 3000, users))
        for of, falling in itertools.product(("tags", "topics", "words"), (False, True)):
            table = collection.trends(of=of, measure="surprise", falling=falling, epsilon=0.01)
            periods += 23
            false_positive_count += len({row["period"] for row in table if row["real"]})
    assert false_positive_count <= 0.05 * periods


def test_burst_is_significant_only_in_its_month_and_other_month_has_note():
    collection = open_collection(
        generate_stationary_rows(7) + generate_burst_rows("Zorblax, w{}q", "2021-06-08", 10, 9, tags="zorb")
    )
    for of, name in (("tags", "zorb"), ("words", "zorblax")):
        trends = collection.trending(of)
        assert [(row["period"], row[trends.item_column]) for row in trends.table() if row["real"]] == [
            ("2021-06", name)
        ]
        assert trends.table("2021-06", measure="surprise")[0][trends.item_column] == name
        assert (trends.table("2021-06").note, trends.table("2021-05").note) == ("", "None of these is beyond chance.")
        assert len(trends.why(trends.table("2021-06")[0])) == 9


@pytest.mark.parametrize("users", [6, 12, 300])
@pytest.mark.parametrize("count", Count)
def test_single_user_spam_is_not_significant(users, count):
    collection = open_collection(
        generate_stationary_rows(0, 1500, users)
        + generate_burst_rows("Cheap, w{}q", "2021-06-01", 45, 300, "spam x", "u3q")
    )
    for of in ("tags", "topics", "words"):
        table = collection.trends(of=of, count=count, measure="surprise")
        assert [row for row in table.filter("spam" if of != "words" else "cheap") if row["real"]] == []
    assert not collection.stories()


def test_surprise_scores_period_after_gap_and_ignores_later_posts():
    rows = [row for row in generate_stationary_rows(1) if not "2021-03" <= row["time"] < "2021-06"]
    rows += generate_burst_rows("x", "2021-06-08", 10, 9, tags="zorb")
    full_collection = open_collection(rows)
    assert not full_collection.trends("2021-06")
    after_gap = list(full_collection.trends("2021-06", measure="surprise"))
    assert (after_gap[0]["tag"], after_gap[0]["real"]) == ("zorb", True)
    truncated_trends = open_collection([row for row in rows if row["time"] < "2021-07"]).trends(
        "2021-06", measure="surprise"
    )
    assert {row["tag"]: row["chance"] for row in truncated_trends} == {row["tag"]: row["chance"] for row in after_gap}


def test_discontinued_tag_falls_significantly_and_large_epsilon_favours_frequent_tags():
    collection = open_collection(
        generate_stationary_rows(2) + generate_burst_rows("x", "2020-01-01", 547, 400, tags="gone")
    )
    top_falling = collection.trends("2021-07", measure="surprise", falling=True)[0]
    assert (top_falling["tag"], top_falling["actual"], top_falling["real"]) == ("gone", 0, True)
    collection = open_collection(
        generate_stationary_rows(2)
        + generate_burst_rows("x", "2021-06-01", 9, 7, "new")
        + generate_burst_rows("y", "2021-06-01", 28, 70)
    )
    top_tags = [collection.trends("2021-06", measure="surprise", epsilon=epsilon)[0]["tag"] for epsilon in (1, 100)]
    assert top_tags == ["new", "t0q"]
