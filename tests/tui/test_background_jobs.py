"""Work runs off the interface's thread, shows its progress, and can be cancelled."""

import inspect
import sys
import threading
import traceback
from pathlib import Path

import reference
from driver import Driver, build_key_event
from synthetic import LIBRARIES, generate_exponential_rows

import isid_tui
from isid_tui.api.insights import Insights
from isid_tui.engine.mining import miner
from isid_tui.model import limits
from isid_tui.runtime.progress import report_progress
from isid_tui.tui.state import session


def block_mining(monkeypatch):
    """From now on, mining stays at 50% until the event that this returns is set."""
    real, released = miner.build_topics, threading.Event()

    def slow(*arguments):
        while not released.wait(0.01):
            report_progress("Mining topics", 0.5)
        return real(*arguments)

    monkeypatch.setattr(miner, "build_topics", slow)
    return released


def test_mining_shows_progress_leaves_other_screens_usable_and_can_be_cancelled(monkeypatch):
    driver = Driver(reference.write_jsonl(reference.generate_random_rows(3, 200)), support=3)
    released = block_mining(monkeypatch)
    try:
        for key, expected in (("-", "50%"), ("2", "Score▼"), ("1", "esc cancel"), ("escape", "Cancelled")):
            driver.send(key)
            assert expected in driver.wait_for_text(expected)
    finally:
        released.set()
    assert "Users▼" in driver.press("r")
    assert list(driver.table) == list(isid_tui.open("posts.jsonl", support=2).topics())


def test_an_escape_typed_before_any_progress_showed_cancels_nothing(monkeypatch):
    driver = Driver(reference.write_jsonl(reference.generate_random_rows(4, 200)), support=3, key_timeout=1)
    released = block_mining(monkeypatch)
    early = build_key_event("escape")
    try:
        driver.send("-")
        driver.wait_for_text("50%")
        driver.run(lambda: driver.app.post_message(early))
        driver.send(":")
        driver.wait_for_text("Any action")
    finally:
        released.set()
    assert "Users▼" in driver.press("escape")


def test_progress_that_was_drawn_between_two_ticks_is_cleared(demo):
    released = threading.Event()
    job = demo.session.start_job(released.wait)
    try:
        demo.wait_for_text("Working…")
    finally:
        released.set()
    job.wait()
    assert "Working…" not in demo.wait_until_idle()


def test_a_job_that_ends_under_the_filter_box_leaves_no_progress(demo):
    released = threading.Event()
    job = demo.session.start_job(released.wait)
    try:
        demo.wait_for_text("esc cancel")
        demo.send("/")
        demo.wait_for(lambda: demo.screen.filter_box.is_open)
    finally:
        released.set()
    job.wait()
    demo.wait_for(lambda: not demo.screen.shows_progress)
    assert "esc cancel" not in demo.press("escape")


def test_load_completion_keeps_an_open_dialog(monkeypatch):
    real, released = session._open_library, threading.Event()
    monkeypatch.setattr(session, "_open_library", lambda *arguments: released.wait() and real(*arguments))
    driver = Driver(reference.write_jsonl(reference.generate_random_rows(3, 200)), wait=False, key_timeout=0)
    try:
        driver.send(":")
        driver.wait_for_text("Any action")
    finally:
        released.set()
    driver.session.load_job.wait()
    driver.send("'qui'")
    assert "Quit" in driver.wait_for_text("qui ")
    assert "Users▼" in driver.press("escape")


def test_too_many_topics_error_suggests_a_feasible_support(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOPICS", 400)
    driver = Driver(reference.write_jsonl(generate_exponential_rows(10)), support=2)
    assert "too many topics" in driver.wait_until_idle()
    assert "Users▼" in driver.press("r")


TOUR = [
    "j s S / 'b' tab enter escape c + -",
    "enter l tab l tab l tab l",
    "1 tab enter enter",
    "1 tab tab h enter",
    "t 2 [ space v v v w enter",
    "2 w enter",
    "2 W 'b' enter b J '2021-01' enter",
    "3 m 'c' enter u K escape p H u x enter D E A L",
    "4 j j j j G enter 5",
    "4 k enter",
    "f 'b' enter i ? d '2021' enter : 'digest' enter enter",
]

ANALYSIS = (
    "engine",
    "evaluation",
    "api/insights.py",
    "api/cluster.py",
    "api/tables/builders.py",
    "api/tables/columns.py",
)
# Parsing a date or a filter, and noting which library and decisions the next query is about, look at no post.
BOOKKEEPING = (
    "engine/numeric/calendar.py",
    "engine/search/date_filters.py:trim_incomplete_dates",
    "engine/search/syntax.py",
    "engine/cache/directories.py",
    "engine/library_version.py",
    "engine/cache/memoize.py",
    "engine/view.py:_excludes_posts",
    "engine/text/vocabulary.py:affects_vocabulary",
    *(
        f"engine/view.py:{name}"
        for name in (
            "View.__init__",
            "View._get_derived_view",
            "View.with_scope",
            "View._get_scope_cache",
            "_hash_decisions",
            "filter_index_decisions",
        )
    ),
)


def is_import(frame):
    """Whether `frame` runs on behalf of a lazy import, which depends on what earlier tests have imported."""
    return any(caller.f_code.co_name == "_find_and_load" for caller, _ in traceback.walk_stack(frame))


def test_no_analysis_runs_on_the_ui_thread(monkeypatch):
    """Watches every call that the interface's thread makes."""
    package = Path(isid_tui.__file__).parent
    analysis = tuple(str(package / name) for name in ANALYSIS)
    ui_thread_calls, coherence_threads = set(), set()

    def watch(frame, event, _):
        code = frame.f_code
        # A generator that another thread left is closed by whichever collects the garbage.
        if code.co_filename.startswith(analysis) and not code.co_flags & inspect.CO_GENERATOR and not is_import(frame):
            name = f"{Path(code.co_filename).relative_to(package)}:{code.co_qualname}"
            ui_thread_calls.add(f"{name}, called by {frame.f_back.f_code.co_qualname}")

    def coherence(*arguments, real=Insights.coherence):
        coherence_threads.add(threading.current_thread())
        return real(*arguments)

    monkeypatch.setattr(Insights, "coherence", coherence)
    driver = Driver(reference.write_jsonl(LIBRARIES["full"]()))
    previous_trace = sys.gettrace()
    sys.settrace(watch)
    try:
        for keys in TOUR:
            driver.press(keys)
    finally:
        sys.settrace(previous_trace)
    assert coherence_threads
    assert threading.current_thread() not in coherence_threads
    analysed = sorted(name for name in ui_thread_calls if not name.startswith(BOOKKEEPING))
    assert not analysed, "\n".join(analysed)
