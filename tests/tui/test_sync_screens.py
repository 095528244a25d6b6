"""Adding a remote, pulling, and reviewing and writing a push."""

import threading

import pytest
from driver import Driver
from fakes import FakeLinkding
from fakes.server import TOKEN, FakeResponse

import isid_tui
from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.sync import session as sync_session
from isid_tui.tui import launch
from isid_tui.tui.dialogs import confirm
from isid_tui.tui.state import session as tui_session

LINK_COUNT = 4


@pytest.fixture(autouse=True)
def short_delays(monkeypatch):
    monkeypatch.setattr(confirm, "GUARD_SECONDS", 0)
    monkeypatch.setattr(sync_session, "RETRY_DELAYS_SECONDS", (0, 0))


@pytest.fixture
def in_process_loads(monkeypatch):
    monkeypatch.setattr(tui_session, "run_in_subprocess", lambda function, *arguments: function(*arguments))


@pytest.fixture
def server():
    with FakeLinkding() as server:
        for number in range(LINK_COUNT):
            server.add_link(f"https://example.org/{number}", ["js", "web"], title=f"Page {number}")
        server.add_link("https://example.org/other", ["javascript"])
        yield server


@pytest.fixture
def collection(server):
    """The pulled account, with a merge that changes the first `LINK_COUNT` links."""
    isid_tui.add_remote("home", server.url, "linkding", TOKEN)
    isid_tui.pull_remote()
    collection = isid_tui.open()
    collection.curate.merge("js", "javascript")
    server.requests.clear()
    return collection


def list_unmerged_titles(server):
    return sorted(link.title for link in server.links.values() if "js" in link.tags)


def block_request(server, predicate):
    """Blocks each request that matches `predicate`. Returns the events of its arrival and of its release."""
    reached, released = threading.Event(), threading.Event()

    def wait_for_release(request):
        if predicate(request):
            reached.set()
            released.wait(30)

    server.before_request = wait_for_release
    return reached, released


def test_a_new_user_adds_a_remote_and_pulls_it_from_the_welcome_screen(server):
    driver = Driver()
    assert "Token:" in driver.press(f"j j enter enter '{server.url}' enter 'home' enter")
    screen = driver.press("'wrong-token' shift+home ctrl+x")
    assert "wrong-token" not in screen + driver.app.clipboard and "•••••••••••" in screen
    driver.press("enter")
    assert "The remote was not added" in driver.unwrapped_text and not isid_tui.list_remotes()
    driver.press("( enter enter enter")
    assert TOKEN not in driver.paste(f"{TOKEN}\n")
    assert "home: 5 links" in driver.press("enter")
    assert driver.session.profile.posts == 5 and not server.list_writes()


def test_plain_http_needs_consent_before_the_token_is_requested():
    driver = Driver()
    assert "URL is invalid" in driver.press("( enter 'links' enter")
    assert "anyone on the network" in driver.press("ctrl+u 'http://links.invalid' enter")
    assert "Name:" not in driver.press("enter") and not driver.app.screen.is_modal
    assert "Name:" in driver.press("( enter enter y enter")


def test_an_explorer_on_a_file_explains_how_to_pull_and_push():
    driver = Driver(SAMPLE_PATH)
    for key in "()":
        driver.press(key)
        assert "Press q, run isid with no file, and press (." in driver.unwrapped_text


def test_a_pull_asks_for_the_remote_and_can_be_cancelled(server, collection, in_process_loads):
    isid_tui.add_remote("work", server.url, "linkding", TOKEN)
    server.requests.clear()
    server.add_link("https://example.org/new", ["web"], title="A new page")
    driver = Driver()
    assert "Pull from:" in driver.press("A escape (") and not server.requests
    reached, released = block_request(server, lambda request: True)
    driver.send("enter")
    driver.wait_for(reached.is_set)
    driver.wait_for_text("esc cancel")
    assert "Cancelled" in driver.press("escape") and driver.session.profile.posts == 5
    released.set()
    screen = driver.press("( enter")
    assert "1 added" in screen and "Press C for the changes" in screen
    assert "A new page" in driver.press("C")


def test_a_push_writes_the_marked_rows_and_a_rollback_reverts_them(server, collection):
    driver = Driver()
    screen = driver.press(") / 'Page␣2' enter space escape")
    assert "3 of 4 links marked" in screen and "+javascript -js" in screen
    driver.press("/ 'org/0' enter Y")
    assert f"Change 3 links on home ({server.url})? 3 tag additions, 3 tag removals" in driver.unwrapped_text
    assert "2 marked links that the filter hides" in driver.unwrapped_text
    driver.press("enter")
    assert not server.list_writes()
    server.find_link("https://example.org/1").tags.append("edited")
    driver.press("Y")
    assert "its tags changed since the pull" in driver.press("y enter")
    assert driver.table.column("status") == ["conflict", "written", "written"]
    assert list_unmerged_titles(server) == ["Page 1", "Page 2"]
    assert "Roll back 2 links on home" in driver.press("b Y")
    driver.press("y enter")
    assert len(list_unmerged_titles(server)) == LINK_COUNT


def test_unused_tags_are_deleted_on_request(server, collection):
    driver = Driver()
    assert "No link is marked" in driver.press(") * Y")
    assert "delete up to 1 tag" in driver.press("* Y")
    driver.press("d enter")
    assert not list_unmerged_titles(server) and "js" not in server.tag_ids
    assert "nothing to push" in driver.press("r")


def test_type_ahead_held_keys_and_clicks_do_not_confirm(server, collection, monkeypatch):
    driver = Driver()
    assert "Answer:" in driver.press(") Y y enter down enter")
    driver.press("Y " * 10 + "enter enter escape")
    monkeypatch.setattr(confirm, "GUARD_SECONDS", 600)
    driver.press("Y")
    driver.press("y enter")
    assert "Answer:" in driver.click("Yes, and keep", times=2)
    assert "Answer:" not in driver.press("escape") and not server.list_writes()


def test_a_stale_plan_is_planned_again_and_yes_keeps_unused_tags(server, collection):
    driver = Driver()
    driver.press(") Y")
    collection.curate.rename("web", "www")
    screen = driver.press("y enter")
    assert "Nothing was written" in screen and "+www" in screen and not server.list_writes()
    driver.press("Y")
    driver.press("y enter")
    assert all("www" in link.tags for link in server.links.values() if "Page" in link.title)
    assert {"js", "web"} <= server.tag_ids.keys()


def test_a_stopped_push_shows_its_results_and_quitting_is_safe(server, collection, capsys):
    driver = Driver()
    driver.press(") Y")
    reached, released = block_request(server, lambda request: request.method == "PATCH")
    driver.send("y enter")
    driver.wait_for(reached.is_set)
    driver.wait_for_text("esc stop")
    driver.send("escape")
    driver.wait_for(lambda: driver.app.key_queue.is_idle)
    released.set()
    assert "The push was stopped" in driver.wait_until_idle()
    assert set(driver.table.column("status")) <= {"pending", "written"} and len(list_unmerged_titles(server)) == 3
    assert "3 of 3 links marked" in driver.press("r")
    driver.press("Y")
    reached, released = block_request(server, lambda request: request.method == "PATCH")
    driver.send("y enter")
    driver.wait_for(reached.is_set)
    job = driver.session.push_run.job
    cancel_job = job.cancel
    job.cancel = lambda: (cancel_job(), released.set())
    driver.close()
    assert "The next push resumes it" in capsys.readouterr().out
    collection.apply_push(collection.plan_push())
    assert not list_unmerged_titles(server) and len(server.list_writes()) == LINK_COUNT


def test_a_push_continues_on_another_screen_and_its_error_is_kept(server, collection):
    driver = Driver()
    driver.press(") Y")
    reached, released = block_request(server, lambda request: request.method == "PATCH")
    server.after_request = lambda request, response: FakeResponse(401) if reached.is_set() else None
    driver.send("y enter 3 (")
    driver.wait_for_text("A push is running")
    released.set()
    assert "Press ) for the results" in driver.unwrapped_text
    assert "Results on home" in driver.press(")") and "token" in driver.unwrapped_text


def test_server_text_is_displayed_as_text(server):
    hostile_text = "[red]x[/nope]\x1b[2J\u202e"
    server.add_link("https://example.org/hostile", ["js", "[/b]"], title=hostile_text)
    server.bundles.append(
        {"id": 1, "name": hostile_text, "search": "", "any_tags": "js", "all_tags": "", "excluded_tags": ""}
    )
    isid_tui.add_remote("home", server.url, "linkding", TOKEN)
    isid_tui.pull_remote()
    isid_tui.open().curate.merge("js", "javascript")
    driver = Driver()
    assert driver.press(") / 'hostile' enter").count("[red]x[/nope]") == 3
    for size in (20, 5), (1, 1), (140, 40):
        driver.resize(*size)
    assert "See the 1 warning above" in driver.press("Y")


def test_textual_logs_no_keys(monkeypatch):
    monkeypatch.setattr(launch.sys, "setswitchinterval", lambda seconds: None)
    monkeypatch.setattr(launch.os, "environ", {"TEXTUAL_LOG": "keys.log", "TEXTUAL_DEBUG": "1"})
    launch._configure_runtime()
    assert not {"TEXTUAL_LOG", "TEXTUAL_DEBUG"} & launch.os.environ.keys()
