"""Results match their type annotations, and settings may be strings or enums."""

import types
import typing

import pytest
import reference

from isid_tui import IsidError, Table
from isid_tui.model.settings import Count, Stemming, TrendOf, Unit


def matches_type(value, expected_type):
    if typing.is_typeddict(expected_type):
        hints = typing.get_type_hints(expected_type)
        has_keys = type(value) is dict and expected_type.__required_keys__ <= value.keys() <= hints.keys()
        return has_keys and all(matches_type(item, hints[name]) for name, item in value.items())
    origin = typing.get_origin(expected_type)
    if origin is types.UnionType:
        return any(matches_type(value, option) for option in typing.get_args(expected_type))
    if origin in (list, Table):
        return all(matches_type(item, typing.get_args(expected_type)[0]) for item in value)
    return type(value) is expected_type


def test_every_result_matches_its_return_annotation():
    rows = [
        input_row | {"title": f"Words {input_row['url'][-1] * 3} {n % 2 * 'x'}y"}
        for n, input_row in enumerate(reference.generate_random_rows(3, 250))
    ]
    rows += [
        reference.make_row("u1", "http://new", "", title="Words xy"),
        reference.make_row("u1", "http://old", "run running"),
    ]
    collection = reference.open_collection(rows)
    collection.curate.pin(["b"], "Bee")
    url = collection.urls("b")[0]["url"]
    collection.curate.rate(["b"], url, 4)
    cluster = collection.cluster("b")
    insights = collection.insights
    calls = [
        *[(getattr(collection, name),) for name in "stats urls users posts sources topics themes tags trends".split()],
        *[(getattr(cluster, name),) for name in "stats tags sites narrower related bookmarks".split()],
        *[(getattr(insights, name),) for name in "figures suggestions review ratings".split()],
        *[(collection.trending(of).table,) for of in TrendOf],
        (collection.cluster("b", "c", "d").broader,),
        (collection.spellings, "b"),
        (collection.rank_experts, "b"),
        (cluster.list_earliest_users,),
        (collection.similar_users, "u1"),
        (collection.recommend_links, "u1"),
        (collection.recommend_similar_links, url),
        (collection.curate.decisions,),
        (collection.curate.duplicates,),
        (insights.keywords, url),
        (insights.misfits, "b"),
        (insights.with_coherence, collection.topics(user="u1")),
    ]
    for method, *arguments in calls:
        result = method(*arguments)
        assert len(result), method
        assert matches_type(result, typing.get_type_hints(method)["return"]), method


def test_enum_and_string_settings_are_equivalent(sample):
    by_enum = sample.using(stemming=Stemming.NONE).trends(of=TrendOf.URLS, by=Unit.YEAR, count=Count.BOOKMARKS, limit=2)
    by_string = sample.using(stemming="none").trends(of="urls", by="year", count="bookmarks", limit=2)
    assert list(by_enum) == list(by_string) != []


@pytest.mark.parametrize(
    ("option", "choices"),
    [
        ("of", "tags, topics, urls, words"),
        ("by", "day, week, month, quarter, year"),
        ("count", "users, bookmarks, urls"),
        ("measure", "gaussian, binomial, .*"),
    ],
)
def test_unknown_choice_error_lists_the_valid_choices(sample, option, choices):
    with pytest.raises(IsidError, match=f"^{option} is one of {choices}, not other.$"):
        sample.trends(**{option: "other"})
