"""Chooses each tag's parent from usage and names."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.hierarchy.forest import NO_PARENT, find_roots
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.text.file_names import is_format_or_host
from isid_tui.engine.trends.user_cap import COMMUNITY_MIN_USERS
from isid_tui.model.settings import Subjects
lazy from isid_tui.engine.hierarchy.kinds import TagKind, classify_tags, compute_typical_value
lazy from isid_tui.engine.hierarchy.names import NameMatches, NameRole, match_names
lazy from isid_tui.engine.hierarchy.usage import MAX_CHILD_COUNT, MAX_PARENT_COUNT, TagUsage, measure_usage

# A parent is at least this many times as general as its child. The strict order rules out cycles.
_MIN_GENERALITY_RATIO = 1.2
_MIN_LIFT = 1.3
# The minimum log-likelihood ratio of a pair's co-occurrence against independence, unless their names match.
_MIN_LOG_LIKELIHOOD_RATIO = 1.5
# The value that is added to the inclusion degree, indexed by `NameRole`.
_NAME_BONUSES = (0.15, 0.2, 0.5)
# It is higher for a head that is itself a compound: `death metal` in `melodic death metal`.
_COMPOUND_HEAD_BONUS = 0.8
# The evidence that a parent needs, interpolated between these ranks of the child among subjects by generality.
_GENERALITY_RANKS = (25, 120)
_MIN_EVIDENCE_BY_RANK = (0.3, 0.17)
# It is scaled down, to no less than this factor, where a frequent tag's URLs have fewer other tags than this.
_MIN_DENSITY_FACTOR = 0.7
_FULL_DENSITY = 3.5
# A compound is evidence for its head only if the head has this certainty by itself.
_MIN_HEAD_CERTAINTY = 0.15
_SPECIFICITY_EXPONENT = 0.5
# The standard score of the lower confidence bound on an inclusion degree: one-sided 90%.
_CONFIDENCE_Z = 1.28
# Outside a community, a parent with this base rate is a main interest. The bound must reach its rate to this power.
_MIN_MAIN_INTEREST_RATE = 0.05
_BASE_RATE_EXPONENT = 0.42
# The required bound is capped, so that a significant majority always suffices.
_MAX_REQUIRED_DEGREE = 0.5
# A child that is on this fraction of all URLs without the parent needs the evidence of a broad subject, unscaled.
_MIN_STANDALONE_RATE = 0.02
# An edge with less certainty than this and no name match is weak, and is removed if it has a competitor.
_MIN_STRONG_CERTAINTY = 0.4
# A competitor in another tree is within this factor of the parent's generality, and has this fraction of its certainty.
_MAX_COMPETITOR_GENERALITY_FACTOR = 2
_MIN_COMPETITOR_CERTAINTY_RATIO = 0.5


@dataclass(frozen=True, eq=False)
class InferredParents(CacheEntry):
    """Each tag's parent or `NO_PARENT`, and its `TagKind`."""

    parents: Array
    kinds: Array


@dataclass(frozen=True, eq=False)
class _Candidates(Columns):
    """Pairs of tags, with the child's inclusion `degree` and `certainty`, and the `bonus` for matching names."""

    child: Array
    parent: Array
    degree: Array
    certainty: Array
    bonus: Array


def infer_parents(index: TagIndex, housekeeping_tags: tuple[int, ...]) -> InferredParents:
    parents = np.full(len(index.counts), NO_PARENT, np.int32)
    is_housekeeping = index.mask_tags(housekeeping_tags)
    kinds = np.where(is_housekeeping, TagKind.HOUSEKEEPING, TagKind.SUBJECT).astype(np.int8)
    if not index.totals.tagged:
        return InferredParents(parents, kinds)
    tags = np.arange(min(len(parents), MAX_CHILD_COUNT))
    names = index.get_names(tags)
    usage = measure_usage(index)
    matches = match_names(names, MAX_PARENT_COUNT)
    matches = matches.select_rows((usage.url_counts[matches.compound] > 0) & (usage.url_counts[matches.part] > 0))
    kinds[tags] = classify_tags(names, usage, matches, is_housekeeping[tags])
    if index.scope.subjects is Subjects.WORDS:
        kinds[np.flatnonzero([is_format_or_host(name) for name in names])] = TagKind.QUALIFIER
    is_community = index.totals.users >= COMMUNITY_MIN_USERS
    parents[tags] = _choose_parents(usage, matches, kinds[tags], mask_single_user_tags(index)[tags], is_community)
    return InferredParents(parents, kinds)


def mask_single_user_tags(index: TagIndex) -> Array:
    """Returns a mask of the tags that only one user assigned. It is all False unless the collection is a community."""
    mask = np.zeros(len(index.counts), bool)
    if index.totals.users >= COMMUNITY_MIN_USERS:
        by_tag = index.postings.by_tag
        tags = np.flatnonzero(index.counts)
        # Posts are sorted by user.
        first_users = index.posts.user[by_tag.values[by_tag.offsets[tags]]]
        mask[tags] = first_users == index.posts.user[by_tag.values[by_tag.offsets[tags + 1] - 1]]
    return mask


def _choose_parents(
    usage: TagUsage, matches: NameMatches, kinds: Array, is_single_user: Array, is_community: bool
) -> Array:
    generality = _compute_generality(usage, matches)
    candidates = _list_candidates(usage, matches)
    candidates = candidates.select_rows(
        (kinds[candidates.parent] == kinds[candidates.child])
        & ((kinds[candidates.child] == TagKind.SUBJECT) | (candidates.bonus > 0))
        & (is_single_user[candidates.child] | ~is_single_user[candidates.parent])
    )
    pairs = candidates.select_rows(
        generality[candidates.parent] >= _MIN_GENERALITY_RATIO * generality[candidates.child]
    )
    pairs = pairs.select_rows((pairs.bonus > 0) | _mask_associated(usage, pairs, is_community))
    sample_sizes = usage.sample_sizes[pairs.child]
    # One pseudo-observation shrinks the certainty for a rare tag.
    evidence = pairs.certainty * sample_sizes / (sample_sizes + 1) + pairs.bonus
    is_accepted = evidence >= _compute_min_evidence(usage, pairs, generality, kinds)
    scores = evidence * np.log1p(evidence / usage.base_rates[pairs.parent]) ** _SPECIFICITY_EXPONENT
    child, parent, scores = arrays.select_rows(is_accepted, pairs.child, pairs.parent, scores)
    parents = arrays.argmax_by_group(child, parent, (scores * 1e6).astype(np.int64), len(kinds))
    parents[_find_ambiguous_children(candidates, parents, generality)] = NO_PARENT
    return parents


def _mask_associated(usage: TagUsage, pairs: _Candidates, is_community: bool) -> Array:
    """Returns a mask of the `pairs` whose co-occurrence is significant.

    One user's main interests are the context of most of their posts, so outside a community the required degree
    increases with the parent's base rate.
    """
    rates = usage.base_rates[pairs.parent]
    sample_sizes = usage.sample_sizes[pairs.child]
    is_associated = (pairs.degree >= _MIN_LIFT * rates) & (
        sample_sizes * _compute_divergence(pairs.degree, rates) >= _MIN_LOG_LIKELIHOOD_RATIO
    )
    if is_community:
        return is_associated
    min_degrees = np.where(rates >= _MIN_MAIN_INTEREST_RATE, rates**_BASE_RATE_EXPONENT, 0)
    min_degrees = np.minimum(min_degrees, _MAX_REQUIRED_DEGREE)
    return is_associated & (_compute_wilson_lower_bound(pairs.degree, sample_sizes) >= min_degrees)


def _find_ambiguous_children(candidates: _Candidates, parents: Array, generality: Array) -> Array:
    """Returns the tags whose edge to their parent is weak and has a competitor among `candidates`.

    A competitor is a broad tag in another tree with comparable certainty, which is typical of a facet. Or it is a
    tag of the child's own generality with higher certainty, with which the child forms a separate subject.
    """
    is_selected = parents[candidates.child] == candidates.parent
    edges = candidates.select_rows(
        is_selected & (candidates.bonus == 0) & (candidates.certainty < _MIN_STRONG_CERTAINTY)
    )
    edge_certainty = np.zeros(len(parents))
    edge_certainty[edges.child] = edges.certainty
    others = candidates.select_rows(~is_selected & (edge_certainty[candidates.child] > 0))
    certainty_ratios = others.certainty / edge_certainty[others.child]
    is_broader = generality[others.parent] >= _MIN_GENERALITY_RATIO * generality[others.child]
    is_peer = _mask_comparable(generality[others.parent], generality[others.child], _MIN_GENERALITY_RATIO)
    roots = find_roots(parents)
    is_alternative_parent = (
        is_broader
        & (roots[others.parent] != roots[others.child])
        & _mask_comparable(
            generality[others.parent], generality[parents[others.child]], _MAX_COMPETITOR_GENERALITY_FACTOR
        )
        & (certainty_ratios >= _MIN_COMPETITOR_CERTAINTY_RATIO)
    )
    return others.child[is_alternative_parent | (is_peer & (certainty_ratios > 1))]


def _mask_comparable(first: Array, second: Array, max_factor: float) -> Array:
    return np.maximum(first, second) < max_factor * np.minimum(first, second)


def _compute_generality(usage: TagUsage, matches: NameMatches) -> Array:
    """Returns each tag's URL count, plus half of the counts of the compounds that it heads, up to twice its own."""
    heads = matches.select_role(NameRole.HEAD)
    compound_counts = np.bincount(heads.part, usage.url_counts[heads.compound], len(usage.url_counts))
    return usage.url_counts + np.minimum(compound_counts / 2, usage.url_counts)


def _list_candidates(usage: TagUsage, matches: NameMatches) -> _Candidates:
    """Joins the inclusions with the name matches. Without a shared URL, only a match of whole words counts."""
    pairs = usage.inclusions
    indices, shares_url = arrays.search_sorted(
        arrays.pack_keys(pairs.child, pairs.parent), arrays.pack_keys(matches.compound, matches.part)
    )
    match_bonuses = np.array(_NAME_BONUSES, np.float32)[matches.role]
    is_head = matches.role == NameRole.HEAD
    match_bonuses[is_head & np.isin(matches.part, matches.compound[is_head])] = _COMPOUND_HEAD_BONUS
    bonuses = np.zeros(len(pairs.child), np.float32)
    bonuses[indices[shares_url]] = match_bonuses[shares_url]
    zeros = np.zeros_like(match_bonuses)
    by_name = _Candidates(matches.compound, matches.part, zeros, zeros, match_bonuses)
    by_usage = _Candidates(pairs.child, pairs.parent, pairs.degree, _compute_certainty(usage, matches), bonuses)
    return _Candidates.concatenate([by_usage, by_name.select_rows(~shares_url & (matches.role != NameRole.AFFIX))])


def _compute_certainty(usage: TagUsage, matches: NameMatches) -> Array:
    """Returns the certainty factor of each inclusion: 0 at the parent's base rate, and 1 at full inclusion.

    Inclusion in a compound is also evidence for its head, since a URL tagged `hard rock` is about `rock`. The
    strongest one is combined with the head's own by noisy-OR. A compound of the child's name does not count.
    """
    pairs = usage.inclusions
    rates = usage.base_rates[pairs.parent]
    certainty = np.maximum(pairs.degree - rates, 0) / np.maximum(1 - rates, 1e-9)
    heads = matches.select_role(NameRole.HEAD)
    head_of_tag = arrays.argmax_by_group(
        heads.compound, heads.part, usage.url_counts[heads.part], len(usage.url_counts)
    )
    rows = np.flatnonzero(head_of_tag[pairs.parent] >= 0)
    name_keys = np.sort(arrays.pack_keys(matches.part, matches.compound))
    _, has_child_name = arrays.search_sorted(name_keys, arrays.pack_keys(pairs.child[rows], pairs.parent[rows]))
    head_rows, shares_url = arrays.search_sorted(
        arrays.pack_keys(pairs.child, pairs.parent),
        arrays.pack_keys(pairs.child[rows], head_of_tag[pairs.parent[rows]]),
    )
    is_counted = shares_url & ~has_child_name & (certainty[head_rows] >= _MIN_HEAD_CERTAINTY)
    rows, head_rows = arrays.select_rows(is_counted, rows, head_rows)
    compound_certainty = np.zeros(len(certainty))
    np.maximum.at(compound_certainty, head_rows, certainty[rows])
    return certainty + (1 - certainty) * compound_certainty


def _compute_divergence(observed: Array, expected: Array) -> Array:
    """Returns the Kullback-Leibler divergence of Bernoulli distributions with these probabilities."""
    observed, expected = (np.clip(values.astype(float), 1e-9, 1 - 1e-9) for values in (observed, expected))
    return observed * np.log(observed / expected) + (1 - observed) * np.log((1 - observed) / (1 - expected))


def _compute_wilson_lower_bound(proportions: Array, sample_sizes: Array) -> Array:
    """Returns the lower end of the Wilson score interval for `_CONFIDENCE_Z`."""
    weight = _CONFIDENCE_Z**2 / sample_sizes
    margin = np.sqrt(weight * np.maximum(proportions * (1 - proportions), 0) + weight**2 / 4)
    return (proportions + weight / 2 - margin) / (1 + weight)


def _compute_min_evidence(usage: TagUsage, pairs: _Candidates, generality: Array, kinds: Array) -> Array:
    """Returns the threshold for each of `pairs`. A broad subject makes a good root, so its threshold is higher."""
    order = arrays.stable_argsort(generality, descending=True)
    ranks = np.empty(len(order))
    ranks[order] = np.cumsum(kinds[order] == TagKind.SUBJECT)
    density = compute_typical_value(np.bincount(usage.inclusions.child, usage.inclusions.degree, len(kinds)))
    density_factor = np.clip(density / _FULL_DENSITY, _MIN_DENSITY_FACTOR, 1)
    thresholds = density_factor * np.interp(ranks, _GENERALITY_RANKS, _MIN_EVIDENCE_BY_RANK)
    is_standalone = usage.base_rates[pairs.child] * (1 - pairs.degree) >= _MIN_STANDALONE_RATE
    return np.where(is_standalone, max(_MIN_EVIDENCE_BY_RANK), thresholds[pairs.child])
