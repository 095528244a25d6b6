"""The time and memory of embedding all links, and the latency of a search by meaning."""

import json
import sys

from benchmarks.explorer import format_percentiles
from benchmarks.measures import Bench, ResultRows, format_gigabytes, format_seconds, run_command
from isid_tui.runtime import model_files

_SCRIPT = """
import json, sys, time, isid_tui
collection = isid_tui.open(sys.argv[1])

def time_search(text):
    start = time.perf_counter()
    list(collection.links(text, forgiving=True, semantic=True)[:20])
    return time.perf_counter() - start

titles = collection.links()[:300].column("title")
phrases = ["how to bake bread at home", "a guide to cheap train travel", *titles[:2]]
collection.links(titles[0])
build_seconds = time_search(phrases[0])
key_seconds = [time_search(phrase[:length]) for phrase in phrases for length in range(1, len(phrase) + 1)]
print(json.dumps([build_seconds, key_seconds, time_search(" ".join(" ".join(titles).split()[:1000]))]))
"""
_INDEX_SCRIPT = "import sys, isid_tui; isid_tui.open(sys.argv[1]).links('word')"


def measure_semantic_search(bench: Bench) -> ResultRows:
    """Each time includes the exact and the fuzzy search. The first also includes loading the model."""
    if model_files.find_model_directory() is None:
        yield "search by meaning", "skipped: no embedding model", "", ""
        return
    run_command([sys.executable, "-c", _INDEX_SCRIPT, bench.db])
    result = run_command([sys.executable, "-c", _SCRIPT, bench.db], measure_memory=True)
    build_seconds, key_seconds, long_query_seconds = json.loads(result.output)
    yield f"embedding {bench.posts:,} links", format_seconds(build_seconds), "", ""
    yield f"  each of {len(key_seconds)} keys of a search by meaning", format_percentiles(key_seconds), "", ""
    yield "  a query of 1,000 words", format_seconds(long_query_seconds), "", ""
    yield "  peak memory", format_gigabytes(result.peak_memory_bytes), "", ""
