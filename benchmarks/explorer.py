"""The explorer in a real pseudo-terminal: its launch, the time and the bytes of each key, and keys during a load."""

import shutil
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks import exports
from benchmarks.measures import ISID, Bench, ResultRows, format_comparison, format_seconds, run_command
from benchmarks.terminal import KeyTiming, Terminal

_SIZES = ((80, 24), (200, 50))
_PAGE_DOWN = "\x1b[6~"
_BACKSPACE = "\x7f"
_CTRL_C = "\x03"


@dataclass(frozen=True)
class KeyScenario:
    """The keys to time, with those to press before and afterwards."""

    name: str
    before: str
    keys: Sequence[str]
    after: str = ""


KEY_SCENARIOS = [
    KeyScenario("move", "1g", "j" * 12 + "k" * 12),
    KeyScenario("page", "1g", [_PAGE_DOWN] * 20, "g"),
    KeyScenario("next pane", "1g", "\t" * 12, "<"),
    KeyScenario("open the largest topic, and go back", "1g", "\r<" * 10),
    KeyScenario("sort", "1", "s" * 20),
    KeyScenario("filter", "1/", f"co{_BACKSPACE}un b{_BACKSPACE * 5}" * 2, "\r"),
    KeyScenario("expand and collapse the tree", "1vg", "lhlhlhlj" * 3, "v"),
    KeyScenario("change month", "2", "[" * 10 + "]" * 10),
    KeyScenario("change ε", "2", "+" * 5 + "-" * 10 + "+" * 5),
    KeyScenario("move in Tags", "3g", "j" * 20),
    KeyScenario("open a prompt, and cancel it", "3g", f"m{_CTRL_C}" * 10),
    KeyScenario("move in Overview", "0g", "j" * 10 + "k" * 10),
    KeyScenario("move in Timeline", "5g", "j" * 10 + "k" * 10),
    KeyScenario("zoom the Timeline", "5", "+++---" * 3),
    KeyScenario("move in Links", "6g", "j" * 10 + "k" * 10),
    KeyScenario("search in Links", "6/", f"co{_BACKSPACE}un b{_BACKSPACE * 5}" * 2, "\r"),
    KeyScenario("raise support", "1", "+" * 5 + "-" * 4 + "+" * 4 + "-" * 5),
]


def _time_until_marker(command: list[str], marker: str) -> float:
    with Terminal(command) as terminal:
        return terminal.wait_for_output(marker) - terminal.start_time


def _time_until_overview(command: list[str]) -> float:
    """The seconds until the Overview shows the roots, the stories and the cleanup tasks."""
    with Terminal(command) as terminal:
        pending = [("Narrower",), ("When", "no stories"), ("duplicate tags", "untagged links", "needs cleaning up")]
        while pending:
            timestamp = terminal.wait_for_output(*pending[0])
            pending = [
                markers
                for markers in pending[1:]
                if not any(each.encode() in terminal.unparsed_output for each in markers)
            ]
        return timestamp - terminal.start_time


def _warm_up(bench: Bench) -> None:
    """Builds the caches of every screen, and quits on the flat list of Topics so that the explorer next opens there."""
    bench.get_top_tag()
    for words in ("stories", "links co", "tree"):
        run_command([*ISID, *words.split(), *bench.options])
    with Terminal([*ISID, *bench.options]) as terminal:
        terminal.wait_for_text("Overview")
        terminal.press("1")
        if "Topic tree" in terminal.wait_for_text("Topic "):
            terminal.press("v")
        terminal.wait_for_text("Users▼")
        terminal.press("q")


def measure_launch(bench: Bench) -> ResultRows:
    _warm_up(bench)
    repeats = range(bench.repeats)
    new_exports = [exports.write_export("html", bench.directory / f"links-{n}.html", 5_000, n) for n in repeats]
    times = {
        "launch to rows": [_time_until_marker([*ISID, *bench.options], "Users▼") for _ in repeats],
        "a new 5,000-link export to a filled Overview": [
            _time_until_overview([*ISID, str(path)]) for path in new_exports
        ],
    }
    harlequin = shutil.which("harlequin")
    if not harlequin:
        for label, isid_times in times.items():
            yield label, format_seconds(statistics.median(isid_times)), "harlequin is not on PATH", ""
        return
    _time_until_marker([harlequin], "Data Catalog")  # Its first start compiles it.
    peer_time = statistics.median(_time_until_marker([harlequin], "Data Catalog") for _ in repeats)
    for label, isid_times in times.items():
        yield format_comparison(label, statistics.median(isid_times), peer_time, "Harlequin's first frame")


def format_percentiles(times: list[float]) -> str:
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"p95 {format_seconds(p95)}, median {format_seconds(statistics.median(times))}"


def _format_key_row(label: str, timings: list[KeyTiming]) -> tuple[str, ...]:
    sent = [timing.byte_count for timing in timings]
    return (
        label,
        f"first frame: {format_percentiles([timing.first for timing in timings])}",
        f"last: {format_percentiles([timing.last for timing in timings])}",
        f"{statistics.mean(sent):,.0f} bytes, at most {max(sent):,}",
    )


def measure_scenarios(terminal: Terminal, scenarios: Sequence[KeyScenario], repeats: int) -> ResultRows:
    for scenario in scenarios:
        terminal.press(scenario.before, idle_seconds=0.6)
        timings = [terminal.press(key) for key in scenario.keys[: 8 * repeats]]
        terminal.press(scenario.after)
        if not any(timing.byte_count for timing in timings):
            raise RuntimeError(f"no key of the scenario {scenario.name!r} changed the screen:\n{terminal.text}")
        yield _format_key_row(f"key at {terminal.screen.columns}x{terminal.screen.lines}: {scenario.name}", timings)


def _hold_key(terminal: Terminal, key: str, times: int) -> None:
    for _ in range(times):
        terminal.child.send(key)
        deadline = time.perf_counter() + 1 / 40
        while time.perf_counter() < deadline:
            terminal.read(0.002)


def measure_keys(bench: Bench) -> ResultRows:
    _warm_up(bench)
    for width, height in _SIZES[: bench.repeats]:
        with Terminal([*ISID, *bench.options], (width, height)) as terminal:
            terminal.wait_for_text("Users▼")
            yield from measure_scenarios(terminal, KEY_SCENARIOS, bench.repeats)
            terminal.press("g?")
            yield "  painting the whole screen", "", "", f"{terminal.press('?').byte_count:,} bytes"
            _hold_key(terminal, "j", 20 * bench.repeats)
            yield "  after holding j at 40 a second", format_seconds(terminal.press("j").last), "", ""
            yield "  sent in two idle seconds", f"{terminal.press('', idle_seconds=2).byte_count} bytes", "", ""


def measure_keys_during_load(bench: Bench) -> ResultRows:
    bench.delete_database_and_cache(bench.db)
    times = []
    with Terminal([*ISID, str(bench.dump), *bench.options]) as terminal:
        terminal.wait_for_text("quit")
        while "Users▼" not in terminal.text and "Narrower" not in terminal.text:
            start = time.perf_counter()
            terminal.child.send("?")
            times.append(terminal.wait_for_output("Words") - start)
            terminal.child.send("?")
            closed = time.perf_counter()
            while time.perf_counter() < closed + 0.4:
                terminal.read(0.02)
    yield (
        f"opening the help {len(times)} times during a load",
        f"slowest {format_seconds(max(times, default=0))}",
        "",
        "",
    )
