"""Detection and decoding of text encodings."""

import random

import pytest
from reader_helpers import load_column, load_content, read_case

from isid_tui import IsidError


def test_cp1251_requires_the_encoding_option():
    content = "url,tags\nhttp://a,Привет мир и всё остальное\nhttp://b,программирование\n".encode("cp1251")
    with pytest.raises(IsidError, match="--encoding"):
        load_content(content)
    assert load_column(content, "tags", encoding="cp1251")[1] == ["программирование"]


def test_encoding_detection_scans_the_whole_file_and_tolerates_a_truncated_character():
    ascii_rows = "url,tags\n" + "".join(f"http://example.org/{n},b\n" for n in range(60_000))
    assert load_column((ascii_rows + "http://z,café\n").encode("cp1252"), "tags")[-1] == ["café"]
    posts, report = load_content("url,tags\nhttp://a,café\nhttp://b,thé\nhttp://c,caf".encode() + b"\xc3\n")
    assert [post["tags"] for post in posts] == [["café"], ["thé"], ["caf\ufffd"]]
    assert "line 4" in report.warnings[0]


WESTERN = [
    "café été à côté où Noël œuvre l’école « déjà »",
    "Größe über „Fuß“ Äpfel",
    "þjóð íþróttir æði Ísland á í",
    "ää pää hääyöaie älä",
    "€5 £3 © ™ – — … “a” • ½ ° ± × §",
]


@pytest.mark.parametrize(("encoding", "name"), [("utf-8", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")])
@pytest.mark.parametrize("words", WESTERN)
def test_common_encodings_are_detected_and_reported(words, encoding, name):
    rng = random.Random(words)
    for row_count in (1, 200):
        titles = [" ".join(rng.choices(words.split(), k=4)) for _ in range(row_count)]
        content = "url,title\n" + "".join(f"http://{n},{title}\n" for n, title in enumerate(titles))
        posts, report = load_content(content.encode(encoding))
        assert ([post["title"] for post in posts], report.encoding, report.warnings) == (titles, name, [])


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("музыка и программирование", "cp1251"),
        ("日本語の入力方法、プログラミング", "shift_jis"),
        ("Ελληνικά βιβλία και μουσική", "cp1253"),
    ],
)
def test_other_code_pages_are_rejected_without_the_encoding_option(title, encoding):
    content = ("url,title\n" + "".join(f"http://{n},{title}\n" for n in range(10))).encode(encoding)
    with pytest.raises(IsidError, match="--encoding"):
        load_content(content)
    assert load_column(content, "title", encoding=encoding) == [title] * 10


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8"}])
def test_a_replacement_character_is_valid_utf8(options):
    [post], report = read_case("valid-fffd.csv", **options)
    assert (post["title"], report.warnings) == ("Broken \ufffd title", [])
