"""The cache over a long run: file descriptors, memory, size and deletion."""

import gc
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
import reference
from driver import Driver

import isid_tui
from isid_tui.api import library
from isid_tui.engine import library_version
from isid_tui.engine.cache import CacheDirectory, CacheEntry, eviction
from isid_tui.engine.cache.memoize import MEMO_CACHE_SIZE, memoized
from isid_tui.engine.mining import miner
from isid_tui.runtime import code_hash


@dataclass(frozen=True)
class Data(CacheEntry):
    values: np.ndarray


def make_rows():
    return [
        reference.make_row(
            f"u{n % 50}", f"http://x/{n}", [f"t{n % 31}", f"t{n % 7}"], f"20{10 + n % 12}-01-01", title=f"w{n % 9}x"
        )
        for n in range(3_000)
    ]


def compute_directory_size(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file() and path.suffix != ".duckdb")


def query_tables(collection):
    return list(collection.topics()), list(collection.tags()), list(collection.trends()), list(collection.urls("t1"))


def list_mapped_files(directory):
    return [mapping for mapping in psutil.Process().memory_maps() if mapping.path.startswith(str(directory))]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's mappings")
def test_descriptors_mappings_and_size_stay_bounded_over_merges_and_date_ranges(own_cache):
    collection = reference.open_collection(make_rows())
    query_tables(collection)
    initial_bytes, descriptor_count, mapping_count = (
        compute_directory_size(own_cache),
        psutil.Process().num_fds(),
        len(list_mapped_files(own_cache)),
    )
    gc.disable()  # Resources must be freed without the cyclic garbage collector, which isid's processes defer.
    try:
        for n in range(8, 18):
            collection.curate.merge(f"t{n}", "t0")
            query_tables(collection)
            assert compute_directory_size(own_cache) <= 2.1 * initial_bytes
        assert len(list_mapped_files(own_cache)) <= mapping_count + 5
        for year in range(2010, 2020):
            collection.using(since=str(year)).tags()
        assert len(list_mapped_files(own_cache)) <= (1 + MEMO_CACHE_SIZE) * mapping_count
        assert compute_directory_size(own_cache) <= 2.1 * initial_bytes
        assert psutil.Process().num_fds() <= descriptor_count
    finally:
        gc.enable()


def test_undo_reuses_cached_previous_view(own_cache, monkeypatch):
    collection = reference.open_collection(make_rows())
    before = query_tables(collection)
    collection.curate.merge("t8", "t0")
    query_tables(collection)
    monkeypatch.setattr(miner, "build_topics", lambda *_: pytest.fail("mined again"))
    collection.curate.undo()
    assert query_tables(collection) == before


def test_inactive_libraries_are_evicted_above_size_limit(own_cache, monkeypatch):
    def create_entry(number):
        CacheDirectory.open_top_level("library", number).get_or_build_entry(
            "data", Data, lambda _: Data(np.zeros(1000, np.uint8))
        )

    monkeypatch.setattr(eviction, "MAX_INACTIVE_BYTES", 2_500)
    for number in range(9):
        create_entry(number)
    assert len(list(own_cache.glob("*/library-*"))) == 4
    assert CacheDirectory.open_top_level("library", 8).find_entry("data", Data)


def test_new_code_version_invalidates_cache(own_cache, monkeypatch):
    path = reference.write_jsonl(make_rows())
    isid_tui.load(path, db="l.duckdb")
    before = isid_tui.open("l.duckdb").snapshot.view.cache.path
    cached_library = isid_tui.open(path).library
    for module in (library_version, library):
        monkeypatch.setattr(module, "get_code_hash", lambda: "newer")
    assert isid_tui.open("l.duckdb").snapshot.view.cache.path != before
    assert not before.exists()
    assert cached_library.is_stale()


def test_code_version_changes_with_source():
    copy = shutil.copytree(Path(isid_tui.__file__).parent, "isid_tui")
    script = [sys.executable, "-c", "from isid_tui.runtime.code_hash import get_code_hash; print(get_code_hash())"]
    assert subprocess.check_output(script, text=True).strip() == code_hash.get_code_hash()
    with Path(copy, "engine/text/tag_normalization.py").open("a") as source:
        source.write("# changed\n")
    assert subprocess.check_output(script, text=True).strip() != code_hash.get_code_hash()


def test_the_code_hash_covers_every_package(monkeypatch):
    package_directory = Path(shutil.copytree(Path(isid_tui.__file__).parent, "isid_tui"))
    monkeypatch.setattr(code_hash, "__file__", str(package_directory / "runtime" / "code_hash.py"))
    compute_hash = code_hash.get_code_hash.__wrapped__
    module_by_directory = {path.parent: path for path in package_directory.rglob("*.py")}
    assert package_directory / "api" in module_by_directory
    previous_hash = compute_hash()
    for module_path in module_by_directory.values():
        with module_path.open("a") as source:
            source.write("# changed\n")
        current_hash = compute_hash()
        assert current_hash != previous_hash, f"{module_path} is not in the code hash"
        previous_hash = current_hash


@pytest.mark.parametrize("kind", ["dump", "library"])
def test_open_collection_gives_same_results_after_cache_deletion(own_cache, kind):
    path = reference.write_jsonl(make_rows())
    if kind == "library":
        isid_tui.load(path, db="l.duckdb")
    collection = isid_tui.open("l.duckdb" if kind == "library" else path)
    queries = [
        lambda c: c.stats(),
        lambda c: list(c.topics()),
        lambda c: list(c.using(support=2).trends(of="topics")),
        lambda c: list(c.insights.keywords("http://x/1")),
        lambda c: c.curate.merge("t8", "t0") and (list(c.topics()), c.curate.undo()),
        lambda c: (c.using(exact_urls=True, since="2015").stats(), c.sources().column("rows")),
    ]
    results = []
    for run_query in queries:
        shutil.rmtree(own_cache)
        results.append(run_query(collection))
    assert results == [run_query(isid_tui.open(path)) for run_query in queries]


def test_explorer_keeps_working_after_cache_deletion(own_cache):
    driver = Driver(reference.write_jsonl(make_rows()))
    for keys, expected in (("3 H", "Saved: hide"), ("1 -", "Users▼"), ("2", "rising tags"), ("A", "3,000")):
        shutil.rmtree(own_cache)
        assert expected in driver.press(keys)


@pytest.mark.parametrize("deleted", ["the directory", "one file"])
def test_build_is_retried_if_its_files_are_deleted(own_cache, deleted):
    attempts = []

    def build(builder):
        values = builder.create_array_writer(int)
        values.append(np.arange(3))
        if not attempts:
            shutil.rmtree(own_cache) if deleted == "the directory" else values.path.unlink()
        attempts.append(builder)
        values.append(np.arange(3, 5))
        return Data(values.map_array())

    assert CacheDirectory.open_top_level("library", 1).get_or_build_entry("entry", Data, build).values.tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_memoization_key_includes_keyword_arguments():
    class Owner:
        def __init__(self):
            self.memo, self.calls = {}, 0

        @memoized
        def compute_power(self, base=2, exponent=2):
            self.calls += 1
            return base**exponent

    owner = Owner()
    assert [
        owner.compute_power(exponent=3),
        owner.compute_power(base=3),
        owner.compute_power(exponent=4),
        owner.compute_power(3),
    ] == [8, 9, 16, 9]
    assert (owner.compute_power(exponent=3), owner.calls) == (8, 4)
