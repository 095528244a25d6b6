"""The tokeniser, and the words that posts get from it."""

import random

import pyarrow as pa
import pytest
from reference import make_row, open_collection

import isid_tui
from isid_tui.engine.text.tokens import BREAK, tokenize_batches, tokenize_text
from isid_tui.model.settings import Subjects


def get_post_words(titles, notes=None, urls=None, **settings):
    """Each post's words, in the order of the titles."""
    urls = urls or [f"http://s{text_index}.example/" for text_index in range(len(titles))]
    rows = [
        make_row("me", url, "", title=title, notes=note)
        for url, title, note in zip(urls, titles, notes or [""] * len(titles), strict=True)
    ]
    index = open_collection(rows, **settings).snapshot.tag_view.with_subjects(Subjects.WORDS).get_index()
    return [set(index.get_names(index.postings.by_post[post])) for post in range(len(titles))]


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("Log4j, C++ and C# for .NET", "log4j c++ c# .net"),
        ("The 10 best tips of March 2014: v2.0 is here!", ""),
        ("Don't read https://example.org/a_b or www.example.org, O'Reilly's book", "reilly book"),
        ("Café, CAFÉ and ＣＡＦÉ...net", "café net"),
        ("A rust-based editor", "rust editor"),
        ("実行間隔を調整するライブラリ", "実行 間隔 調整 ライブラリ"),
        ("第一个时间序列的大模型", "时间 序列 大模型"),
        ("Почта России, हिन्दी भाषा", "почта россии हिन्दी भाषा"),
    ],
)
def test_title_is_tokenized_into_content_words(title, words):
    assert get_post_words([title]) == [set(words.split())]


def test_word_variants_are_merged_and_recurring_compounds_are_not_split():
    actual = get_post_words(
        ["Compilers", "A compiler", "Compiler", "SHA-1", "sha1", "SHA-1", "left-pad", "left-pad.io", "Left-Pad"]
    )
    assert actual == [{"compiler"}] * 3 + [{"sha-1"}] * 3 + [{"left-pad"}, {"left-pad", "io"}, {"left-pad"}]


def test_collocations_are_merged_into_phrases():
    titles = ["Strange Loop talks", "At Strange Loop", "Strange Loops", "A loop, strange", "Event loop"]
    assert get_post_words(titles) == [
        {"strange loop", "talks"},
        *[{"strange loop"}] * 2,
        {"loop", "strange"},
        {"event", "loop"},
    ]


def test_han_runs_are_segmented_by_frequency():
    assert get_post_words(["非同期処理", "非同期の通信", "画像処理", "非同期"])[0] == {"非同期", "処理"}


def test_site_name_suffix_is_stripped_and_subtitle_is_retained():
    titles = [
        "Soup - The Slow Kitchen",
        "Bread - sourdough",
        *(f"{dish} | Recipes | Gran's Corner" for dish in ("Pie", "Jam", "Tea")),
    ]
    urls = [
        "http://slowkitchen.example/1",
        "http://slowkitchen.example/2",
        *(f"http://gc.example/{n}" for n in range(3)),
    ]
    assert get_post_words(titles, urls=urls) == [{"soup"}, {"bread", "sourdough"}, {"pie"}, {"jam"}, {"tea"}]


def test_note_words_must_occur_in_titles_unless_post_is_untitled():
    actual = get_post_words(["OpenID", "Logins", ""], ["Marvellous.", "Marvellous, and about OpenID.", "Squirrels"])
    assert actual == [{"openid"}, {"logins", "openid"}, {"squirrels"}]


def test_private_titles_do_not_affect_public_words():
    rows = [make_row("me", f"http://x/{n}", "", title="Secret plan", private=True) for n in range(4)]
    collection = open_collection([*rows, make_row("me", "http://y", "", title="A secret plan")])
    words = collection.public().snapshot.tag_view.with_subjects(Subjects.WORDS).get_index()
    assert words.posts.raw_tags.texts.to_list() + words.tagging.raw_tags.texts.to_list() == ["secret", "plan"]


@pytest.mark.parametrize("seed", range(5))
def test_batch_tokenization_matches_per_text_tokenization(seed):
    rng = random.Random(seed)
    parts = [
        "a",
        "Bb",
        " ",
        "  ",
        "\n",
        ".",
        "-",
        "++",
        "#",
        "é",
        "É",
        "日本",
        "の",
        "ラ",
        "9",
        "http://x",
        "\u3000",
        "'",
        "_",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 12))) for _ in range(300)]
    tokens = tokenize_batches(pa.array(texts[start : start + 70]) for start in range(0, len(texts), 70))
    for text_index, text in enumerate(texts):
        actual = [tokens.words[word] for word in tokens.rows[text_index] if word != BREAK]
        assert actual == [token for run in text.split() for token in tokenize_text(run) if token]


def test_keywords_use_shared_tokenizer(cases):
    keywords = isid_tui.open(cases / "search.csv").insights.keywords("https://example.org/3")
    assert set(keywords.column("keyword")) == {"时间", "序列", "大模型"}
