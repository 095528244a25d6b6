"""Filters, completion, search and highlighting fold text alike."""

import unicodedata

import pytest
from reference import make_row, open_collection

import isid_tui
from isid_tui.engine.search import folded_strings
from isid_tui.text.matching import find_match_ranges, normalize_for_search

EQUIVALENT_PAIRS = [
    ("Écologie", "ecologie"),
    ("ёлка", "елка"),
    ("доро\u0301га", "дорога"),
    ("Işık", "isik"),
    ("İzmir", "izmir"),
    ("دَرَسَ", "درس"),
    ("أَخبار", "اخبار"),
    ("السفـــر", "السفر"),
    ("کتاب", "كتاب"),
    ("שָׁלוֹם", "שלום"),
    ("Ελλάδα", "ελλαδα"),
    ("Việt", "viet"),
    ("ｶﾞｲﾄﾞ", "ガイド"),
]
DISTINCT_PAIRS = [
    ("мой", "мои"),
    ("їх", "іх"),
    ("ѓ", "г"),
    ("ガス", "カス"),
    ("กิน", "กน"),
    ("कुल", "कल"),
    ("سئل", "سيل"),
]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_folding_joins_only_equivalent_letters(form):
    for pairs, expected in ((EQUIVALENT_PAIRS, True), (DISTINCT_PAIRS, False)):
        for marked, plain in pairs:
            text = unicodedata.normalize(form, marked)
            assert (normalize_for_search(text) == normalize_for_search(plain)) == expected, marked
            assert find_match_ranges(text, [plain if expected else marked]) == [range(len(text))]


@pytest.mark.parametrize("max_uncached_strings", [0, 300])
def test_every_filter_folds_both_query_and_text(monkeypatch, max_uncached_strings):
    monkeypatch.setattr(folded_strings, "_MAX_UNCACHED_STRINGS", max_uncached_strings)
    rows = [
        make_row(marked, f"http://a.example/{number}", [marked], title=marked)
        for number, (marked, _) in enumerate(EQUIVALENT_PAIRS)
    ]
    collection = open_collection([*rows, make_row("me", "http://a.example/caf%C3%A9", [])])
    tables = [collection.links(), collection.tags(), collection.users(), collection.urls(), collection.posts()]
    for marked, plain in EQUIVALENT_PAIRS:
        for query in (plain, marked, f"user:{plain}", f"#{plain} "):
            assert [len(table.filter(query)) for table in tables] == [1] * len(tables), query
        for prefix in ("", "#", "user:"):
            assert [name for name, _ in collection.complete_filter(prefix + plain)] == [marked]
    assert len(collection.urls().filter("café")) == 1


def test_language_cases(cases):
    arabic = isid_tui.open(cases / "languages/arabic-search.csv")
    assert [len(arabic.links(word)) for word in ("درس", "اخبار", "السفر")] == [1, 1, 1]
    tags = isid_tui.open(cases / "languages/accent-tags.csv").tags()
    assert tags.filter("eco").column("tag") == ["écologie", "ecologie"]
    assert tags.filter("#ecologie").column("tag") == ["ecologie"]
