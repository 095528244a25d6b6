"""The latency of curation: edits, incremental loads, search, stories and suggestions."""

import json
import statistics
import sys

import pyarrow as pa
import pyarrow.parquet

from benchmarks.explorer import format_percentiles
from benchmarks.generate import PAPER_POSTS, generate_chunks, generate_dump
from benchmarks.measures import (
    ISID,
    Bench,
    ResultRows,
    format_comparison,
    format_gigabytes,
    format_seconds,
    run_command,
)
from benchmarks.quality.peers import run_peer
from benchmarks.terminal import Terminal

_TIMING_SCRIPT = """
import sys, time, isid_tui
collection = isid_tui.open(sys.argv[1], support=int(sys.argv[2]))
{setup}
start = time.perf_counter()
{statement}
print(time.perf_counter() - start)
"""
_EDIT_SETUP_SCRIPT = """
collection.topics()
tags = collection.tags()[:60].column("tag")
url = collection.urls(tags[50])[0]["url"]
"""
_EDITS = {
    "merging two of the ten most frequent tags": "merge(tags[8], tags[7])",
    "giving a link the second most frequent tag": "tag(url, tags[1])",
    "giving a link a new tag": "tag(url, 'a new tag')",
}
_SEARCH_SCRIPT = """
import json, sqlite3, sys, time, duckdb, isid_tui
dump, db, fts, *phrases = sys.argv[1:]
queries = [phrase[:end] for phrase in phrases for end in range(1, len(phrase) + 1) if phrase[end - 1] != " "]
isid_tui.load(dump, db=db)
collection = isid_tui.open(db)
collection.stats()
rows = duckdb.sql(f"SELECT title, notes, tags, url FROM '{dump}'").fetchall()
database = sqlite3.connect(fts)

def measure_seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start

def search_isid(text):
    return list(collection.links().filter(text)[:20])

def build_fts_index():
    database.execute("CREATE VIRTUAL TABLE links USING fts5(title, notes, tags, url)")
    database.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)
    database.commit()

def search_fts(text):
    query = " ".join(f'"{word}"*' for word in text.split())
    return database.execute("SELECT * FROM links(?) ORDER BY rank LIMIT 20", [query]).fetchall()

build_seconds = [measure_seconds(search_isid, "zzz"), measure_seconds(build_fts_index)]
del rows
query_seconds = [[measure_seconds(search, text) for text in queries] for search in (search_isid, search_fts)]
print(json.dumps([build_seconds, *query_seconds]))
"""


def time_script(bench: Bench, db: object, statement: str, setup: str = "") -> tuple[float, int]:
    result = run_command(
        [sys.executable, "-c", _TIMING_SCRIPT.format(setup=setup, statement=statement), db, bench.support],
        measure_memory=True,
    )
    return float(result.output), result.peak_memory_bytes


def _scale_post_count(bench: Bench, posts: int) -> int:
    """Caps `posts` at `bench.posts` if the benchmark is smaller than the paper's corpus."""
    return posts if bench.posts >= PAPER_POSTS else min(posts, bench.posts)


def measure_edits(bench: Bench) -> ResultRows:
    for label, edit in _EDITS.items():
        elapsed, _ = time_script(bench, bench.db, f"collection.curate.{edit}; collection.topics()", _EDIT_SETUP_SCRIPT)
        run_command([*ISID, "undo", *bench.options])
        yield format_comparison(f"{label}, to topics", elapsed, bench.pipeline_result.seconds, "full pipeline")


def measure_incremental_load(bench: Bench) -> ResultRows:
    extra_dump = generate_dump(
        bench.directory / "extra.csv", max(100, bench.posts // 100), seed=2, community_size=bench.posts
    )
    statement = f"collection.library.load({str(extra_dump)!r}); collection.refresh(); collection.topics()"
    elapsed, _ = time_script(bench, bench.db, statement, "collection.topics()")
    yield format_comparison("adding 1% more posts, to topics", elapsed, bench.pipeline_result.seconds, "full pipeline")


def measure_repaint(bench: Bench) -> ResultRows:
    """Measures from the key that confirms an edit to the last byte of the repaint."""
    posts = _scale_post_count(bench, 20_000)
    dump = generate_dump(bench.directory / "repaint.csv", posts, seed=bench.seed)
    repeats = range(4 * bench.repeats)
    with Terminal([*ISID, str(dump)]) as terminal:
        terminal.go_to_topics()
        for label, keys in {"a merge in Topics": "1jm", "a tag added in Links": "6j#"}.items():
            times = []
            for number in repeats:
                terminal.press(keys + ("b" if "m" in keys else f"tag{number % 2}"), idle_seconds=0.4)
                times.append(terminal.press("\r", idle_seconds=0.4).last)
                terminal.press("1gcc" if "m" in keys else "")
            yield f"{label}, among {posts:,} posts, to the repaint", format_percentiles(times), "", ""


def measure_search(bench: Bench) -> ResultRows:
    """Measures search latency for every prefix of each phrase, reading the top 20 links."""
    posts = _scale_post_count(bench, 1_000_000)
    dump = generate_dump(bench.directory / "search.parquet", posts, seed=bench.seed, note_fraction=1.0)
    notes = pyarrow.parquet.read_table(dump, columns=["notes"])["notes"][: 4 * bench.repeats].to_pylist()
    phrases = [" ".join(note.split()[:3]) for note in notes]
    database_paths = [bench.directory / name for name in ("search.duckdb", "search.sqlite")]
    build_times, isid_times, peer_times = json.loads(
        run_command([sys.executable, "-c", _SEARCH_SCRIPT, dump, *database_paths, *phrases]).output
    )
    yield format_comparison(f"indexing {posts:,} links with notes for search", *build_times, "SQLite's FTS5")
    ratio = f"{statistics.mean(isid_times) / statistics.mean(peer_times):.2f} of it"
    yield (
        f"  each of {len(isid_times)} keys",
        format_percentiles(isid_times),
        f"{format_percentiles(peer_times)} FTS5",
        ratio,
    )


def measure_stories(bench: Bench) -> ResultRows:
    posts = _scale_post_count(bench, 100_000)
    small_db = bench.directory / "stories.duckdb"
    run_command(
        [*ISID, "load", generate_dump(bench.directory / "stories.csv", posts, seed=bench.seed), "--db", small_db]
    )
    for size, db in {posts: small_db, bench.posts: bench.db}.items():
        elapsed, peak_memory_bytes = time_script(bench, db, "list(collection.stories()[:20])", "collection.stats()")
        pipeline_memory = (
            f"{format_gigabytes(bench.pipeline_result.peak_memory_bytes)} full pipeline" if db == bench.db else ""
        )
        yield (
            f"stories of {size:,} posts",
            f"{format_seconds(elapsed)}, {format_gigabytes(peak_memory_bytes)}",
            pipeline_memory,
            "",
        )


def measure_growth(bench: Bench) -> ResultRows:
    """Each time includes importing SciPy, but not building the index or mining."""
    posts = _scale_post_count(bench, 100_000)
    small_db = bench.directory / "growth.duckdb"
    dump = generate_dump(bench.directory / "growth.csv", posts, seed=bench.seed)
    run_command([*ISID, "load", dump, "--db", small_db])
    setup = "collection.topics(), collection.using(subjects='words').cluster()"
    for size, db in {posts: small_db, bench.posts: bench.db}.items():
        for of in ("tags", "topics", "words"):
            elapsed, _ = time_script(bench, db, f"list(collection.estimate_growth('{of}')[:20])", setup)
            yield f"growth of {of}, {size:,} posts", format_seconds(elapsed), "", ""


def measure_daily_trends(bench: Bench) -> ResultRows:
    bench.get_top_tag()
    result = run_command(
        [
            *ISID,
            "trends",
            "--by",
            "day",
            "--of",
            "topics",
            "--export",
            bench.directory / "days.csv",
            "--limit",
            20,
            *bench.options,
        ],
        True,
    )
    isid_figures = f"{format_seconds(result.seconds)}, {format_gigabytes(result.peak_memory_bytes)}"
    ratio = f"{result.peak_memory_bytes / bench.pipeline_result.peak_memory_bytes:.2f} of it"
    yield (
        "isid trends --by day --of topics",
        isid_figures,
        f"{format_gigabytes(bench.pipeline_result.peak_memory_bytes)} full pipeline",
        ratio,
    )


def measure_suggestions(bench: Bench) -> ResultRows:
    posts = _scale_post_count(bench, 20_000)
    [chunk] = generate_chunks(posts, bench.seed)
    links = [
        {"url": f"{row['url']}/{number}", "title": row["title"], "notes": row["notes"], "tags": row["tags"].split()}
        for number, row in enumerate(chunk.to_pylist())
    ]
    untagged = [link | {"tags": []} for link in links[: posts // 10]]
    tagged = links[len(untagged) :]
    dump = bench.directory / "untagged.parquet"
    db = dump.with_suffix(".duckdb")
    pyarrow.parquet.write_table(pa.Table.from_pylist(tagged + untagged), dump)
    run_command([*ISID, "load", dump, "--db", db])
    elapsed, peak_memory_bytes = time_script(bench, db, "list(collection.insights.suggestions())")
    label = f"suggestions for {len(untagged):,} of {posts:,} links"
    if not (peer := run_peer("ridge", {"tagged": tagged, "untagged": untagged})):
        yield (
            label,
            f"{format_seconds(elapsed)}, {format_gigabytes(peak_memory_bytes)}",
            "scikit-learn is not installed",
            "",
        )
        return
    yield format_comparison(label, elapsed, peer["seconds"], "scikit-learn")
    yield (
        "  peak memory",
        format_gigabytes(peak_memory_bytes),
        f"{format_gigabytes(peer['peak'])} scikit-learn",
        f"{peak_memory_bytes / peer['peak']:.2f} of it",
    )
