"""Library integrity under concurrent processes, signals, full disks and file corruption."""

import gzip
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import psutil
import pytest
import reference
from polling import wait_until
from reference import make_row

import isid_tui
from benchmarks.generate import generate_dump
from isid_tui import IsidError, Library
from isid_tui.runtime import files

ISID_COMMAND = [sys.executable, "-m", "isid_tui"]


def read_posts(db="l.duckdb"):
    return {(post["user"], post["url"], *sorted(post["tags"])) for post in isid_tui.open(db).posts()}


@pytest.fixture
def library():
    isid_tui.load(
        reference.write_jsonl(
            [make_row("ann", "http://a", "b c", "2020-01-01"), make_row("bo", "http://a", "b c")], "old.jsonl"
        ),
        db="l.duckdb",
    )
    return Path("l.duckdb").absolute()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return generate_dump(tmp_path_factory.mktemp("large") / "large.csv", 300_000)


def start_load(dump, **options):
    """Starts a load in a subprocess, and returns the process once it has begun to write."""
    child = subprocess.Popen(
        [*ISID_COMMAND, "load", dump, "--db", "l.duckdb"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    wait_until(lambda: Path(".l.duckdb.loading/version-1.duckdb").exists() or child.poll() is not None)
    return child


def test_loading_twice_changes_nothing_and_a_newer_export_adds_what_is_new(library):
    before = library.read_bytes()
    assert isid_tui.load("old.jsonl", db=library)[0].status == "already loaded"
    assert library.read_bytes() == before
    [report] = isid_tui.load(
        reference.write_jsonl([make_row("ann", "http://a", "b d"), make_row("ann", "http://b", "b")]), db=library
    )
    assert (report.loaded, report.merged) == (1, 1)
    assert read_posts() == {("ann", "http://a", "b", "c", "d"), ("ann", "http://b", "b"), ("bo", "http://a", "b", "c")}


def test_one_export_under_two_names_is_two_users():
    Path("export").write_text("url,tags\nhttp://a,b\n")
    assert [isid_tui.load("export", db="l.duckdb", user=user)[0].loaded for user in ("ann", "bo", "ann")] == [1, 1, 0]


def test_removing_source_deletes_its_data_from_library_file(library):
    before = read_posts()
    isid_tui.load(
        reference.write_jsonl(
            [make_row("ann", "http://a", "secrettag"), make_row("cy", "http://secret", "b", notes="secretnote")]
        ),
        db=library,
    )
    assert Library(library).sources().column("rows") == [2, 2]
    Library(library).remove("posts.jsonl")
    assert read_posts() == before
    assert b"secret" not in library.read_bytes()
    Library(library).remove(1)
    assert read_posts() == set()


def test_one_invalid_file_leaves_library_unchanged(library):
    before = library.read_bytes()
    Path("bad.json").write_text('[{"url": ')
    with pytest.raises(IsidError, match=r"bad\.json"):
        isid_tui.load(reference.write_jsonl([make_row("cy", "http://c", "b")]), "bad.json", db=library)
    assert library.read_bytes() == before


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_interrupted_load_preserves_library_and_staging_directory_is_removed(library, large, stop):
    before, child = read_posts(), start_load(large, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    child.send_signal(stop)
    assert "Traceback" not in child.communicate()[1]
    assert child.returncode != 0
    assert read_posts() == before
    assert sorted(os.listdir()) == ["l.duckdb", "old.jsonl"]


def test_full_disk_during_load_preserves_library(library, large):
    before, size = read_posts(), library.stat().st_size + 500_000
    child = start_load(large, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    assert "could not be written" in child.communicate()[1]
    assert read_posts() == before
    assert sorted(os.listdir()) == ["l.duckdb", "old.jsonl"]


def test_concurrent_loads_both_commit_and_do_not_block_readers(library, large):
    reader, first = isid_tui.open(library), start_load(large)
    assert reader.stats()["posts"] == 2
    first.send_signal(signal.SIGSTOP)
    second = start_load(reference.write_jsonl([make_row("cy", "http://c", "b")]))
    assert len(read_posts()) == 2
    first.send_signal(signal.SIGCONT)
    assert [child.communicate()[1] for child in (first, second)] == ["", ""]
    assert len(Library(library).sources()) == 3
    assert isid_tui.open(library).stats()["posts"] > 250_000
    assert reader.topics()[0]["posts"] == 2
    assert reader.refresh()
    assert len(reader.urls(user="cy")) == 1


def test_a_read_only_library_can_be_browsed_mined_and_curated(library, monkeypatch):
    isid_tui.open(library).curate.rename("b", "shared")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    # Root ignores permissions, so also patch os.access, and check that the directory is unchanged.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    library.parent.chmod(0o555)
    try:
        collection = isid_tui.open(library)
        collection.curate.rename("c", "mine")
        assert sorted(isid_tui.open(library).topics()[0]["tags"]) == ["mine", "shared"]
    finally:
        library.parent.chmod(0o755)
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"\xff" * len(data), None])
def test_a_damaged_cache_is_rebuilt(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = reference.write_jsonl(reference.generate_random_rows(1, 100))

    def run_queries():
        collection = isid_tui.open(path)
        return list(collection.topics()), list(collection.trends()), list(collection.urls("b"))

    before = run_queries()
    for pattern in ("**/topics-*/*", "**/index/tag", "**/manifest", "**/*"):
        for file in [file for file in (tmp_path / "cache").glob(pattern) if file.is_file()]:
            file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
        assert run_queries() == before


def run_sql(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:12_288].ljust(path.stat().st_size, b"x")), "damaged"),
        (lambda path: path.write_text("my notes"), "not an isid library"),
        (lambda path: run_sql(path, "UPDATE isid SET format = 3"), "Upgrade isid"),
        (lambda path: (path.unlink(), run_sql(path, "CREATE TABLE sales AS SELECT 1")), "not an isid library"),
    ],
)
def test_a_damaged_newer_or_foreign_library_is_never_overwritten(library, corrupt, message):
    corrupt(library)
    before = library.read_bytes()
    for operation in (
        read_posts,
        lambda: isid_tui.load(reference.write_jsonl([make_row("cy", "http://c", "b")]), db=library),
    ):
        with pytest.raises(IsidError, match=message):
            operation()
    assert library.read_bytes() == before


def test_format_1_library_opens_with_all_data():
    stored = Path(__file__).parents[1] / "stored"
    Path("l.duckdb").write_bytes(gzip.decompress((stored / "format-1.duckdb.gz").read_bytes()))
    Path("l.curation.jsonl").write_bytes((stored / "format-1.curation.jsonl").read_bytes())
    collection = isid_tui.open("l.duckdb")
    assert collection.posts()[0] == {
        "user": "ann",
        "url": "http://a",
        "title": "A",
        "tags": ["js", "Web"],
        "time": "2020-01-01T00:00:00Z",
        "private": True,
    }
    assert [(each["tags"], each["pinned"]) for each in collection.topics()] == [(["JavaScript", "Web"], "Front end")]


def test_format_2_curation_file_applies_all_decisions():
    tags = ["js misc", "node imported", "nodejs", "css"]
    isid_tui.load(
        reference.write_jsonl([make_row("ann", f"http://x/{n}", post_tags) for n, post_tags in enumerate(tags)]),
        db="l.duckdb",
    )
    Path("l.curation.jsonl").write_bytes(
        (Path(__file__).parents[1] / "stored" / "format-2.curation.jsonl").read_bytes()
    )
    links = isid_tui.open("l.duckdb").links().sort("url")
    assert links.column("tags") == [["js", "web"], ["nodejs", "web"], ["nodejs", "js"]]


def test_private_bookmarks_make_files_owner_only(library):
    library.chmod(0o664)
    isid_tui.load(reference.write_jsonl([make_row("cy", "http://c", "b")]), db=library)
    assert library.stat().st_mode & 0o777 == 0o664
    isid_tui.load(reference.write_jsonl([make_row("cy", "http://d", "b", private=True)]), db=library)
    collection = isid_tui.open(library)
    collection.topics(), collection.curate.hide("c")
    cached = list(collection.snapshot.view.version.cache.path.rglob("*"))
    assert [
        path
        for path in [library, collection.library.curation.path, files.get_cache_directory(), *cached]
        if path.stat().st_mode & 0o077
    ] == []


def test_standalone_files_are_reread_only_when_changed():
    path = reference.write_jsonl([make_row("ann", "http://a", "b")])
    assert [len(Library.from_paths([path]).update()) for _ in range(2)] == [1, 0]
    reference.write_jsonl([make_row("ann", "http://b", "b")])
    assert isid_tui.open(path).posts().column("url") == ["http://b"]
    assert not Library().exists()


def test_mining_worker_exits_when_parent_is_killed():
    from synthetic import generate_exponential_rows

    parent = psutil.Popen(
        [*ISID_COMMAND, "topics", "--from", reference.write_jsonl(generate_exponential_rows(40)), "--support", "2"],
        stderr=subprocess.DEVNULL,
    )
    workers = wait_until(lambda: [child for child in parent.children() if child.cpu_times().user > 0.3], interval=0.02)
    parent.kill(), parent.wait()
    psutil.wait_procs(workers, timeout=3)
    assert [worker for worker in workers if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE] == []


def make_decompression_bomb():
    return gzip.compress(b"x" * (16 << 20)) * 400


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_decompression_bomb, "unpacks to more than"),
        (lambda: b"url,tags\nhttp://a,b\n" + b"x" * (80 << 20), "line 3: a record is over"),
        (lambda: b"<DL><DT><A HREF=" + b'"<dt ' * (8 << 20), "a record is over"),
        (lambda: b'{"a":' * 3_000_000, "nested more than"),
    ],
)
def test_oversized_input_is_rejected_within_memory_and_cpu_limits(content, message):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    Path("huge").write_bytes(content())
    result = subprocess.run(
        [*ISID_COMMAND, "load", "huge", "--db", "l.duckdb"], capture_output=True, text=True, preexec_fn=set_limits
    )
    Path("huge").unlink()
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr


def test_reloading_file_with_other_options_replaces_its_source(library):
    Path("me").write_text("url,tags\nhttp://m,machine learning\n")
    before = read_posts()
    isid_tui.load("me", db=library)
    assert "replaces" in isid_tui.load("me", db=library, tag_separator=",")[0].warnings[0]
    assert read_posts() == before | {("me", "http://m", "machine learning")}
    assert isid_tui.open(library).tags().column("tag") == ["b", "c", "machine learning"]
    assert len(Library(library).sources()) == 2


def test_sigint_during_query_exits_with_status_130():
    script = """
import duckdb, os, signal, threading, isid_tui
from pathlib import Path
from isid_tui.library.database import attach_database
from isid_tui.cli.main import main
def long_query(*paths, **options):
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with attach_database(Path("l.duckdb"), None, read_only=False) as connection:
        while True:
            connection.execute("SELECT sum(hash(range)) FROM range(200000000)")
signal.signal(signal.SIGINT, signal.default_int_handler)
isid_tui.Library.load = long_query
main()
"""
    result = subprocess.run([sys.executable, "-c", script, "load", "any"], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr.strip()) == (130, "isid: stopped.")


def test_full_cache_error_names_xdg_cache_home(large):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    isid_tui.load(large, db="l.duckdb")
    result = subprocess.run(
        [*ISID_COMMAND, "stats", "--db", "l.duckdb"], capture_output=True, text=True, preexec_fn=set_limits
    )
    assert "XDG_CACHE_HOME" in result.stderr
    assert isid_tui.open("l.duckdb").stats()["posts"] > 250_000
