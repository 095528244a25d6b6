"""The build time and the query latency of recommendations and similar users."""

import json
import sys

from benchmarks.explorer import format_percentiles
from benchmarks.measures import Bench, ResultRows, format_gigabytes, format_seconds, run_command

_QUERIES = frozendict(
    {
        "recommended links": "collection.recommend_links(user)",
        "links like five others": "collection.recommend_similar_links(*urls)",
        "similar users": "collection.similar_users(user)",
    }
)
_SCRIPT = """
import json, sys, time, isid_tui
collection = isid_tui.open(sys.argv[1])
collection.list_housekeeping_tags()
users = collection.users()
ranks = [*range(5), *range(5, len(users), len(users) // 35 + 1)]
durations = []
for user in [users[rank]["user"] for rank in ranks]:
    urls = collection.urls(user=user)[:5].column("url")
    start = time.perf_counter()
    list({query}[:20])
    durations.append(time.perf_counter() - start)
print(json.dumps(durations))
"""


def measure_recommendations(bench: Bench) -> ResultRows:
    """The users range from the five most active to the least. The first query builds the model, unless it is cached."""
    for name, query in _QUERIES.items():
        result = run_command([sys.executable, "-c", _SCRIPT.format(query=query), bench.db], measure_memory=True)
        first, *others = json.loads(result.output)
        yield f"{name}, first query", f"{format_seconds(first)}, {format_gigabytes(result.peak_memory_bytes)}", "", ""
        yield f"{name}, later queries", format_percentiles(others), "", ""
