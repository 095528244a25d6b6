"""Round trips of random posts through every format, and fuzzing of the same files."""

import io
import os
import random
import zipfile
from pathlib import Path

import pytest
from writers import FORMATS

import isid_tui
from isid_tui import IsidError
from isid_tui.readers.context import ReadContext, ReadOptions
from isid_tui.readers.saves import read_saves
from isid_tui.readers.sources.archives import find_dumps

TAGS = [
    "007",
    "no",
    "null",
    "1.10",
    "c++",
    "日本語",
    "café",
    "a&b",
    "machine learning",
    "[x]",
    "2020-01-01",
    "it's",
    "NaN",
]
TITLES = [
    'Say "hi", then <b>go</b>',
    "Fish & chips; twice",
    "Ünïcödé 🙂",
    "1e5",
    "true",
    "a|b",
    "\\n and \\",
    "&amp; stays",
]
FUZZ_ROUNDS = int(os.environ.get("ISID_FUZZ_ROUNDS", "25"))
FUZZ_TOKENS = [
    b'"',
    b"\n",
    b",",
    b"\t",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    b"}",
    b"<DL>",
    b"<DT><A ",
    b"&#x110000;",
    b"null",
    b"[]",
    b"{}",
    b"1e999",
    b"\\ud800",
    b"9" * 30,
    b"\r",
    b"::",
    b"-1",
    b"](",
    b"[[",
    b"\n* ",
    b"\n#",
    b"<![CDATA[",
    b"<item>",
    b"</",
    b"&#xD800;",
    b": &a [*a]",
    b"\n---\n",
]


def generate_posts(seed, unsupported_fields):
    rng = random.Random(seed)
    tags = [tag for tag in TAGS if " " not in tag or "spaces" not in unsupported_fields]
    if "punctuation" in unsupported_fields:
        tags = list(filter(str.isalnum, tags))
    return [
        {
            "user": "me" if "user" in unsupported_fields else rng.choice(["007", "Zoë", "null"]),
            "url": str(number) if "url" in unsupported_fields else f"https://example.org/{number}?a=1&region=eu&copy=2",
            "title": "" if "title" in unsupported_fields else rng.choice(TITLES),
            "tags": [] if "tags" in unsupported_fields else rng.sample(tags, rng.randint(0, 4)),
            "time": None
            if "time" in unsupported_fields
            else f"20{rng.randint(10, 25)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}T23:59:0{number % 10}Z",
            "private": "public" in unsupported_fields or ("private" not in unsupported_fields and rng.random() < 0.3),
        }
        for number in range(rng.randint(3, 30))
    ]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", FORMATS)
def test_random_posts_round_trip_in_every_format(name, seed):
    write, unsupported_fields = FORMATS[name]
    posts = generate_posts(seed, unsupported_fields)
    Path("me").write_bytes(write(posts))
    [report] = isid_tui.load("me", db="library.duckdb")
    assert (report.format, report.loaded, report.skipped) == (name.partition(",")[0], len(posts), {})
    loaded_posts = [{key: post[key] for key in posts[0]} for post in isid_tui.open("library.duckdb").posts()]
    assert sorted(loaded_posts, key=lambda post: post["url"]) == sorted(posts, key=lambda post: post["url"])


def corrupt_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3, 10])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5, 40, len(data)])
        copied_bytes = data[rng.randrange(len(data) + 1) :][:30]
        data[start:end] = rng.choice([b"", rng.choice(FUZZ_TOKENS), rng.randbytes(1), copied_bytes])
    return bytes(data)


def corrupt_zip_member(data, rng):
    """Returns a valid zip in which one note, sheet or string table is corrupted."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w") as target:
        sheet_names = [name for name in source.namelist() if name.startswith("xl/") and "theme" not in name]
        target_member = rng.choice(sheet_names or source.namelist())
        for name in source.namelist():
            target.writestr(name, corrupt_bytes(source.read(name), rng) if name == target_member else source.read(name))
    return buffer.getvalue()


@pytest.mark.parametrize("name", FORMATS)
def test_corrupted_files_load_or_raise_isid_error(name, tmp_path):
    write, unsupported_fields = FORMATS[name]
    for seed in range(FUZZ_ROUNDS):
        rng = random.Random(f"{name}{seed}")
        data = write(generate_posts(seed, unsupported_fields)[:5])
        corrupt_file = corrupt_zip_member if data.startswith(b"PK") and seed % 4 else corrupt_bytes
        Path("damaged").write_bytes(corrupt_file(data, rng))
        try:
            for dump in find_dumps([Path("damaged")], tmp_path):
                for saves in read_saves(ReadContext(dump, ReadOptions(), tmp_path)):
                    saves.validate(full=True)
        except IsidError as error:
            assert str(error).startswith("damaged"), seed
