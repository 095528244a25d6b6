"""No action or random input, on any library, raises an error or corrupts the screen."""

import os
import random

import pytest
import reference
from driver import Driver
from synthetic import LIBRARIES
from textual import events

import isid_tui
from isid_tui.tui.input.actions import ACTIONS
from isid_tui.tui.palette import iter_available_actions
from isid_tui.tui.screens.base import ExplorerScreen

# One action ends the run, one stops the process, and one would reach the network.
EXCLUDED_ACTION_IDS = {"quit", "suspend_process", "fetch"}
# These are on the Push screen, which needs a remote. test_sync_screens.py runs them.
EXCLUDED_ACTION_IDS |= {"apply_push", "rollback"}
REMOVABLE_LIST_HEADINGS = ("Decisions", "Sources")
ROUTES = [
    *("1", "1 tab", "1 enter", "1 tab enter", "1 tab tab enter", "2", "2 enter", "3", "4", "4 G enter"),
    *("1 D", "3 p E", "1 A", "1 t", "1 f b enter", "0", "5", "6", "6 U"),
    *("2 T", "3 % end space x enter", "3 V b enter x enter", "7", "7 l", "7 h", "6 ~", "3 Z"),
]


@pytest.fixture(autouse=True)
def no_requests(monkeypatch):
    """The configuration has no remote, so only the setup prompts could create a client. That fails the test."""

    def reject_client(remote):
        raise AssertionError(f"A client was created for {remote.name}.")

    assert not isid_tui.list_remotes()
    monkeypatch.setattr("isid_tui.api.sync.remotes.create_client", reject_client)
    monkeypatch.setattr("isid_tui.tui.embedding_model.download_model", lambda: None)


def get_implementation(entry):
    """Returns the code object of the action's function, which is the same for all instances."""
    owner, action_id = entry.owner, entry.action.id
    if not isinstance(owner, ExplorerScreen) or action_id not in owner.commands:
        return getattr(type(owner), f"action_{action_id}").__code__
    run = owner.commands[action_id].run
    return getattr(run, "func", run).__code__


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_action_runs(library):
    """Each way of doing an action runs once, and on the full library once for each kind of row that it acts on."""
    rows = LIBRARIES[library]()
    if library == "full":
        rows += [
            reference.make_row("u1", f"http://x/{n}", ["test'ing", "testi'ng", "testin'g"][n % 3]) for n in range(9)
        ]
        rows += [reference.make_row("u1", "http://x/untagged", "", title="Some words")]
    isid_tui.load(reference.write_jsonl(rows), db="l.duckdb")
    driver, tested_cases = Driver("l.duckdb"), set()

    def find_untested_action():
        screen = driver.screen
        for entry in iter_available_actions(screen):
            code = get_implementation(entry)
            depends_on_row = library == "full" and code.co_qualname.startswith(("Row", "Curation", "Transfer"))
            case = entry.action.id, code, type(screen.cursor.row_subject) if depends_on_row else None
            if entry.action.id not in EXCLUDED_ACTION_IDS and case not in tested_cases:
                return case, entry
        return None

    def follow_route(route):
        driver.press(f"1 escape {route}")
        # Without a tag to prefill it, a prompt rejects its empty text and stays open.
        if driver.app.screen.is_modal:
            driver.press("escape")

    for route in ROUTES:
        follow_route(route)
        start = driver.screen, driver.screen.panes.active_view
        while untested := driver.run(find_untested_action):
            case, entry = untested
            tested_cases.add(case)
            driver.run(lambda entry=entry: entry.owner.call_later(entry.run))
            driver.wait_until_idle()
            if driver.app.screen.is_modal and case[0] in ("export", "export_private", "digest"):
                driver.press("tab enter")
            if driver.app.screen.is_modal or driver.screen.filter_box.is_open:
                driver.press("escape")
            if (
                case[0] in ("hide", "mute", "yes", "no", "swap", "family", "accept", "remove")
                and driver.screen.heading not in REMOVABLE_LIST_HEADINGS
            ):
                driver.press("u")
            if (driver.screen, driver.screen.panes.active_view) != start:
                follow_route(route)
                start = driver.screen, driver.screen.panes.active_view
        assert isinstance(driver.app.screen, ExplorerScreen)
    names = {case[0] for case in tested_cases}
    assert {"help", "export", "trends", "more", "compare", "themes"} <= names
    if library == "full":
        assert names == ACTIONS.keys() - EXCLUDED_ACTION_IDS


@pytest.mark.parametrize("seed", range(int(os.environ.get("ISID_WALKS", "6"))))
def test_random_keys_clicks_and_resizes_raise_no_error(seed, monkeypatch):
    rng = random.Random(seed)
    driver = Driver(reference.write_jsonl(list(LIBRARIES.values())[seed % len(LIBRARIES)]()))
    # A click on the footer or a word in the palette can reach any action. These must stay within the test.
    for name in ("quit", "suspend_process", "add", "digest"):
        monkeypatch.setattr(type(driver.app), f"action_{name}", lambda _: None)
    monkeypatch.setattr("isid_tui.tui.controllers.transfer.TransferController._fetch_pages", lambda _: None)
    monkeypatch.setattr("isid_tui.tui.dialogs.export.FileExport._start", lambda *_: None)
    keys = [key for action in ACTIONS.values() for key in action.keys.split()]
    keys += ["enter", "tab", "escape", "2"] * 8 + ["escape"] * 8
    for _ in range(100):
        random_value, (width, height) = rng.random(), driver.app.size
        x, y = rng.randrange(width), rng.randrange(height)
        if random_value < 0.03:
            driver.resize(rng.choice([1, 7, 20, 60, 80, 120, 200]), rng.choice([1, 3, 10, 24, 50]))
        elif random_value < 0.15:
            driver.click_at(x, y, times=rng.choice([1, 2]))
        elif random_value < 0.18:
            driver.post_mouse_events(x, y, rng.choice([events.MouseScrollDown, events.MouseScrollUp]))
        else:
            driver.send(rng.choice(keys))
        if rng.random() < 0.4:
            driver.wait_until_idle()
    driver.resize(80, 24)
    for _ in range(4):
        driver.press("escape")
    assert "Figures" in driver.press("4") or driver.screen.maximized
