"""Each measurement yields rows of: a label, isid's result, the baseline's result, and their ratio."""

import contextlib
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks import exports

ResultRows = Iterator[tuple[str, ...]]
ISID = [sys.executable, "-m", "isid_tui"]
PIPELINE_SCRIPT = """
import json, sys, time, isid_tui
dump, db, stemming, support = sys.argv[1:]
timestamps = [time.perf_counter()]
isid_tui.load(dump, db=db)
collection = isid_tui.open(db, stemming=stemming, support=int(support))
collection.stats()
timestamps.append(time.perf_counter())
topics = collection.topics()
timestamps.append(time.perf_counter())
months = set(collection.trends(limit=10).column("period"))
timestamps.append(time.perf_counter())
step_names = ["load", "mine", "trends"]
steps = {name: round(end - start, 2) for name, start, end in zip(step_names, timestamps, timestamps[1:])}
sums = {name: sum(topics.column(name)) for name in ("users", "urls")}
print(json.dumps({"steps": steps, "topics": len(topics), **sums, "months": len(months)}))
"""
BARE_LOAD_SCRIPT = """
import sys, duckdb
with duckdb.connect(sys.argv[2]) as connection:
    read = connection.read_parquet if sys.argv[1].endswith(".parquet") else connection.read_csv
    read(sys.argv[1]).create("posts")
"""
COMMANDS = """stats; topics; topics TAG; urls TAG; users TAG; trends; posts; tags; themes; sites TAG; related TAG
search TAG; duplicates; similar user1; topics --user user1; trends --of topics; trends --of urls --month 2007-11
digest; stories; links; links TAG; links is:untagged; suggest; trends --of words; topics --subjects words
tree; growth; housekeeping; communities; experts TAG; spam; recommend user1; decisions"""


@dataclass
class CommandResult:
    seconds: float
    peak_memory_bytes: int
    output: str


def run_command(command: list[object], measure_memory: bool = False) -> CommandResult:
    """Runs `command`. Peak memory is the resident size of the process tree, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as child:
        while measure_memory and child.poll() is None:
            with contextlib.suppress(psutil.Error):
                processes = [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
                sizes = [(info.rss, getattr(info, "shared", 0)) for info in map(psutil.Process.memory_info, processes)]
                peak = max(peak, sum(rss - shared for rss, shared in sizes) + max(shared for _, shared in sizes))
            time.sleep(0.05)
        output, _ = child.communicate()
    if child.returncode:
        raise RuntimeError(f"{command} exited with status {child.returncode}")
    return CommandResult(time.perf_counter() - start, peak, output)


def format_seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.0f} ms"


def format_gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"


def format_comparison(label: str, isid_seconds: float, peer_seconds: float, peer: str) -> tuple[str, ...]:
    return (
        label,
        format_seconds(isid_seconds),
        f"{format_seconds(peer_seconds)} {peer}",
        f"{isid_seconds / peer_seconds:.2f} of it"
        if 2 * isid_seconds > peer_seconds
        else f"1/{peer_seconds / isid_seconds:.1f} of it",
    )


@dataclass
class Bench:
    directory: Path
    posts: int
    dump: Path
    support: int
    repeats: int
    seed: int
    load_seconds: float = field(init=False)

    def __post_init__(self) -> None:
        self.db = self.directory / "main.duckdb"
        self.options = ["--db", str(self.db), "--support", str(self.support)]

    def delete_database_and_cache(self, db: Path) -> None:
        db.unlink(missing_ok=True)
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)

    def run_pipeline(self, stemming: str = "plurals") -> CommandResult:
        self.delete_database_and_cache(self.db)
        return run_command([sys.executable, "-c", PIPELINE_SCRIPT, self.dump, self.db, stemming, self.support], True)

    def measure_median_seconds(self, command: list[object]) -> float:
        return statistics.median(run_command(command).seconds for _ in range(self.repeats))

    def measure_pipeline(self) -> ResultRows:
        isid_result = sorted((self.run_pipeline() for _ in range(self.repeats)), key=lambda run: run.seconds)[
            self.repeats // 2
        ]
        actual = json.loads(isid_result.output)
        self.load_seconds = actual["steps"]["load"]
        self.pipeline_result = isid_result
        steps = ", ".join(f"{name} {value}" for name, value in actual["steps"].items())
        yield (
            f"dump to {actual['topics']:,} topics, clusters and trends",
            f"{format_seconds(isid_result.seconds)} ({steps})",
            "",
            "",
        )
        yield (
            "  per post; peak memory",
            f"{isid_result.seconds / self.posts * 1e6:.2f} µs; {format_gigabytes(isid_result.peak_memory_bytes)}",
            "",
            "",
        )

    def measure_bare_load(self) -> ResultRows:
        """Compares the pipeline with DuckDB reading the same file into one table of a new database."""
        db, times = self.directory / "bare.duckdb", []
        for _ in range(self.repeats):
            times.append(run_command([sys.executable, "-c", BARE_LOAD_SCRIPT, self.dump, db]).seconds)
            db.unlink()
        yield format_comparison(
            "full pipeline", self.pipeline_result.seconds, statistics.median(times), "DuckDB's bare load"
        )

    def measure_peer(self) -> ResultRows:
        peer_result, porter_result = (
            run_command([sys.executable, "-m", "benchmarks.peer", self.dump, self.support], True),
            self.run_pipeline("porter"),
        )
        isid_result, actual, expected = (
            self.pipeline_result,
            json.loads(porter_result.output),
            json.loads(peer_result.output),
        )
        if any(actual[name] != expected[name] for name in ("topics", "users", "urls", "months")):
            raise RuntimeError(f"isid and the script disagree: {actual} {expected}")
        steps = ", ".join(f"{name} {value}" for name, value in expected["steps"].items())
        yield format_comparison("full pipeline", isid_result.seconds, peer_result.seconds, f"script ({steps})")
        yield format_comparison(
            "  with --stemming porter, same results", porter_result.seconds, peer_result.seconds, "script"
        )
        yield (
            "  peak memory",
            format_gigabytes(isid_result.peak_memory_bytes),
            f"{format_gigabytes(peer_result.peak_memory_bytes)} script",
            f"{isid_result.peak_memory_bytes / peer_result.peak_memory_bytes:.2f} of it",
        )
        yield format_comparison(
            "mining, with every cluster's counts",
            actual["steps"]["mine"],
            expected["steps"]["mine"],
            "one pyfim call",
        )

    def get_top_tag(self) -> str:
        return json.loads(run_command([*ISID, "topics", *self.options, "--limit", 1, "--output", "json"]).output)[0][
            "tags"
        ][0]

    def measure_commands(self) -> ResultRows:
        tag, import_seconds = self.get_top_tag(), self.measure_median_seconds([sys.executable, "-c", "import numpy"])
        for arguments in COMMANDS.replace("\n", ";").split(";"):
            command = [*ISID, *arguments.replace("TAG", tag).split(), *self.options]
            first_run_seconds = run_command(command).seconds
            yield format_comparison(
                f"isid {arguments.strip()} (first time {format_seconds(first_run_seconds)})",
                self.measure_median_seconds(command),
                2 * import_seconds + 0.05,
                "target",
            )

    def measure_insights(self) -> ResultRows:
        self.get_top_tag()
        names = (
            "posts_over_time url_saves user_saves tag_uses convergence user_coverage cluster_sizes topic_tags "
            "topic_users topic_urls"
        )
        yield format_comparison(
            "the figures from tags alone",
            run_command([*ISID, "evaluate", *names.split(), *self.options]).seconds,
            self.load_seconds,
            "full load",
        )
        yield "all other figures", format_seconds(run_command([*ISID, "evaluate", *self.options]).seconds), "", ""

    def measure_formats(self) -> ResultRows:
        for format_name in exports.WRITERS:
            runs = []
            for link_count in (size := min(20_000, self.posts // 10), 10 * size):
                path, db = (
                    exports.write_export(format_name, self.directory / "export", link_count),
                    self.directory / "export.duckdb",
                )
                db.unlink(missing_ok=True)
                runs.append(run_command([*ISID, "load", path, "--db", db, "--output", "csv"], True))
                if int(next(csv.DictReader(runs[-1].output.splitlines()))["loaded"]) != link_count:
                    raise RuntimeError(f"loading {format_name} did not give the expected {link_count} links")
            figures = [f"{format_seconds(run.seconds)}, {run.peak_memory_bytes / 1e6:.0f} MB" for run in runs]
            yield (
                f"load {10 * size:,} links of {format_name}",
                figures[1],
                f"{figures[0]} for a tenth",
                f"{runs[1].seconds / runs[0].seconds:.1f} times",
            )
