"""The three tag normalization modes."""

from reference import make_row, open_collection


def open_with_tags(*tags, **settings):
    return open_collection([make_row("me", f"http://x/{n}", [tag]) for n, tag in enumerate(tags)], **settings)


def get_tag_counts(collection):
    return {record["tag"]: record["posts"] for record in collection.tags()}


def test_tags_are_case_folded_and_named_by_most_frequent_raw_tag():
    collection = open_with_tags(
        "Café  Noir",
        "cafe\u0301 noir",
        "Café  Noir",
        "STRASSE",
        "straße",
        "straße",
        "ｐｙ",
        "py",
        "py",
        stemming="none",
    )
    assert get_tag_counts(collection) == {"Café  Noir": 3, "straße": 3, "py": 3}
    assert len(collection.urls(" CAFÉ NOIR ")) == 3


def test_plurals_stemming_merges_only_regular_plurals():
    merged_pairs = ["recipe recipes", "box boxes", "library libraries", "class classes"]
    distinct_tags = [
        "http",
        "https",
        "io",
        "ios",
        "new",
        "news",
        "window",
        "windows",
        "blue",
        "blues",
        "rail",
        "rails",
        "1990",
        "1990s",
        "classic",
        "classical",
        "go",
        "c",
        "r",
        "it",
        "cs",
        "css",
    ]
    collection = open_with_tags(*" ".join(merged_pairs).split(), *distinct_tags, "the", "of", "recipes")
    assert get_tag_counts(collection) == {"recipes": 3, "box": 2, "library": 2, "class": 2} | dict.fromkeys(
        distinct_tags, 1
    )
    assert len(collection.urls("recipe")) == 3


def test_porter_stemming_merges_stems_and_drops_stop_words_without_reload():
    collection = open_with_tags("community", "communication", "community", "it", "the")
    assert get_tag_counts(collection.using(stemming="porter")) == {"community": 3}
    assert len(get_tag_counts(collection.using(stemming="none"))) == 4
