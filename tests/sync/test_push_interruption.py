"""Pushes that are killed or meet server errors. The expected states come from a model that shares no code with isid."""

import copy
import itertools
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from fakes.server import DISCONNECT, FakeResponse
from push_harness import PushedAccount, list_statuses, make_url

from isid_tui import IsidError
from isid_tui.model.remotes import RemoteKind
from isid_tui.sync import writer

# The last link has the highest id, which Shaarli reuses.
TAGS = {"other": "javascript", "dropped": "js", "swapped": "js left web"}
NEW_NAMES = {"js": "javascript", "left": "right", "right": "left"}


@pytest.fixture(autouse=True)
def immediate_write_retries(monkeypatch):
    monkeypatch.setattr(writer, "RETRY_DELAYS_SECONDS", (0, 0))


def create_account(server):
    account = PushedAccount(server, {"mirror": "right", **TAGS})
    account.curate.merge("js", "javascript")
    for tag, name in (("left", "temporary"), ("right", "left"), ("temporary", "right")):
        account.curate.rename(tag, name)
    account.curate.drop(make_url("dropped"))
    return account


def apply_model(link, kind):
    """Returns `link` as the decisions of `create_account` should leave it."""
    tags = {NEW_NAMES.get(tag, tag) for tag in link.tags}
    is_dropped = link.url == make_url("dropped")
    if kind is RemoteKind.SHAARLI:
        return replace(link, tags=tags | {"isid-dropped"} if is_dropped else tags)
    return replace(link, tags=tags, archived=is_dropped)


def read_links(server):
    return {link.id: replace(copy.deepcopy(link), tags=set(link.tags), modified=None) for link in server.links.values()}


def edit_server(server, generator, expected):
    """Makes one random edit to `server`, and updates the `expected` final links."""
    link = server.links[generator.choice(list(server.links)[-2:])]
    edit = generator.choice(["tags", "title", "notes", "delete", "replace"])
    if edit in ("title", "notes"):
        setattr(link, edit, "Edited on the server")
        setattr(expected[link.id], edit, "Edited on the server")
        return
    del expected[link.id]
    if edit == "tags":
        link.tags.append("manual")
    else:
        del server.links[link.id]
        if edit == "delete":
            return
        link = server.links[link.id] = replace(link, url=make_url("reused"), tags=list(link.tags))
    edited = read_links(server)[link.id]
    expected[link.id] = edited


@pytest.mark.parametrize(
    ("fake_server", "rollback"),
    [(RemoteKind.KARAKEEP, False), (RemoteKind.SHAARLI, False), (RemoteKind.LINKDING, True)],
    indirect=["fake_server"],
)
def test_a_push_killed_at_any_request_makes_only_planned_changes(fake_server, rollback):
    account = create_account(fake_server)
    original = read_links(fake_server)
    pushed = {link_id: apply_model(link, fake_server.KIND) for link_id, link in original.items()}
    if rollback:
        account.push()
    plan = account.plan(rollback=rollback)
    restore_state = account.save_state()
    generator = random.Random(0)

    for kill_index in itertools.count():
        restore_state()
        if not account.apply_until_kill(plan, kill_index):
            break
        expected = copy.deepcopy(original if rollback else pushed)
        edit_server(fake_server, generator, expected)

        account.push(rollback=rollback)

        assert read_links(fake_server) == expected, kill_index
    assert kill_index >= 2 * 3 * len(plan) == 18


@pytest.mark.parametrize("event", ["pull", "undo", "rollback"])
def test_a_write_that_stopped_halfway_is_resolved(fake_karakeep, event):
    account = create_account(fake_karakeep)
    original = read_links(fake_karakeep)
    plan = account.plan().filter("swapped")
    account.collection.apply_push(account.plan().filter("mirror"))
    account.apply_until_kill(plan, 3)
    assert account.read_tags()["swapped"] == "javascript js left right web"

    if event == "pull":
        account.pull()
    elif event == "undo":
        for _ in account.curate.decisions():
            account.curate.undo()
    else:
        account.push(rollback=True)
    assert "conflict" not in account.push().column("status")

    pushed = {link_id: apply_model(link, fake_karakeep.KIND) for link_id, link in original.items()}

    if event == "rollback":
        assert account.read_tags() == {"mirror": "left", **TAGS}
    else:
        assert read_links(fake_karakeep) == (pushed if event == "pull" else original)


def test_a_rollback_covers_every_run_of_a_resumed_push(fake_linkding):
    account = create_account(fake_linkding)
    original = read_links(fake_linkding)
    for _ in range(2):
        assert account.apply_until_kill(account.plan(), 5)
        account.pull()
    account.push()

    assert set(account.push(rollback=True).column("status")) == {"written"}

    assert read_links(fake_linkding) == original


@pytest.mark.parametrize("hook", ["before_request", "after_request"])
def test_a_transient_failure_of_any_request_is_retried(fake_karakeep, hook):
    account = create_account(fake_karakeep)
    expected = {link.id: apply_model(link, fake_karakeep.KIND) for link in read_links(fake_karakeep).values()}
    plan = account.plan()
    # Karakeep has no public link on which a renamed tag could become visible.
    assert plan.warnings == []
    failures = itertools.cycle([FakeResponse(429, headers={"Retry-After": "0"}), FakeResponse(503), DISCONNECT])
    restore_state = account.save_state()

    for failing_index in range(13):
        restore_state()
        fake_karakeep.requests.clear()
        responses = itertools.chain([None] * failing_index, [next(failures)], itertools.repeat(None))
        setattr(fake_karakeep, hook, lambda *_, responses=responses: next(responses))

        assert set(account.collection.apply_push(plan).column("status")) == {"written"}
        assert read_links(fake_karakeep) == expected


def test_a_lasting_failure_stops_the_push_and_the_next_run_resumes(fake_linkding):
    account = PushedAccount(fake_linkding, TAGS)
    account.curate.merge("js", "javascript")
    fake_linkding.before_request = lambda request: FakeResponse(502) if request.method == "PATCH" else None

    with pytest.raises(IsidError, match="the same command resumes"):
        account.push()
    assert len(fake_linkding.list_writes()) == 3
    fake_linkding.before_request = lambda request: None

    assert list_statuses(account.push()) == {"dropped": "written", "swapped": "written"}


def test_a_killed_process_releases_its_lock_and_is_resumed(fake_karakeep):
    account = create_account(fake_karakeep)
    expected = {link.id: apply_model(link, fake_karakeep.KIND) for link in read_links(fake_karakeep).values()}

    def kill_process(request, response):
        if request.method == "POST":
            process.kill()
            process.wait()

    fake_karakeep.after_request = kill_process
    process = subprocess.Popen([sys.executable, "-m", "isid_tui", "push", "--apply", "--db", account.library_path])
    assert process.wait() == -9
    with account.journal_path.open("a") as file:
        file.write('{"record": "resu')

    assert set(account.push().column("status")) == {"written"}
    assert read_links(fake_karakeep) == expected
    assert not account.plan()
