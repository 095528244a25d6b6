"""The build time and the query latency of spam detection, experts and communities."""

import json
import sys
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from benchmarks.explorer import KeyScenario, format_percentiles, measure_scenarios
from benchmarks.generate import generate_chunks
from benchmarks.measures import ISID, Bench, ResultRows, format_gigabytes, format_seconds, run_command
from benchmarks.terminal import Terminal

_INTEREST_COUNT = 12
_TAGS = "collection.tags()[:400:10].column('tag')"
_USERS = "collection.users()[:4000:100].column('user')"
_COMMUNITIES = "collection.find_communities().column('name')"
# Each query has an expression for its arguments, and one for its table. Experts use the spam report, so they follow it.
_QUERIES = frozendict(
    {
        "spam": ("range(10)", "collection.detect_spam()"),
        "experts": (_TAGS, "collection.rank_experts(argument)"),
        "earliest users": (_TAGS, "collection.cluster(argument).list_earliest_users()"),
        "specialities": (_USERS, "collection.list_specialities(argument)"),
        "communities": ("range(10)", "collection.find_communities()"),
        "a user's communities": (_USERS, "collection.find_communities(argument)"),
        "a community's members": (_COMMUNITIES, "collection.get_community(argument).members"),
        "a community's best links": (_COMMUNITIES, "collection.get_community(argument).cluster.urls()"),
    }
)
_KEY_SCENARIOS = (
    KeyScenario("move in Communities", "g", "j" * 10 + "k" * 10),
    KeyScenario("move in Experts", "lg", "j" * 10 + "k" * 10),
)
_SCRIPT = """
import json, sys, time, isid_tui
collection = isid_tui.open(sys.argv[1])
collection.list_housekeeping_tags()
durations = []
for argument in {arguments}:
    start = time.perf_counter()
    list({query}[:20])
    durations.append(time.perf_counter() - start)
print(json.dumps(durations))
"""


def _assign_interests(posts: pa.Table) -> pa.Table:
    """The generator's users have no interests, so this regroups the posts among them by each post's last tag."""
    last_tags = pc.replace_substring_regex(posts["tags"], ".* ", "").combine_chunks().dictionary_encode()
    interests = np.array([zlib.crc32(tag.encode()) % _INTEREST_COUNT for tag in last_tags.dictionary.to_pylist()])
    users = pc.utf8_slice_codeunits(posts["user"], len("user")).cast(pa.int64()).to_numpy()
    users = users - users % _INTEREST_COUNT + interests[last_tags.indices.to_numpy()]
    return posts.set_column(posts.column_names.index("user"), "user", pa.array(users).cast(pa.string()))


def _load_library(bench: Bench) -> Path:
    dump = bench.directory / "people.parquet"
    pyarrow.parquet.write_table(
        pa.concat_tables(map(_assign_interests, generate_chunks(bench.posts, bench.seed))), dump
    )
    library = bench.directory / "people.duckdb"
    run_command([*ISID, "load", dump, "--db", library])
    return library


def measure_people(bench: Bench) -> ResultRows:
    """The first query builds what is not cached. Tags and users start with the most frequent."""
    library = _load_library(bench)
    for name, (arguments, query) in _QUERIES.items():
        script = _SCRIPT.format(arguments=arguments, query=query)
        result = run_command([sys.executable, "-c", script, library], measure_memory=True)
        if durations := json.loads(result.output):
            first = f"{format_seconds(durations[0])}, {format_gigabytes(result.peak_memory_bytes)}"
            yield f"{name}: first query; later ones", f"{first}; {format_percentiles(durations[1:])}", "", ""
    with Terminal([*ISID, str(library)]) as terminal:
        terminal.wait_for_text("What it is about")
        # The Overview builds its stories in the background, which would compete with the keys.
        terminal.wait_for_text("When", timeout=300)
        terminal.press("7")
        terminal.wait_for_text("Why:")
        yield from measure_scenarios(terminal, _KEY_SCENARIOS, bench.repeats)
