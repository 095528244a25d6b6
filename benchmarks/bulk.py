"""The CPU time of commands that process every link of one large collection, as multiples of its load."""

import json
import resource
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from benchmarks import exports
from benchmarks.generate import generate_chunks
from benchmarks.measures import ISID, Bench, ResultRows, format_comparison, run_command

_MAX_LINK_COUNT = 500_000
_UNTAGGED_INTERVAL = 10


def _measure_cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_command([*ISID, *arguments])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _write_pinboard_json(path: Path, links: list[dict]) -> None:
    posts = [
        {
            "href": link["url"],
            "description": link["title"],
            "extended": "",
            "time": f"{exports.format_iso_time(link)}Z",
            "shared": "yes",
            "toread": "no",
            "tags": " ".join(link["tags"]),
        }
        for link in links
    ]
    path.write_text(json.dumps(posts))


def measure_export(bench: Bench) -> ResultRows:
    """A merge changes about an eighth of the links. Each source is patched, and the CSV is also converted."""
    links = exports.generate_links(min(bench.posts, _MAX_LINK_COUNT), bench.seed)
    writers = {"csv": exports.write_csv, "json": _write_pinboard_json, "html": partial(exports.write_html, icon="")}
    for extension, write_source in writers.items():
        source = bench.directory / f"source.{extension}"
        options = ["--db", bench.directory / f"source-{extension}.duckdb"]
        write_source(source, links)
        load_seconds = _measure_cpu_seconds("load", source, *options)
        run_command([*ISID, "merge", "dara", "cara", *options])
        for target in ["csv", "json"] if extension == "csv" else [extension]:
            seconds = _measure_cpu_seconds("export", bench.directory / f"exported.{target}", "--force", *options)
            label = f"export of {len(links):,} links, {extension} to {target}, CPU"
            yield format_comparison(label, seconds, load_seconds, "load")
        # The next load would carry the decision over, since it has the same links.
        run_command([*ISID, "undo", *options])


def measure_suggest_command(bench: Bench) -> ResultRows:
    """A tenth of the links are untagged. The time includes building the index and the keywords."""
    table = pa.concat_tables(generate_chunks(min(bench.posts, _MAX_LINK_COUNT), bench.seed))
    row_numbers = pa.array(range(len(table)))
    is_untagged = [row % _UNTAGGED_INTERVAL == 0 for row in range(len(table))]
    columns = {
        "url": pc.binary_join_element_wise(table["url"].cast(pa.string()), row_numbers.cast(pa.string()), "/"),
        "title": table["title"],
        "notes": table["notes"],
        "tags": pc.if_else(is_untagged, "", table["tags"]),
    }
    source = bench.directory / "partly-tagged.parquet"
    options = ["--db", source.with_suffix(".duckdb")]
    pyarrow.parquet.write_table(pa.table(columns), source)
    load_seconds = _measure_cpu_seconds("load", source, *options)
    seconds = _measure_cpu_seconds("suggest", *options)
    yield format_comparison(f"isid suggest among {len(table):,} links, CPU", seconds, load_seconds, "load")
