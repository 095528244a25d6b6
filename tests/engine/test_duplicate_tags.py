"""Duplicate detection, on synthetic links in which each subject has distinct co-occurring tags and title words."""

import random
from itertools import product

import numpy as np
import pytest
from reference import make_row, open_collection

import isid_tui
from isid_tui.api.curation.curator import is_accepted_synonym
from isid_tui.engine.duplicates import usage
from isid_tui.engine.numeric.arrays import unpack_keys

DUPLICATE_PAIRS = [
    ("nodejs", "node"),
    ("mgmt", "management"),
    ("internetexplorer", "ie"),
    ("colourise", "colorise"),
]
DISTINCT_PAIRS = [("https", "http"), ("pypi", "pypy"), ("animals", "animation"), ("python2", "python3")]


def build_subject_rows(rng, subject, tag, size, year=2020):
    def sample_words(kind, count):
        return [f"{kind}{subject}{letter}" for letter in rng.sample("abcdefgh", count)]

    times = [f"{year}-{rng.randint(1, 12):02}-01" for _ in range(size)]
    return [
        make_row(
            "me", f"http://x/{tag}/{n}", [tag, *sample_words("with", 2)], time, title=", ".join(sample_words("word", 3))
        )
        for n, time in enumerate(times)
    ]


def build_rows(seed):
    rng = random.Random(seed)
    rows = [make_row("me", "http://words", "", title="Internet explorer")]
    for number, (minor_tag, major_tag) in enumerate(DUPLICATE_PAIRS + DISTINCT_PAIRS):
        subject = "qrstuvwx"[number]
        rows += build_subject_rows(rng, subject, major_tag, 20)
        minor_subject = subject if (minor_tag, major_tag) in DUPLICATE_PAIRS else subject * 2
        rows += build_subject_rows(rng, minor_subject, minor_tag, 10, 2019 if minor_tag == "mgmt" else 2020)
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_usage_similarity_separates_duplicates_from_similar_names(seed):
    table = open_collection(build_rows(seed)).curate.duplicates()
    rows_by_pair = {(row["tag"], row["into"]): row for row in table if not row["tag"].startswith("with")}
    assert {pair for pair, row in rows_by_pair.items() if is_accepted_synonym(row, 0.5)} == set(DUPLICATE_PAIRS)
    assert rows_by_pair["mgmt", "management"]["use"] == "alike, earlier"
    assert rows_by_pair["internetexplorer", "ie"]["reason"] == "initials"


def test_duplicate_group_is_listed_with_each_member_and_merges_as_one_decision(isid):
    rng = random.Random(0)
    sizes = {"caching": 20, "cached": 9, "cachnig": 4}
    collection = open_collection(
        build_rows(0) + [row for tag in sizes for row in build_subject_rows(rng, "z", tag, sizes[tag])]
    )
    table = collection.curate.duplicates()
    families = {row["tag"]: sorted(row["family"]) for row in table}
    assert families["cached"] == families["cachnig"] == ["cached", "cachnig"]
    assert table.column("score") == sorted(table.column("score"), reverse=True)
    assert "merge cached, cachnig into caching" in isid("merge cached cachnig caching --from", "posts.jsonl").err
    collection.refresh()
    assert (len(collection.cluster("caching")), len(collection.curate.decisions())) == (33, 1)
    isid("duplicates --accept 0.5 --filter node --from posts.jsonl")
    collection.refresh()
    assert collection.curate.decisions()[0]["decision"] == "merge nodejs into node"


def test_accent_variants_are_offered_but_not_joined(cases):
    table = isid_tui.open(cases / "languages/accent-tags.csv").curate.duplicates()
    expected = ["écologie/ecologie", "ёлка/елка", "Bücher/Buecher", "Işık/ışık", "أخبار/اخبار"]
    assert {f"{row['into']}/{row['tag']}" for row in table if row["reason"] == "accents"} == set(expected)


def test_accent_variants_with_unlike_usage_are_listed_as_unlikely():
    rng = random.Random(0)
    rows = build_rows(0) + build_subject_rows(rng, "y", "schön", 20) + build_subject_rows(rng, "z", "schon", 15)
    [pair] = open_collection(rows).curate.duplicates().filter("schon")
    assert (pair["reason"], pair["score"] < 0.5) == ("accents", True)


def test_a_tag_with_an_extra_word_is_never_a_likely_duplicate(cases):
    narrower = {"tag cloud": "tag", "vitamin c": "vitamin", "reefsurvey": "survey", "classic-rock": "rock"}
    equivalent = {"node.js": "node", "rust-lang": "rust", "postgresql": "postgres", "the beatles": "beatles"}
    rng = random.Random(0)
    rows = [make_row("me", "http://words", "reef")]
    for subject, (minor_tag, major_tag) in zip("qrstuvwx", (narrower | equivalent).items(), strict=True):
        rows += build_subject_rows(rng, subject, major_tag, 20) + build_subject_rows(rng, subject, minor_tag, 15)
    table = open_collection(rows).curate.duplicates().filter("-with")
    assert {row["tag"]: row["into"] for row in table if is_accepted_synonym(row, 0.5)} == equivalent
    table = isid_tui.open(cases / "readers/broader-tag.csv").curate.duplicates().filter("reef")
    assert not any(map(is_accepted_synonym, table))


def test_cross_cosine_equals_the_pairwise_mean():
    rng = random.Random(1)
    rows = build_subject_rows(rng, "q", "one", 9) + build_subject_rows(rng, "q", "other", 14)
    for row in rows[:3]:
        row["tags"].append("other")
    view = open_collection(rows).snapshot.view
    index = view.get_index()
    tags = [index.find_tag("one"), index.find_tag("other")]
    sample = usage._PostSample(index, view.get_word_tagging(), *np.array(tags).reshape(2, 1))
    sample_index, feature = unpack_keys(sample._weight_keys)
    vectors = np.zeros((len(sample._post_ids), feature.max() + 1))
    vectors[sample_index, feature] = sample._weights
    vectors[:, tags] = 0
    ones, others = (np.flatnonzero(sample._tag_rows == side) for side in (sample.minor_rows, sample.major_rows))
    cosines = [vectors[a] @ vectors[b] for a, b in product(ones, others) if sample._post_ids[a] != sample._post_ids[b]]
    assert sample.compute_cross_cosine() == pytest.approx([np.mean(cosines)], rel=1e-4)
    assert sample.compute_co_occurrence_rate() == pytest.approx([3 / 9])


@pytest.mark.parametrize("size", range(4, 14))
def test_name_match_determines_the_score_without_usage_features(size):
    rows = [make_row("me", f"http://x/{n}", ["rock'n'roll", "rocknroll"][n % 2]) for n in range(size)]
    [pair] = open_collection(rows).curate.duplicates()
    assert (pair["reason"], pair["score"] > 0.5) == ("punctuation", True)
