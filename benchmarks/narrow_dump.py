"""A dump with only user, URL, tags and time. Its bare load is much shorter, while isid's work is nearly the same."""

import statistics
import sys

import duckdb

from benchmarks.measures import BARE_LOAD_SCRIPT, ISID, Bench, ResultRows, format_comparison, run_command


def measure_narrow_dump(bench: Bench) -> ResultRows:
    dump = bench.directory / "narrow.csv"
    db = bench.directory / "narrow.duckdb"
    read_dump = duckdb.read_parquet if bench.dump.suffix == ".parquet" else duckdb.read_csv
    read_dump(str(bench.dump)).select('"user", url, tags, time').write_csv(str(dump))
    options = ["--db", db, "--support", bench.support]
    commands = [["load", dump, "--db", db], ["topics", *options], ["trends", *options]]
    bare_times = []
    isid_times = []
    for _ in range(bench.repeats):
        bare_times.append(run_command([sys.executable, "-c", BARE_LOAD_SCRIPT, dump, db]).seconds)
        db.unlink()
        isid_times.append(sum(run_command([*ISID, *command]).seconds for command in commands))
        db.unlink()
    yield format_comparison(
        "four columns: isid load, topics and trends",
        statistics.median(isid_times),
        statistics.median(bare_times),
        "DuckDB's bare load",
    )
