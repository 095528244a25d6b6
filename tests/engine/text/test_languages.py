"""Words in languages other than English: detection, stop lists, inflection and segmentation."""

import json
import os
import subprocess
import sys

import pytest
from reference import make_row, open_collection
from synthetic_titles import TITLES

import isid_tui
from isid_tui.engine.text.language_detection import detect_languages
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Subjects

ALL_TITLES = [title for titles in TITLES.values() for title in titles]


def make_rows(titles, **fields):
    return [
        make_row("me", f"http://s{index}.example/", "", title=title, **fields) for index, title in enumerate(titles)
    ]


def get_title_words(collection):
    index = collection.snapshot.tag_view.with_subjects(Subjects.WORDS).get_index()
    titles = index.posts.titles.take(index.posts.title)
    return {title: set(index.get_names(index.postings.by_post[post])) for post, title in enumerate(titles)}


@pytest.fixture(scope="module")
def mixed():
    return open_collection(make_rows(ALL_TITLES))


@pytest.mark.parametrize(
    ("name", "subjects"),
    [
        ("filler-en", "bread chess compost honey sailing"),
        ("filler-de", "brot schach honig segeln kompost"),
        ("filler-ru", "хлеб шахматы мёд парус компост"),
        ("filler-zh", "咖啡 骑行 围棋 摄影 烘焙"),
        ("particles-ko", "커피 자전거 요리 캠프 피아노"),
        ("words-th", "กาแฟ จักรยาน หมากรุก ดนตรี ขนมปัง"),
    ],
)
def test_themes_are_subjects_and_not_function_words(cases, name, subjects):
    themes = isid_tui.open(cases / "languages" / f"{name}.csv").themes()
    assert sorted(themes.column("tag")) == sorted(subjects.split())


@pytest.mark.parametrize("language", TITLES)
def test_language_is_detected_beside_english(language):
    assert detect_languages(TITLES[language] + TITLES["en"]) == sorted({language, "en"})


def test_ukrainian_is_detected_beside_russian():
    titles = ["Як обрати книжку для дитини", "Чому бджоли зникають і що з цим робити", "Історія української кухні"]
    assert detect_languages([*titles, "Лучшие рыбные блюда", "Что нужно знать о выборах"]) == ["ru", "uk"]


def test_japanese_title_without_kana_is_not_detected_as_chinese():
    assert detect_languages(["非同期処理", "画像の圧縮", "入門書を読む"]) == ["ja"]


def test_english_words_are_independent_of_other_languages(mixed):
    expected = get_title_words(open_collection(make_rows(TITLES["en"])))
    assert get_title_words(mixed).items() >= expected.items()
    assert set().union(*expected.values()) >= set("die war man bin hat car ai son pour".split())


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("Die Katze schläft", "katze schläft"),
        ("Ein Brief an den Vater", "brief vater"),
        ("Urlaub am See mit dem Kind", "urlaub see kind"),
        ("Was Kinder aus Büchern lernen", "kind buch lernen"),
        ("Bürger fordern mehr Radwege", "bürger fordern radwege"),
        ("Reis richtig kochen", "reis kochen"),
        ("Le but du jeu", "but jeu"),
        ("Des chevaux et des hommes", "cheval hommes"),
        ("Car la vie est courte", "vie courte"),
        ("El caso de las abejas perdidas", "caso abejas perdidas"),
        ("Лучшие книги о войне", "книга война"),
        ("Работа в Москве: что нужно знать", "работа москва"),
        ("Web-сервер на Rust за один вечер", "web сервер rust вечер"),
        ("고양이를 위한 집", "고양이"),
        ("고양이 사료 추천", "고양이 사료 추천"),
        ("전문가 인터뷰", "전문가 인터뷰"),
        ("사과 파이 만들기", "사과 파이"),
        ("React를 사용하는 이유", "react 사용"),
        ("摄影的目的是什么", "摄影 目的"),
        ("世界和平与经济发展", "世界 和平 经济 发展"),
        ("区块链技术的原理", "区块链 技术 原理"),
        ("机器人可以做什么", "机器人"),
        ("如果你想学习围棋", "学习 围棋"),
        ("วิธีติดตั้งPythonบนคอมพิวเตอร์", "ติดตั้ง python คอมพิวเตอร์"),
        ("ราคาทองคำวันนี้", "ราคา ทองคำ"),
    ],
)
def test_words_of_title_in_mixed_collection(mixed, title, words):
    assert get_title_words(mixed)[title] == set(words.split())


def test_inflected_forms_follow_stemming(mixed):
    assert len(mixed.cluster("книгами")) == len(mixed.cluster("книга")) == 4
    assert len(mixed.cluster("машинное обучение")) == 3
    assert len(mixed.using(stemming="none").cluster("книгами")) == 1


def test_keywords_count_inflected_forms_as_one_term(mixed):
    urls = [f"http://s{ALL_TITLES.index(title)}.example/" for title in ("Книга месяца", "Лучшие книги о войне")]
    first, second = (set(mixed.insights.keywords(url).column("keyword")) for url in urls)
    assert len(first & second) == 1


@pytest.mark.parametrize(
    ("query", "title"),
    [("книгами", "Что делать с книгами после переезда"), ("ทองคำ", "ราคาทองคำวันนี้"), ("커피의", "커피의 역사")],
)
def test_search_finds_form_in_text(mixed, query, title):
    assert title in mixed.search(query).column("title")


@pytest.mark.parametrize("subjects", ["tags", "both"])
def test_inflected_tags_are_not_joined(subjects):
    rows = [make_row("me", f"http://t.example/{tag}", tag) for tag in ("книга", "книги")]
    collection = open_collection(rows + make_rows(TITLES["ru"][:4]), subjects=subjects, languages="ru")
    assert collection.cluster("книга").tag_ids != collection.cluster("книги").tag_ids


def test_languages_setting_overrides_detection(cases):
    collection = isid_tui.open(cases / "languages" / "filler-de.csv")
    assert "warum" not in collection.themes().column("tag")
    assert len(collection.using(languages="en").cluster("warum")) == 5
    assert collection.using(languages=["RU", "de"]).list_languages() == ["de", "ru"]
    with pytest.raises(IsidError, match=r"Unknown language code 'german'.* de, "):
        collection.using(languages="german,ru")


@pytest.mark.parametrize(("options", "expected"), [([], ["ko"]), (["--languages", "ru,de"], ["de", "ru"])])
def test_stats_shows_languages(isid, cases, options, expected):
    path = str(cases / "languages" / "particles-ko.csv")
    result = isid("stats --output json --from", path, *options)
    assert json.loads(result.out)["languages"] == expected


def test_private_titles_do_not_affect_public_languages_or_names():
    titles = ["Книга месяца", *TITLES["ko"]]
    private_rows = [make_row("me", f"http://p.example/{n}", "", title=t, private=True) for n, t in enumerate(titles)]
    collection = open_collection(private_rows + make_rows(["Полка с книгами", "Это книги для всех", "Про книги"]))
    assert collection.public().list_languages() == ["ru"]
    assert get_title_words(collection.public())["Полка с книгами"] == {"полка", "книги"}


def test_english_loads_no_model_and_thai_writes_nothing_to_home(cases, tmp_path):
    program = """
import sys, isid_tui
isid_tui.open(sys.argv[1]).themes()
assert not {"py3langid", "simplemma", "pythainlp", "icu4py"} & set(sys.modules)
events = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and events.append(event))
assert len(isid_tui.open(sys.argv[2]).themes()) == 5 and not events
"""
    home = tmp_path / "home"
    home.mkdir()
    directories = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CACHE", "DATA", "CONFIG")}
    paths = [cases / "languages" / name for name in ("filler-en.csv", "words-th.csv")]
    subprocess.run([sys.executable, "-c", program, *paths], env=os.environ | directories | {"HOME": home}, check=True)
    assert list(home.iterdir()) == []
