"""Separates subjects from facets and opinions, by usage and by the form of names."""

import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from isid_tui.engine.numeric.arrays import Array
lazy from isid_tui.engine.hierarchy.names import NameMatches, NameRole
lazy from isid_tui.engine.hierarchy.usage import MAX_PARENT_COUNT, Inclusions, TagUsage

# A year, decade or date: 2008, 80s, 1980's, 2020-05.
_PERIOD = re.compile(r"(1[5-9]|20)\d\d([-/.]\d\d?){0,2}|'?(1[5-9]|20)?\d0['’]?s", re.IGNORECASE)
# Typical values are medians over this many of the most frequent tags.
_REFERENCE_TAG_COUNT = 50
# Agreement is used only if the typical tag reaches these values.
_MIN_TYPICAL_SHARED_POST_COUNT = 20
_MIN_TYPICAL_AGREEMENT = 0.05
# An opinion has less than this fraction of the typical agreement, on at least this many shared posts.
_MAX_OPINION_AGREEMENT_RATIO = 0.27
_MIN_SHARED_POST_COUNT = 3
# A tag with low agreement is still a subject if it is included in one with this degree and lift.
_MIN_SPECIFIC_DEGREE = 0.5
_MIN_SPECIFIC_LIFT = 10
# Compound names are used only if the typical tag is the head of this many.
_MIN_TYPICAL_HEAD_COUNT = 4
# A facet is a modifier this many times as often as a head, or has under this fraction of the typical heads per URL.
_MIN_MODIFIER_RATIO = 3
_MAX_HEAD_RATE_RATIO = 0.25
# A tag with this many URLs is a facet if its mean normalized PMI with other tags is below the limit.
_MIN_INDEPENDENT_URL_COUNT = 40
_MAX_INDEPENDENT_PMI = 0.08
# Its inclusion in each other tag must also exceed that tag's base rate by less than this.
_MAX_INDEPENDENT_EXCESS = 0.12
# A facet does not describe a link by itself, so it is the only tag of less than this fraction of its posts.
_MAX_FACET_SOLE_RATE = 0.01
# If the typical tag has this sole rate, that suffices for a tag whose inclusion in each other tag is below the limit.
_MIN_TYPICAL_SOLE_RATE = 0.2
_MAX_FACET_DEGREE = 0.4


class TagKind(IntEnum):
    """Only a subject can be the inferred parent of a subject. A qualifier is a facet or an opinion."""

    SUBJECT = 0
    QUALIFIER = 1
    HOUSEKEEPING = 2


def classify_tags(names: Sequence[str], usage: TagUsage, matches: NameMatches, housekeeping: Array) -> Array:
    """Returns the `TagKind` of each of `names`. `housekeeping` is a mask parallel to them."""
    is_period = np.array([_PERIOD.fullmatch(name) is not None for name in names], bool)
    is_facet = is_period | _mask_formats(usage) | _mask_modifiers(usage, matches)
    is_subject = ~(is_facet | mask_low_agreement(usage) | housekeeping)
    is_subject |= ~is_facet & ~housekeeping & _mask_specific(usage, is_subject)
    # A compound is a subject if its head is one: `british` is a facet, but `british metal` is not.
    heads = matches.select_role(NameRole.HEAD)
    is_subject[heads.compound[is_subject[heads.part]]] = True
    kinds = np.select([housekeeping, is_subject], [TagKind.HOUSEKEEPING, TagKind.SUBJECT], TagKind.QUALIFIER)
    return kinds.astype(np.int8)


def compute_typical_value(values: Array) -> float:
    """Returns the median of `values`, which are indexed by tag id, over the most frequent tags."""
    return float(np.median(values[:_REFERENCE_TAG_COUNT]))


def mask_low_agreement(usage: TagUsage) -> Array:
    """Users who tag the same URL agree on its subject, but not on `awesome` or `seen live`."""
    typical_agreement = compute_typical_value(usage.agreement)
    has_evidence = compute_typical_value(usage.shared_post_counts) >= _MIN_TYPICAL_SHARED_POST_COUNT
    if not has_evidence or typical_agreement < _MIN_TYPICAL_AGREEMENT:
        return np.zeros(len(usage.agreement), bool)
    is_tested = usage.shared_post_counts >= _MIN_SHARED_POST_COUNT
    return is_tested & (usage.agreement < _MAX_OPINION_AGREEMENT_RATIO * typical_agreement)


def _mask_specific(usage: TagUsage, is_subject: Array) -> Array:
    """Returns a mask of the tags whose URLs are concentrated in one narrow subject."""
    pairs = usage.inclusions
    min_degrees = np.maximum(_MIN_SPECIFIC_DEGREE, _MIN_SPECIFIC_LIFT * usage.base_rates)
    is_included = is_subject[pairs.parent] & (pairs.degree >= min_degrees[pairs.parent])
    return np.bincount(pairs.child[is_included], minlength=len(is_subject)) > 0


def _mask_modifiers(usage: TagUsage, matches: NameMatches) -> Array:
    """Where users coin many compounds, a broad subject is their head, and a facet is a modifier or is absent."""
    tag_count = len(usage.url_counts)
    head_counts = np.bincount(matches.select_role(NameRole.HEAD).part, minlength=tag_count)
    if compute_typical_value(head_counts) < _MIN_TYPICAL_HEAD_COUNT:
        return np.zeros(tag_count, bool)
    modifier_counts = np.bincount(matches.select_role(NameRole.MODIFIER).part, minlength=tag_count)
    head_rates = (head_counts + 1) / np.maximum(usage.url_counts, 1)
    is_rarely_head = head_rates < _MAX_HEAD_RATE_RATIO * compute_typical_value(head_rates)
    is_mostly_modifier = modifier_counts >= _MIN_MODIFIER_RATIO * np.maximum(head_counts, 1)
    return (is_rarely_head | is_mostly_modifier) & (np.arange(tag_count) < MAX_PARENT_COUNT)


def _mask_formats(usage: TagUsage) -> Array:
    """Returns a mask of the frequent tags that accompany many subjects and are almost never a post's only tag."""
    is_candidate = (usage.url_counts >= _MIN_INDEPENDENT_URL_COUNT) & (usage.sole_rates < _MAX_FACET_SOLE_RATE)
    pairs = usage.inclusions.select_rows(is_candidate[usage.inclusions.child])
    if compute_typical_value(usage.sole_rates) < _MIN_TYPICAL_SOLE_RATE:
        return _mask_independent(pairs, usage.base_rates)
    is_candidate[pairs.child[pairs.degree >= _MAX_FACET_DEGREE]] = False
    return is_candidate


def _mask_independent(pairs: Inclusions, rates: Array) -> Array:
    """Returns a mask of the children in `pairs` that occur with other tags at about those tags' base `rates`."""
    pmi_sums = np.bincount(pairs.child, pairs.degree * np.log(pairs.degree / rates[pairs.parent]), len(rates))
    degree_sums = np.bincount(pairs.child, pairs.degree, len(rates))
    is_associated = pairs.degree - rates[pairs.parent] >= _MAX_INDEPENDENT_EXCESS
    has_association = np.bincount(pairs.child[is_associated], minlength=len(rates)) > 0
    # A tag that is mostly used alone is a subject. -log(rate) is the highest PMI that a tag can have.
    return (degree_sums >= 1) & ~has_association & (pmi_sums < _MAX_INDEPENDENT_PMI * -np.log(rates) * degree_sums)
