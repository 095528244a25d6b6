"""The full pipeline on the real collections, compared with the speed benchmark's reference script."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.measures import PIPELINE_SCRIPT, CommandResult, format_seconds, run_command
from benchmarks.quality.data import DataSet, Experiment, format_table

_SUPPORT = 3
# The script does not normalize real tags and URLs, so each is replaced by a number. Co-occurrence is unchanged.
_PEER_LAYOUT_SQL = """
WITH names AS (SELECT list(DISTINCT tag) AS known FROM (SELECT unnest(tags) AS tag FROM posts))
SELECT
    "user",
    'http://example.org/' || dense_rank() OVER (ORDER BY url) AS url,
    array_to_string(['t' || list_position(known, tag) FOR tag IN tags], ' ') AS tags,
    time::TIMESTAMP(0) AS time
FROM posts, names
WHERE len(tags) > 0 AND time IS NOT NULL
"""


def _write_peer_dump(data: DataSet, directory: Path) -> Path:
    dump = directory / f"plain-{data.name}.csv"
    duckdb.from_arrow(data.posts).query("posts", _PEER_LAYOUT_SQL).write_csv(str(dump))
    return dump


def _run_pipeline(dump: Path, stemming: str) -> CommandResult:
    library = dump.with_suffix(f".{stemming}.duckdb")
    return run_command([sys.executable, "-c", PIPELINE_SCRIPT, dump, library, stemming, _SUPPORT])


def _build_row(experiment: Experiment, data: DataSet) -> list[str]:
    dump = _write_peer_dump(data, experiment.temporary_directory)
    default_result = _run_pipeline(dump, "plurals")
    porter_result = _run_pipeline(dump, "porter")
    peer_result = run_command([sys.executable, "-m", "benchmarks.peer", dump, _SUPPORT])
    actual = json.loads(porter_result.output)
    expected = json.loads(peer_result.output)
    agree = all(actual[name] == expected[name] for name in ("topics", "users", "urls"))
    return [
        data.name,
        f"{actual['topics']:,}",
        "yes" if agree else "no",
        format_seconds(default_result.seconds),
        format_seconds(porter_result.seconds),
        format_seconds(peer_result.seconds),
    ]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield f"Time from input file to topics, clusters and trends, at support {_SUPPORT}, including startup.\n"
    headings = ["collection", "topics", "same topics, users and URLs", "isid", "with porter", "the script"]
    yield from format_table(headings, (_build_row(experiment, data) for data in experiment.data_sets))
