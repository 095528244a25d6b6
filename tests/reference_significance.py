"""A naive reference implementation of the significance test in docs/method.md."""

import math
from collections import Counter
from typing import NamedTuple

from reference import get_period

HALF_LIVES = {"day": 28, "week": 13, "month": 6, "quarter": 4, "year": 2}


class ReferenceResult(NamedTuple):
    actual: int
    usual: float
    surprise: float
    chance: float


def compute_pmf(count, mean, prior_count):
    """The negative binomial probability of `count`."""
    shape = 1 / (1 / prior_count + 0.03)
    log_coefficient = math.lgamma(count + shape) - math.lgamma(shape) - math.lgamma(count + 1)
    return math.exp(
        log_coefficient + count * math.log(mean / (mean + shape)) + shape * math.log(shape / (mean + shape))
    )


def compute_lower_tail(count, mean, prior_count):
    return sum(compute_pmf(lower, mean, prior_count) for lower in range(count + 1))


def compute_upper_tail(count, mean, prior_count):
    total = 0
    while (term := compute_pmf(count, mean, prior_count)) > 1e-13 * total:
        total += term
        count += 1
    return total


def get_user_cap(user_count):
    return math.inf if user_count < 5 else math.ceil(20 / user_count)


def count_capped_by_period(occurrences, by, user_count):
    """`occurrences` maps each item to its list of (post, time)."""
    capped_counts = {}
    for item, item_occurrences in occurrences.items():
        for (period, _), posts in Counter(
            (get_period(time, by), post.user) for post, time in item_occurrences if time
        ).items():
            capped_counts.setdefault(period, Counter())[item] += min(posts, get_user_cap(user_count))
    return capped_counts


def compute_significance(capped_counts, by, user_count, pseudocount, falling):
    """Results by (period, item), with Benjamini-Hochberg q-values, for each period but the first.

    An item is included if it has posts in the period, or with `falling` in the previous period.
    """
    periods = sorted(capped_counts)
    min_count = 3 if user_count < 5 else max(3, get_user_cap(user_count) + 1)
    result = {}
    for index, period in enumerate(periods[1:], 1):
        past = Counter()
        for age, previous in enumerate(reversed(periods[:index])):
            past.update(
                {item: count * 0.5 ** (age / HALF_LIVES[by]) for item, count in capped_counts[previous].items()}
            )
        current = capped_counts[period]
        scale = current.total() / past.total()
        items = capped_counts[periods[index - 1]] if falling else current
        p_values = {item: compute_p_value(current[item], past[item], scale, pseudocount, falling) for item in items}
        eligible = {item for item in items if (past[item] * scale if falling else current[item]) >= min_count}
        ranked = sorted(p_values[item] for item in eligible if p_values[item] < 0.05)
        test_count = len(past.keys() | current.keys())
        for item, p_value in p_values.items():
            adjusted = [
                other * test_count / rank
                for rank, other in enumerate(ranked, 1)
                if other >= p_value and item in eligible
            ]
            result[period, item] = ReferenceResult(
                current[item], past[item] * scale, -math.log10(p_value), min([1, *adjusted])
            )
    return result


def compute_p_value(count, past, scale, pseudocount, falling):
    if falling:
        return (
            compute_lower_tail(count, (past - pseudocount) * scale, past - pseudocount)
            if count < (past - pseudocount) * scale
            else 1
        )
    return (
        compute_upper_tail(count, (past + pseudocount) * scale, past + pseudocount)
        if count > (past + pseudocount) * scale
        else 1
    )
