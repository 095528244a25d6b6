"""Listing and searching links."""

import random
import re

import pytest
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError
from isid_tui.library import pages
from isid_tui.text.matching import find_match_ranges

WORDS = "ant anthem giant café CAFE cafés naïve web webs cobweb a ab c++ node.js 日本語 日本 データ".split()


def normalize_text(text):
    return text.lower().translate(str.maketrans("éï", "ei"))


def contains_word(text, word):
    """Reference substring match. A run of one or two Latin letters in `word` must start a word of `text`."""
    text, word = normalize_text(text), normalize_text(word)
    short_parts = [part for part in re.findall("[a-z]+", word) if len(part) < 3]
    return word in text and all(re.search(rf"(?<![^\W_]){part}", text) for part in short_parts)


@pytest.mark.parametrize("seed", range(6))
def test_search_returns_exactly_the_links_that_contain_every_word(seed):
    rng = random.Random(seed)

    def sample_words(max_count):
        return rng.sample(WORDS, rng.randint(0, max_count))

    rows = [
        make_row(
            "me", f"http://x/{n}", sample_words(1), title=" ".join(sample_words(3)), notes=" ".join(sample_words(4))
        )
        for n in range(60)
    ]
    collection = open_collection(rows, stemming="none")
    for words in [[word] for word in [*WORDS, "nth", "本"]] + [rng.sample(WORDS, 2) for _ in range(15)]:
        texts = {input_row["url"]: [input_row["title"], input_row["notes"], *input_row["tags"]] for input_row in rows}
        expected_urls = {
            url for url, link_texts in texts.items() if all(any(contains_word(t, w) for t in link_texts) for w in words)
        }
        assert set(collection.links(" ".join(words)).column("url")) == expected_urls, words
        assert set(collection.search(" ".join(words), "urls").column("url")) == expected_urls


@pytest.mark.parametrize(
    ("text", "expected_ids"),
    [
        ("numerique", "18"),
        ("NUMÉRIQUE", "18"),
        ("societe", "1"),
        ("почта", "2"),
        ("时间序列", "3"),
        ("学习", "3"),
        ("sourdough", "4"),
        ("istanbul", "5"),
        ("strasse", "6"),
        ("日本", "C"),
    ],
)
def test_search_ignores_case_accents_and_url_encoding(cases, text, expected_ids):
    links = isid_tui.open(cases / "search.csv").links(text)
    assert "".join(sorted(url[-1] for url in links.column("url"))) == expected_ids


def test_search_ranks_the_best_match_first_and_adds_an_excerpt():
    long_note = "Many other words come first, and only then the sour dough of the story."
    collection = open_collection(
        [
            make_row("me", "http://inside", "", "2020-04-01", title="Resourceful doughnuts"),
            make_row(
                "me", "http://apart", "", "2020-03-01", title="Other", notes="The dough was too sour to bake with."
            ),
            make_row("me", "http://phrase", "", "2020-02-01", title="Other", notes=long_note),
            make_row("me", "http://title", "", "2020-01-01", title="Sour dough"),
        ]
    )
    assert collection.links().column("url") == ["http://inside", "http://apart", "http://phrase", "http://title"]
    results = collection.links("sour dough")
    assert results.column("url")[:2] == ["http://title", "http://phrase"]
    assert results[1]["match"] == "…then the sour dough of the story."
    assert results[1]["notes"] == long_note
    assert find_match_ranges("Un Café, ﬁne", ["cafe", "fine"]) == [range(3, 7), range(9, 12)]


def test_loaded_and_fetched_text_is_searched():
    collection = open_collection(
        [make_row("me", "http://a.example/", "", text="About zebras"), make_row("me", "http://b.example/", "")]
    )
    assert collection.links("zebra")[0]["match"] == "about zebras"
    assert not collection.links("okapi")
    with pages.open_page_database(collection.library.page_file, write=True) as database:
        pages.save_page(
            database, pages.FetchedPage("http://b.example/", pages.FetchStatus.OK, language="en", text="An okapi")
        )
    collection.refresh()
    assert collection.links("okapi").column("url") == ["http://b.example/"]


def test_links_are_filtered_by_their_state():
    collection = open_collection(
        [
            make_row("ann", "http://untagged", "", "2020-01-01"),
            make_row("ann", "http://several", "b"),
            make_row("bob", "http://several", "b"),
            make_row("ann", "http://twice", "b", "2020-01-01"),
            make_row("ann", "http://twice", "b", "2021-01-01"),
            make_row("ann", "http://twice.example/a", "b"),
            make_row("ann", "https://twice.example/a/", "b"),
            make_row("ann", "http://private", "b", private=True),
            make_row("ann", "http://dead", "b"),
        ]
    )
    with pages.open_page_database(collection.library.page_file, write=True) as database:
        pages.save_page(database, pages.FetchedPage("http://dead", pages.FetchStatus.DEAD))
    collection.refresh()
    for state, count in {"untagged": 1, "several": 2, "twice": 2, "private": 1, "dead": 1}.items():
        assert [state in url for url in collection.links(f"is:{state}").column("url")] == [True] * count
        assert len(collection.links(f"-is:{state}")) == 7 - count
    task_counts = {task["chore"]: task["count"] for task in collection.curate.chores()}
    assert task_counts == {"untagged links": 1, "dead links": 1, "saved twice": 2}
    with pytest.raises(IsidError, match="is: is one of untagged"):
        collection.links("is:lost")


def test_similar_links_share_rare_words_and_tags():
    unrelated_rows = [make_row("me", f"http://x/{n}", "misc", title=f"Page about subject{n}") for n in range(20)]
    rows = [
        make_row("me", "http://own", "misc", title="Tuning a violin"),
        make_row("me", "http://near", "misc", title="Violin tuning by ear"),
        make_row("me", "http://far", "misc", title="Violin makers"),
    ]
    similar = open_collection(unrelated_rows + rows).similar_links("http://own")
    assert similar.column("url")[:2] == ["http://near", "http://far"]
    assert 1 > similar[0]["similarity"] > similar[1]["similarity"] > similar[2]["similarity"]


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("perlbal docs thin on ground", "http://perlbal"),
        ("anoying safari bug", "http://safari"),
        ("逐次実行と並列実行", "http://japanese"),
        ("anoying -safari", None),
        ("zebra okapi safari", None),
    ],
)
def test_inexact_phrase_returns_nearest_links_only_when_forgiving(text, url):
    notes = {
        "perlbal": "Perlbal documentation is pretty thin on the ground",
        "safari": "An annoying Safari bug",
        "japanese": "逐次実行、並行実行について",
    }
    collection = open_collection([make_row("me", f"http://{name}", "", notes=note) for name, note in notes.items()])
    assert not collection.links(text)
    nearest = collection.links(text, forgiving=True)
    assert (nearest.column("url"), bool(nearest.note)) == (([url], True) if url else ([], False))


def test_page_with_http_and_https_urls_is_listed_under_https():
    collection = open_collection(
        [make_row("me", "http://x.example/a", "b"), make_row("me", "https://x.example/a", "b")]
    )
    assert collection.links().column("url") == ["https://x.example/a"]
