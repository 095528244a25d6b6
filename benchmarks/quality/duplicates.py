"""Real tags are split under variant names, and should be found again. Decoys get such names but are other tags."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import mean

from benchmarks.quality.data import Experiment, format_table
from benchmarks.quality.link_sets import LinkSet, iter_link_sets, open_links

_SPLIT_TAGS = 10
_MIN_POSTS = 15
_LIKELY_SCORE = 0.5
_VARIANTS: list[Callable[[str], str]] = [
    lambda tag: tag + "js",
    lambda tag: "the" + tag,
    lambda tag: tag + "ing",
    lambda tag: tag[:-2] + tag[-1] + tag[-2],
    lambda tag: tag[:-2],
]


def _score_pairs(experiment: Experiment, link_set: LinkSet, seed: int) -> tuple[list[float], list[float]]:
    """The scores of the pairs that are one tag, and of the decoys. A pair that is not listed scores 0."""
    rng = random.Random(seed)
    tag_counts = Counter(tag for link in link_set.links for tag in link["tags"])
    eligible = sorted(
        tag for tag, count in tag_counts.items() if count >= _MIN_POSTS and tag.isalpha() and len(tag) > 5
    )
    rng.shuffle(eligible)
    third = min(_SPLIT_TAGS, len(eligible) // 3)
    split, name_matches, decoys = (eligible[start : start + third] for start in (0, third, 2 * third))
    variant = {tag: _VARIANTS[index % len(_VARIANTS)](tag) for index, tag in enumerate(split + name_matches)}
    renamed = {decoy: variant[matched_tag] for decoy, matched_tag in zip(decoys, name_matches, strict=True)}

    # Half of the variants replace their tag for its newest third of links, and the others are used at random.
    replacing = set(split[::2])
    seen: Counter[str] = Counter()

    def choose_name(tag: str) -> str:
        seen[tag] += 1
        takes_variant = 3 * seen[tag] <= tag_counts[tag] if tag in replacing else rng.random() < 1 / 3
        return variant[tag] if tag in split and takes_variant else renamed.get(tag, tag)

    links = [link | {"tags": list(map(choose_name, link["tags"]))} for link in link_set.links]
    scores = {
        frozenset([row["tag"], row["into"]]): row["score"]
        for row in open_links(experiment, links).curate.duplicates()
        if row["relation"] == "synonym"
    }
    positive_scores, negative_scores = (
        [scores.get(frozenset([tag, variant[tag]]), 0) for tag in tags] for tags in (split, name_matches)
    )
    return positive_scores, negative_scores


def _build_row(experiment: Experiment, link_set: LinkSet) -> list[str]:
    seed_results = [_score_pairs(experiment, link_set, seed) for seed in experiment.seeds]
    positive_scores, negative_scores = (
        [score for scores in kind for score in scores] for kind in zip(*seed_results, strict=True)
    )
    auc = mean((one > other) + (one == other) / 2 for one in positive_scores for other in negative_scores)
    return [
        link_set.name,
        str(len(positive_scores)),
        _format_shares(positive_scores),
        _format_shares(negative_scores),
        f"{auc:.0%}",
    ]


def _format_shares(scores: list[float]) -> str:
    listed = mean(score > 0 for score in scores)
    likely = mean(score >= _LIKELY_SCORE for score in scores)
    return f"{listed:.0%}; {likely:.0%}"


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield (
        f"A likely pair has a score of {_LIKELY_SCORE} or more. "
        "AUC is the probability that a true pair outscores a decoy; string similarity alone gives 50%.\n"
    )
    headings = ["collection", "pairs of each kind", "true pairs: listed; likely", "decoys: listed; likely", "AUC"]
    yield from format_table(
        headings,
        (_build_row(experiment, link_set) for link_set in iter_link_sets(experiment) if "member" not in link_set.name),
    )
