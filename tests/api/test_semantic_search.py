"""Search by meaning, in the API and the CLI."""

import json
from unittest import mock

import numpy as np
import pytest
import reference
from reference import make_row

import isid_tui
from isid_tui.engine.embeddings import link_vectors
from isid_tui.engine.embeddings.encoder import find_encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts
from isid_tui.engine.search.text_index import TextIndex
from isid_tui.model.errors import IsidError

ROWS = [
    make_row("ann", "http://a/dog", "pets", "2020-01-01", title="Dog training basics"),
    make_row("ann", "http://a/puppy", "pets", "2020-01-02", title="Teaching a puppy to sit"),
    make_row("bob", "http://a/puppy", "pets", "2020-01-03", title="Teaching a puppy to sit"),
    make_row("bob", "http://a/terrier", "breeds", "2021-01-01", title="Terrier and poodle obedience"),
    make_row("bob", "http://a/tax", "money", "2021-01-02", title="Filing an income tax return"),
    make_row("bob", "http://a/blank", "misc", "2021-01-03", title=""),
]


@pytest.fixture
def path():
    return reference.write_jsonl(ROWS)


@pytest.fixture
def collection(path, model):
    return isid_tui.open(path)


def list_names(table):
    return [url.removeprefix("http://a/") for url in table.column("url")]


def test_exact_matches_precede_approximate_ones_with_one_row_per_url(collection):
    for table in (collection.links("dog", semantic=True), collection.search("dog", "urls", semantic=True)):
        assert list_names(table) == ["dog", "puppy", "terrier"]
        assert table.column("approximate") == [False, True, True]
    assert collection.search("dog", semantic=True).column("approximate") == [False, True, True]
    assert list_names(collection.links("dog")) == ["dog"]


def test_a_later_filter_keeps_the_approximate_flag(collection):
    assert collection.links("dog", semantic=True).filter("puppy").column("approximate") == [True]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dog #breeds", ["terrier"]),
        ("dog user:ann", ["dog", "puppy"]),
        ("dog date:2021", ["terrier"]),
        ("dog -puppy", ["dog", "terrier"]),
        ('dog "poodle"', ["terrier"]),
        ('"dog"', ["dog"]),
        ("xqzvk dgfgk", []),
        ("the of", []),
        ("犬のしつけ", []),
        ("\udcff\udcfe", []),
    ],
)
def test_filter_terms_restrict_approximate_matches_and_nonsense_has_none(collection, query, expected):
    assert list_names(collection.links(query, semantic=True)) == expected


def test_a_corrected_typo_precedes_matches_by_meaning(collection):
    assert list_names(collection.links("dog trianing", forgiving=True, semantic=True))[0] == "dog"


def test_a_long_query_scores_a_bounded_number_of_words(collection):
    with mock.patch.object(TextIndex, "match_query", autospec=True, side_effect=TextIndex.match_query) as match_query:
        collection.links(" ".join(f"word{index}" for index in range(1000)), forgiving=True, semantic=True)
    assert 0 < match_query.call_count < 500


def test_a_private_note_does_not_affect_a_public_export(model, isid, tmp_path):
    private = make_row("eve", "http://a/tax", "money", "2022-01-01", title="Puppy", notes="puppies") | {"private": True}
    path = reference.write_jsonl([*ROWS, private])
    assert "tax" in list_names(isid_tui.open(path).links("dog", semantic=True))
    isid("links dog --semantic --from", path, "--export", tmp_path / "out.csv")
    exported = (tmp_path / "out.csv").read_text()
    assert "http://a/terrier" in exported and "http://a/tax" not in exported


def test_a_decision_does_not_rebuild_the_vectors(collection, monkeypatch):
    collection.links("dog", semantic=True)
    monkeypatch.delattr(link_vectors, "_build_link_vectors")
    collection.curate.merge("breeds", into="pets")
    assert set(list_names(collection.links("dog #pets", semantic=True))) == {"dog", "puppy", "terrier"}


def test_quantized_vectors_equal_the_encoded_posts(collection):
    view = collection.snapshot.view
    entry = link_vectors.get_link_vectors(view, find_encoder())
    restored = (entry.vectors * entry.scales[:, None])[entry.row_of_post]
    assert len(entry.scales) == len(ROWS) - 1
    np.testing.assert_allclose(restored, encode_posts(view, find_encoder(), np.arange(len(ROWS))), atol=0.003)


@pytest.mark.parametrize("command", ["links", "search"])
def test_only_the_table_has_approximate_matches_by_default(command, path, model, isid):
    assert isid(f"{command} dog --from", path).out.count("≈") == 2
    assert "puppy" not in isid(f"{command} dog --no-semantic --from", path).out
    assert len(json.loads(isid(f"{command} dog --output json --from", path).out)) == 1
    rows = json.loads(isid(f"{command} dog --semantic --output json --from", path).out)
    assert [row["approximate"] for row in rows] == [False, True, True]


def test_semantic_without_a_model_is_an_error(path):
    collection = isid_tui.open(path)
    assert list_names(collection.links("dog", semantic=None)) == ["dog"]
    with pytest.raises(IsidError, match=r"ISID_MODEL|isid model download"):
        collection.links("dog", semantic=True)
