"""Dialects, abbreviations, meaning and the relation of duplicate pairs, on synthetic links."""

import pytest
from reference import make_row, open_collection

from isid_tui.api.curation.curator import is_accepted_synonym
from isid_tui.engine.duplicates.dialects import normalize_dialect
from isid_tui.model.errors import IsidError


def parse_pairs(text):
    return [tuple(pair.split("/")) for pair in text.split()]


def open_with_counts(counts_by_tag, title=""):
    tags = [tag for tag, count in counts_by_tag.items() for _ in range(count)]
    return open_collection([make_row("me", f"http://x/{n}", [tag], title=title) for n, tag in enumerate(tags)])


def build_topic_rows(number, counts_by_tag):
    """Links that share a title and a second tag, so that the tags in `counts_by_tag` have like usage."""
    context = "zq" + "abcdefghijklmnopqrstuvwxyz"[number] * 6
    return [
        make_row("me", f"http://x/{number}/{index}/{n}", [tag, context], title=context)
        for index, (tag, count) in enumerate(counts_by_tag.items())
        for n in range(count)
    ]


def open_with_like_usage(pairs):
    groups = (build_topic_rows(number, {minor: 5, major: 8}) for number, (minor, major) in enumerate(pairs))
    return open_collection([row for group in groups for row in group])


def list_synonyms(collection, min_score, **options):
    table = collection.curate.duplicates(**options)
    return {(row["tag"], row["into"]) for row in table if is_accepted_synonym(row, min_score)}


def test_british_and_american_spellings_are_accepted_even_if_used_once():
    pairs = parse_pairs(
        "organisation/organization analyse/analyze colours/color behaviour/behavior neighbourhood/neighborhood "
        "theatre/theater fibre/fiber catalogue/catalog travelling/traveling encyclopaedia/encyclopedia "
        "defence/defense programme/program judgement/judgment grey/gray data-centre/datacenter"
    )
    collection = open_with_counts({tag: count for pair in pairs for count, tag in enumerate(pair, 1)})
    assert list_synonyms(collection, 0.9) == set(pairs)


def test_dialect_rules_do_not_join_distinct_words():
    pairs = parse_pairs("four/for tour/tor filling/filing prise/prize acre/acer poet/pet timbre/timber michael/michel")
    assert [pair for pair in pairs if len(set(normalize_dialect(pair))) == 1] == []


def test_abbreviations_with_like_usage_are_likely_synonyms():
    pairs = parse_pairs(
        "db/database k8s/kubernetes i18n/internationalization govt/government ml/machine-learning pkg/package"
    )
    assert list_synonyms(open_with_like_usage(pairs), 0.5) == set(pairs)


def test_truncations_with_like_usage_are_listed():
    pairs = parse_pairs("config/configuration stats/statistics docs/documentation")
    assert list_synonyms(open_with_like_usage(pairs), 0) >= set(pairs)


NEAR_RELATIONS = parse_pairs(
    "java/javascript ie6/ie djangocon/django c++/c f#/f python2/python3 unsafe/safe female/male download/upload "
    "tag-cloud/tag decoding/encoding backend/frontend https/http asynchronous/synchronous vitamin-d/vitamin-c"
)


def test_near_relations_are_not_accepted_despite_like_usage():
    assert list_synonyms(open_with_like_usage(NEAR_RELATIONS), 0.9) == set()


def test_the_model_adds_synonyms_with_unrelated_names_but_accepts_no_near_relation(model):
    collection = open_with_like_usage([("films", "movies"), *NEAR_RELATIONS])
    [row] = collection.curate.duplicates().filter("films")
    assert (row["into"], row["relation"], row["reason"]) == ("movies", "synonym", "meaning")
    assert list_synonyms(collection, 0.9) <= {("films", "movies")}
    assert "meaning" not in collection.curate.duplicates(semantic=False).column("reason")


def test_semantic_duplicates_require_the_model():
    with pytest.raises(IsidError, match="isid model download"):
        open_with_counts({"a": 1}).curate.duplicates(semantic=True)


def test_a_narrower_tag_is_not_merged_in_bulk_and_is_not_offered_after_its_move(isid):
    rows = build_topic_rows(0, {"tag cloud": 5, "tag": 30}) + build_topic_rows(1, {"colour": 5, "color": 9})
    collection = open_collection(rows)
    [row] = collection.curate.duplicates().filter("cloud")
    assert (row["into"], row["relation"], row["family"]) == ("tag", "narrower", ["tag cloud"])
    assert row["score"] <= 0.8
    assert {row["chore"]: row["count"] for row in collection.curate.chores()}["duplicate tags"] == 1
    assert "merge colour into color" in isid("duplicates --accept 0.5 --from posts.jsonl").err
    collection.refresh()
    collection.curate.move("tag cloud", "tag")
    assert not collection.curate.duplicates().filter("cloud")


@pytest.mark.parametrize("step", [1, -1])
def test_a_chain_of_merges_ends_in_its_last_tag_in_either_order(step):
    collection = open_with_counts({"aa": 1, "bb": 2, "cc": 3})
    collection.curate.merge_all([("aa", "bb"), ("bb", "cc")][::step])
    assert [(row["tag"], row["posts"]) for row in collection.tags()] == [("cc", 6)]


def test_no_listed_synonyms_join_tags_that_are_kept_apart():
    collection = open_with_counts({"visualization": 5, "visualisation": 2, "visualizatoin": 1})
    assert len(list_synonyms(collection, 0.5)) == 2
    collection.curate.keep_apart("visualisation", "visualizatoin")
    assert len(list_synonyms(collection, 0)) == 1
