"""The time of a pull, against the server's own time to list the links plus a load of the same links from a file.

The server is the tests' fake linkding, unless ISID_TEST_LINKDING_URL and ISID_TEST_LINKDING_TOKEN name a real one.
"""

import contextlib
import json
import os
import random
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

import isid_tui
from benchmarks.measures import ISID, Bench, ResultRows, format_comparison, format_seconds, run_command

_LINK_COUNT = 20_000
_TAG_COUNT = 1_000
_PAGE_SIZE = 1_000
_MAX_LISTING_RATIO = 1.5


@contextlib.contextmanager
def _open_server(seed: int) -> Iterator[tuple[str, str]]:
    """Yields the server's URL and token."""
    if url := os.environ.get("ISID_TEST_LINKDING_URL"):
        yield url, os.environ["ISID_TEST_LINKDING_TOKEN"]
        return
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "sync"))
    from fakes import FakeLinkding

    generator = random.Random(seed)
    with FakeLinkding() as server:
        for index in range(_LINK_COUNT):
            tags = {f"tag{int(_TAG_COUNT ** generator.random())}" for _ in range(generator.randrange(7))}
            server.add_link(f"https://site{index % 500}.example/{index}", tags, archived=index % 10 == 0)
        yield server.url, server.token


def _list_pages(url: str, token: str) -> tuple[float, list[object]]:
    """Returns the seconds spent in requests, which exclude parsing, and the links."""
    seconds = 0.0
    links: list[object] = []
    with httpx.Client(base_url=url, headers={"Authorization": f"Token {token}"}, timeout=120) as client:
        for path in ("api/bookmarks/", "api/bookmarks/archived/"):
            offset = 0
            while True:
                start = time.perf_counter()
                response = client.get(path, params={"limit": _PAGE_SIZE, "offset": offset}).raise_for_status()
                seconds += time.perf_counter() - start
                page = response.json()
                links += page["results"]
                offset += _PAGE_SIZE
                if offset >= page["count"]:
                    break
    return seconds, links


def _time_once(bench: Bench, url: str, token: str) -> tuple[int, list[float]]:
    """Returns the number of links, and the seconds of the listing, the load, a first pull and an unchanged one."""
    listing_seconds, links = _list_pages(url, token)
    export = bench.directory / "linkding.json"
    export.write_text(json.dumps(links))
    db = bench.directory / "pull.duckdb"
    db.unlink(missing_ok=True)
    load_seconds = run_command([*ISID, "load", export, "--db", db]).seconds
    db.unlink()
    pull_seconds = [run_command([*ISID, "pull", "--db", db]).seconds for _ in range(2)]
    assert isid_tui.Library(db).sources().column("rows") == [len(links)]
    return len(links), [listing_seconds, load_seconds, *pull_seconds]


def measure_pull(bench: Bench) -> ResultRows:
    with _open_server(bench.seed) as (url, token):
        isid_tui.add_remote("benchmark", url, "linkding", token)
        link_counts, timings = zip(*(_time_once(bench, url, token) for _ in range(bench.repeats)), strict=True)
    listing_seconds, load_seconds, first_seconds, unchanged_seconds = map(statistics.median, zip(*timings, strict=True))
    limit_seconds = _MAX_LISTING_RATIO * listing_seconds + load_seconds
    limit_label = f"= {_MAX_LISTING_RATIO} x {format_seconds(listing_seconds)} + {format_seconds(load_seconds)} load"
    yield format_comparison(f"pull {link_counts[0]:,} links", first_seconds, limit_seconds, limit_label)
    yield format_comparison("  again, with nothing changed", unchanged_seconds, listing_seconds, "listing")
