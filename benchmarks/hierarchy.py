"""Timings of the tag tree."""

from benchmarks.curation import time_script
from benchmarks.measures import Bench, ResultRows, format_comparison, format_gigabytes, format_seconds

_SETUP_SCRIPT = "tag = collection.tags()[0]['tag']; collection.topics(); collection.list_housekeeping_tags()"
_EXPAND_SCRIPT = "list(collection.tag_tree.list_children(tag)[:50]); list(collection.tag_tree.list_topics(tag)[:50])"


def measure_tag_tree(bench: Bench) -> ResultRows:
    """The times exclude mining and the detection of housekeeping tags."""
    elapsed, peak_bytes = time_script(bench, bench.db, "list(collection.tag_tree.list_roots())", _SETUP_SCRIPT)
    yield format_comparison(f"build the tag tree ({format_gigabytes(peak_bytes)})", elapsed, bench.load_seconds, "load")
    elapsed, _ = time_script(bench, bench.db, _EXPAND_SCRIPT, f"{_SETUP_SCRIPT}; collection.tag_tree.list_roots()")
    yield "expand the most frequent tag", format_seconds(elapsed), "", ""
