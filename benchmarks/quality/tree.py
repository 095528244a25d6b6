"""The tag tree beside subsumption (Sanderson and Croft, 1999), on planted hierarchies and on labelled genres."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa

import isid_tui
from benchmarks.quality.data import Experiment, format_table

type Parents = dict[str, str | None]
type Ancestors = dict[str, set[str]]

_SUBSUMPTION_THRESHOLD = 0.8
_LABELLED_TAG_COUNT = 400
_HEADINGS = ("tags", "isid: true ancestor", "isid: right parent", "subsumption: true ancestor", "right parent")


def read_labels() -> Ancestors:
    """Returns the labelled ancestors of each genre."""
    parents: Ancestors = defaultdict(set)
    for line in Path(__file__).with_name("genre_labels.txt").read_text().splitlines():
        if not line.startswith("#"):
            parent, _, children = line.partition(":")
            parents.setdefault(parent, set())
            for child in filter(None, map(str.strip, children.split(","))):
                parents[child].add(parent)

    def find_ancestors(tag: str) -> set[str]:
        return parents[tag].union(*map(find_ancestors, parents[tag]))

    return {tag: find_ancestors(tag) for tag in parents}


def split_labels(labels: Ancestors) -> tuple[list[str], list[str]]:
    """Returns the tuning half and the held-out half of the tags that have an ancestor."""
    tags = [tag for tag in labels if labels[tag]]
    tuning = [tag for tag in tags if zlib.crc32(tag.encode()) % 2]
    return tuning, [tag for tag in tags if tag not in tuning]


def get_inferred_parents(collection: isid_tui.Collection) -> Parents:
    return {row["tag"]: row["parent"] for row in collection.build_tag_tree(minor_roots=True)}


def compute_subsumption_parents(collection: isid_tui.Collection) -> Parents:
    """The parent is the least frequent tag that is on 80% of the child's URLs, and on more URLs."""
    tags = collection.tags()[:_LABELLED_TAG_COUNT].column("tag")
    urls = {tag: set(collection.cluster(tag).selection.urls.ids.tolist()) for tag in tags}
    tags.sort(key=lambda tag: len(urls[tag]))

    def subsumes(parent: str, child: str) -> bool:
        shared_count = len(urls[parent] & urls[child])
        return len(urls[parent]) > len(urls[child]) and shared_count >= _SUBSUMPTION_THRESHOLD * len(urls[child])

    return {child: next((parent for parent in tags if subsumes(parent, child)), None) for child in tags}


def score_parents(parents: Parents, labels: Ancestors, tags: list[str]) -> tuple[float, float]:
    """Returns the fractions of `tags` that have a true ancestor, and of their parents that are true ancestors."""

    def find_ancestors(tag: str) -> set[str]:
        return {parent, *find_ancestors(parent)} if (parent := parents.get(tag)) else set()

    is_right = [parents[tag] in labels[tag] for tag in tags if parents.get(tag)]
    return mean(bool(find_ancestors(tag) & labels[tag]) for tag in tags), mean(is_right or [0])


def generate_planted_posts(seed: int, users_per_url: int, url_count: int = 3_000) -> tuple[pa.Table, Ancestors]:
    """Returns synthetic posts on a three-level hierarchy whose names are uninformative, and its ancestors.

    A post has each tag on its URL's path with probability 0.6, and each of three facets of the URL with 0.6. It has
    one of two opinions with probability 0.4, and a random leaf with 0.2.
    """
    rng = np.random.default_rng(seed)
    paths = [(f"r{a}x", f"m{a}{b}x", f"l{a}{b}{c}x") for a in range(6) for b in range(4) for c in range(4)]
    weights = rng.lognormal(size=len(paths))
    posts = []
    for url, leaf in enumerate(rng.choice(len(paths), url_count, p=weights / weights.sum())):
        facets = [f"{rng.integers(6, 10)}0s", f"format{rng.integers(2)}", f"country{rng.integers(5)}"]
        for user in rng.choice(200, users_per_url, replace=False) if users_per_url > 1 else [0]:
            tags = [tag for tag in (*paths[leaf], *facets) if rng.random() < 0.6]
            tags += [f"opinion{rng.integers(2)}"] * (rng.random() < 0.4)
            tags += [paths[rng.integers(len(paths))][-1]] * (rng.random() < 0.2)
            posts.append({"user": f"user{user}", "url": f"https://example.org/{url}", "tags": tags})
    tag_counts = Counter(tag for post in posts for tag in post["tags"])
    labels = {path[depth]: set(path[:depth]) for path in paths for depth in (1, 2) if tag_counts[path[depth]]}
    return pa.Table.from_pylist(posts), labels


def _score_methods(collection: isid_tui.Collection, labels: Ancestors, tags: list[str]) -> list[float]:
    methods = (get_inferred_parents, compute_subsumption_parents)
    return [score for method in methods for score in score_parents(method(collection), labels, tags)]


def _iter_rows(experiment: Experiment) -> Iterator[list[str]]:
    for name, users_per_url in (("planted, one user", 1), ("planted, 4 users per URL", 4)):
        samples = (generate_planted_posts(seed, users_per_url) for seed in experiment.seeds)
        scores = [_score_methods(experiment.open(posts), labels, list(labels)) for posts, labels in samples]
        yield [name, *(f"{score:.0%}" for score in np.mean(scores, axis=0))]
    if (path := experiment.data_directory / "lastfm").is_dir():
        labels = read_labels()
        for name, tags in zip(("tuning", "held-out"), split_labels(labels), strict=True):
            scores_of_half = _score_methods(isid_tui.open(path), labels, tags)
            yield [f"Last.fm, {len(tags)} {name} genres", *(f"{score:.0%}" for score in scores_of_half)]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield "A parent is right if it is a true ancestor. The genres are model-labelled.\n"
    yield from format_table(_HEADINGS, _iter_rows(experiment))
