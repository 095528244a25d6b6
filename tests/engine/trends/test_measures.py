"""Each measure, against the paper and against its reference implementation."""

import itertools

import numpy as np
import pytest
import reference
from reference import make_row, make_tag_set, open_collection

from isid_tui.api import MEASURES
from isid_tui.engine.trends.change import PeriodChange
from isid_tui.model.settings import Count, Unit

# Table 1 of Wetzker et al. Each line is ε and a fitted n1, then five rows of f0, f1 and the printed score.
TABLE_1 = """
0.2 4232761, 0 148 51747, 102 3203 44284, 0 134 42420, 1 285 31743, 0 100 23626
5 2783282, 102 3203 65453, 5 422 12617, 81 1231 11477, 1 285 9750, 27 663 9307
100 1789458, 102 3203 44647, 81 1231 7483, 476 2380 7168, 207 1459 5596, 27 663 3425
0.2 3876997, 22 3556 290314, 3 903 130602, 2 579 78083, 0 136 47711, 0 89 20434
5 2564846, 22 3556 360132, 3 903 78912, 2 579 37159, 422 3366 17378, 14 480 9113
100 1590566, 22 3556 102030, 422 3366 18865, 3 903 8470, 158 1223 5300, 1818 4030 4945
0.2 3490228, 0 826 1955161, 0 572 937602, 0 117 39233, 0 85 20708, 0 83 19745
5 2313990, 0 826 117574, 0 572 56484, 2 203 5078, 2 189 4404, 2219 4648 4353
100 1361610, 0 826 8127, 2219 4648 6180, 1030 2803 5314, 993 2531 4376, 0 572 4080
"""


# The others are checked in test_significance.py.
TWO_PERIOD_MEASURES = [name for name, measure in MEASURES.items() if not measure.uses_history]
TOLERANCES = {0.2: 0.0003, 5: 0.003, 100: 0.014}


@pytest.mark.parametrize("line", TABLE_1.strip().splitlines())
def test_gaussian_scores_match_paper_table_1(line):
    epsilon, n1, *rows = map(float, line.replace(",", " ").split())
    f0, f1, published_scores = np.array(rows).reshape(5, 3).T
    scores = MEASURES["gaussian"].compute_scores(
        PeriodChange(f0, f1, f1, 4_000_000, int(n1), 10_000, f0, f1, epsilon, False, None)
    )
    actual = scores.score[scores.is_listed]
    assert actual == pytest.approx(published_scores, rel=TOLERANCES[epsilon])
    assert list(actual) == sorted(actual, reverse=True)


def test_interestingness_scores_match_paper_table_2():
    table = {
        "android": (22, 3556, 0.98),
        "kindle": (3, 903, 0.94),
        "gos": (2, 579, 0.92),
        "hackintosh": (43, 723, 0.89),
        "quicklook": (14, 480, 0.88),
    }
    rows = [
        make_row(f"{month}{n}", f"http://{tag}", tag, f"{month}-15")
        for tag, (*counts, _) in table.items()
        for month, count in zip(("2007-10", "2007-11"), counts, strict=True)
        for n in range(count)
    ]
    actual = open_collection(rows).trends("2007-11", measure="interestingness")
    assert [
        (trend_row["tag"], (trend_row["f0"], trend_row["f1"], round(trend_row["score"], 2))) for trend_row in actual
    ] == list(table.items())


@pytest.mark.parametrize("seed", range(30))
def test_trends_match_brute_force(seed):
    rows = reference.generate_random_rows(seed, 220)
    collection, all_posts = open_collection(rows, support=3), reference.build_posts(rows)
    by, within = list(Unit)[seed % 5], ["b"] * (seed % 3 == 0)
    matching_posts = reference.filter_by_tags(all_posts, within)
    items = {
        "tags": {make_tag_set(tag) for post in matching_posts for tag in post.tags},
        "topics": {topic for topic in reference.mine_topics(all_posts, 3) if topic >= set(within)},
    }
    occurrences = {
        of: {
            item: [(p, p.get_entry_time([*item, *within])) for p in reference.filter_by_tags(matching_posts, item)]
            for item in item_sets
        }
        for of, item_sets in items.items()
    }
    occurrences["urls"] = {
        make_tag_set(post.url): [(p, p.get_entry_time(within)) for p in matching_posts if p.url == post.url]
        for post in matching_posts
    }
    for of, count in itertools.product(occurrences, list(Count)):
        trends, counts = (
            collection.trending(of, by, count, within),
            reference.count_by_period(occurrences[of], count, by),
        )
        for measure, falling in itertools.product(TWO_PERIOD_MEASURES, (False, True)):
            epsilon = (0.2, 1, 100)[seed % 3]
            expected = reference.compute_trend_scores(counts, by, epsilon, measure, falling)
            table = trends.table(None, epsilon, measure, falling)
            actual = {
                (trend_row["period"], make_tag_set(trend_row[trends.item_column])): (
                    trend_row["f0"],
                    trend_row["f1"],
                    trend_row["score"],
                )
                for trend_row in table
            }
            assert actual.keys() == expected.keys()
            assert np.allclose([actual[key] for key in expected], list(expected.values()), rtol=1e-7, atol=1e-9)
            order = [(trend_row["period"], -trend_row["score"]) for trend_row in table]
            assert order == sorted(order)
        for trend_row in trends.table()[:3]:
            cluster_stats, plot = trends.why(trend_row, counted=True).stats(), trends.plot([trend_row])
            assert cluster_stats[{"bookmarks": "posts"}.get(count, count)] == trend_row["f1"]
            assert plot.series[0].y == [
                counts.get(period, {}).get(make_tag_set(trend_row[trends.item_column]), 0)
                for index, period in enumerate(plot.labels)
                if index not in plot.gaps
            ]


def test_later_posts_do_not_change_previous_scores():
    # From 20 users on, the per-user cap is constant.
    rows = reference.generate_random_rows(3, 250) + [
        make_row(f"old{n}", "http://old", "b", "2020-11-01") for n in range(20)
    ]
    before = list(open_collection(rows).trends("2021-01", count="users"))
    later = [make_row(f"new{n}", "http://new", f"new{n} b", "2021-06-01") for n in range(30)]
    assert before
    assert list(open_collection(rows + later).trends("2021-01", count="users")) == before


def test_expected_count_and_z_score_match_formula():
    rows = [
        make_row("me", f"http://{month}/{tag}/{n}", tag, f"2020-0{month}-01")
        for month, tag, count in [(1, "b", 10), (1, "c", 30), (2, "b", 30), (2, "c", 30)]
        for n in range(count)
    ]
    [actual] = open_collection(rows).trends("2020-02")
    p0 = 11 / 42
    assert actual["expected"] == pytest.approx(62 * p0 - 1)
    assert actual["sigmas"] == pytest.approx((31 - 62 * p0) / (62 * p0 * (1 - p0)) ** 0.5)


@pytest.mark.parametrize("epsilon", [1e-100, 1e100])
@pytest.mark.parametrize("measure", MEASURES)
def test_extreme_epsilon_gives_finite_scores(sample, epsilon, measure):
    assert np.isfinite(sample.trends("2025-11", epsilon=epsilon, measure=measure).column("score")).all()
