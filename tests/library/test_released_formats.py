"""What each release stored opens with the links and tags that it showed.

tests/stored has a directory for each release: a synthetic library and its decisions as that release wrote them, and
the expected results. The library holds two exports of one account under two names, and another person's.
"""

import gzip
import hashlib
import json
import shutil
from pathlib import Path

import duckdb
import pytest
import reference
from reference import make_row

import isid_tui
from isid_tui import Library
from isid_tui.runtime import files

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
LIBRARY = Path("library.duckdb")


@pytest.fixture(params=["0.1.0", "0.2.0"])
def expected(request):
    directory = STORED_DIRECTORY / request.param
    LIBRARY.write_bytes(gzip.decompress((directory / "library.duckdb.gz").read_bytes()))
    shutil.copy(directory / "library.curation.jsonl", ".")
    return json.loads((directory / "expected.json").read_text())


def sort_rows(rows):
    return sorted(rows, key=lambda each: (each["user"], each["url"]))


def check_collection(expected):
    collection = isid_tui.open(LIBRARY)
    assert sort_rows(collection.posts()) == sort_rows(expected["posts"])
    assert {each["tag"]: each["posts"] for each in collection.tags()} == expected["tags"]
    assert collection.curate.decisions().column("decision") == expected["decisions"]
    if "links" in expected:
        assert sort_rows(collection.links()) == sort_rows(expected["links"])


def test_released_library_opens_with_all_data_and_is_not_modified(expected):
    before = LIBRARY.read_bytes(), Path("library.curation.jsonl").read_bytes()
    check_collection(expected)
    collection = isid_tui.open(LIBRARY)
    assert not collection.list_changes() and not collection.links("is:unread")
    assert "Load that file again" in isid_tui.export_all(collection, "bob.html", user="bob")
    assert isid_tui.open("bob.html").cluster(url="https://a.example/3")
    assert (LIBRARY.read_bytes(), Path("library.curation.jsonl").read_bytes()) == before


def test_schema_upgrade_preserves_links_and_decisions(expected):
    isid_tui.load(reference.write_jsonl([make_row("zed", "http://z.example/", "z")]), db=LIBRARY)
    isid_tui.open(LIBRARY).curate.hide("z")
    isid_tui.open(LIBRARY).curate.undo()
    Library(LIBRARY).remove("posts.jsonl")
    check_collection(expected)
    with duckdb.connect(LIBRARY, read_only=True) as connection:
        assert connection.sql("FROM isid").fetchall() == [(2,)]


def test_newer_export_supersedes_inherited_sources_until_removed(expected):
    posts = expected["exports"]["pinboard_2025.json"]
    posts.append(posts[-1] | {"href": "https://a.example/new", "time": "2024-03-01T10:00:00Z"})
    Path("pinboard_2026.json").write_text(json.dumps(posts))
    isid_tui.load("pinboard_2026.json", db=LIBRARY)
    collection = isid_tui.open(LIBRARY)
    assert collection.stats()["users"] == 2
    assert not collection.cluster(url="https://a.example/1")
    assert not collection.public().cluster(url="https://a.example/0")
    Library(LIBRARY).remove("pinboard_2026.json")
    check_collection(expected)


def test_curation_file_shared_by_two_inputs_is_copied_for_each():
    rows = [make_row(None, f"http://x/{n}", "b c d", f"2020-01-01T00:00:{n:02}") for n in range(20)]
    paths = [reference.write_jsonl(rows, "first.jsonl"), reference.write_jsonl(rows[1:], "second.jsonl")]
    keys = [f"{path.name}-{files.compute_short_hash([path.resolve()])}" for path in paths]
    directory = files.make_private_directory(files.get_data_directory() / "curation" / "seen")
    (directory.parent / f"{keys[0]}.curation.jsonl").write_text(
        '{"isid-curation": 2}\n{"do": "remove", "tags": ["d"]}\n'
    )
    for path, key, file_rows in zip(paths, keys, (rows, rows[1:]), strict=True):
        times = {
            hashlib.md5(each["url"].encode()).hexdigest()[:12]: each["time"].replace("T", " ") for each in file_rows
        }
        location_record = {
            "place": {"key": key, "name": path.name, "library": None},
            "stem": keys[0],
            "sketch": {"users": 1, "times": times, "tags": dict.fromkeys(times, "92eb5ffe")},
        }
        (directory / f"{files.compute_short_hash(key)}-0.json").write_text(json.dumps(location_record))
    isid_tui.open(paths[1]).curate.hide("c")
    assert [isid_tui.open(path).tags().column("tag") for path in paths] == [["b", "c"], ["b"]]
