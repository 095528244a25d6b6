"""The time from each key of a search to its first page of rows, against that of ranking every match."""

import json
import statistics
import sys

from benchmarks.explorer import format_percentiles
from benchmarks.measures import Bench, ResultRows, run_command

_SCRIPT = """
import json, sys, time, isid_tui
links = isid_tui.open(sys.argv[1]).links(forgiving=True)

def time_search(text):
    start = time.perf_counter()
    result = links.filter(text)
    list(result[:44])
    page_seconds = time.perf_counter() - start
    list(result[-1:])
    return page_seconds, time.perf_counter() - start

warm_up, *phrases = [" ".join(title.split()[:2]) for title in links[: int(sys.argv[2]) + 1].column("title")]
time_search(warm_up)
print(json.dumps([time_search(phrase[:length]) for phrase in phrases for length in range(1, len(phrase) + 1)]))
"""


def measure_first_page(bench: Bench) -> ResultRows:
    """Types the first two words of some titles. A page is the 44 rows that the explorer formats at 80x24."""
    output = run_command([sys.executable, "-c", _SCRIPT, bench.db, 8 * bench.repeats]).output
    page_seconds, full_seconds = map(list, zip(*json.loads(output), strict=True))
    yield (
        f"each of {len(page_seconds)} keys of a search, to the first page",
        format_percentiles(page_seconds),
        f"{format_percentiles(full_seconds)} to the last row",
        f"{statistics.mean(page_seconds) / statistics.mean(full_seconds):.2f} of it",
    )
