"""Transient failures store no permanent status, and a host that no longer resolves is marked dead."""

import random
import socket
import sqlite3
from contextlib import closing

import pytest
from synthetic_web import Reply, redirect

TARGETS = [f"host{n}.test/page" for n in range(6)]


def test_unresolvable_host_is_dead_regardless_of_url_order(web):
    dead_targets = {f"gone{n}.test/page" for n in range(40)}
    web.serve("a.test/moved", redirect(web.url("gone.test/page")))
    assert web.fetch(*dead_targets, "a.test/page", "a.test/moved") == {"kept": 1, "dead: no such host": 41}
    assert web.get_targets_with_status("dead") == {*dead_targets, "a.test/moved"}


def test_unresolvable_host_is_dead_when_it_is_the_only_pending_url(web):
    web.fetch("a.test/page")
    assert web.fetch("a.test/page", "gone.test/page") == {"fetched before": 1, "dead: no such host": 1}


def test_connectivity_probe_uses_only_hosts_of_the_run(web):
    web.fetch("secret.test/page")
    web.dns_queries.clear()
    web.fetch("gone.test/page")
    assert set(web.dns_queries) == {"gone.test"}


@pytest.mark.parametrize("pages_before", [0, 1, 5])
def test_outage_marks_no_link_dead_and_the_next_run_fetches_the_rest(web, pages_before):
    targets = [f"a.test/{n}" for n in range(6)]
    web.can_resolve = lambda name: len(web.requests) <= pages_before
    assert web.fetch(*targets)["kept"] == pages_before
    assert web.get_targets_with_status("dead") == set()
    web.can_resolve = lambda name: True
    assert web.fetch(*targets)["kept"] == 6 - pages_before


@pytest.mark.parametrize("local_host", ["127.0.0.1", "localhost", "printer.local"])
def test_local_host_is_not_a_control_site(web, local_host):
    web.can_resolve = lambda name: name == local_host
    web.serve(f"{local_host}/moved", redirect(web.url("a.test/page")))
    assert web.fetch(f"{local_host}/page", f"{local_host}/moved") == {"kept": 1, "failed: name look-up failed": 1}


def test_transient_dns_failure_is_retried_in_the_same_run(web):
    web.can_resolve = lambda name: name != "b.test" or web.dns_queries.count(name) > 1
    assert web.fetch("a.test/page", "b.test/page") == {"kept": 2}


@pytest.mark.parametrize("seed", range(15))
def test_outage_during_refetch_preserves_texts_and_statuses(web, seed):
    """The outage starts at any look-up, and ends at a later one or never."""
    targets = [*TARGETS, "gone.test/page", "host0.test/missing"]
    web.serve("host0.test/missing", Reply(404))
    web.fetch(*targets)
    rng = random.Random(seed)
    start = len(web.dns_queries) + rng.randrange(20)
    end = start + rng.choice([3, 10, 20, 1000])
    web.can_resolve = lambda name: not start <= len(web.dns_queries) < end
    web.fetch(*targets, again=True)
    assert web.get_targets_with_status("ok") == set(TARGETS)
    assert web.get_targets_with_status("dead") == {"gone.test/page", "host0.test/missing"}
    assert len(web.read_texts()) == len(TARGETS)


def test_outage_during_the_dead_host_check_marks_nothing_dead(web):
    def can_resolve(name):
        was_probed = web.get_requested_targets().count("a.test/robots.txt") > 1
        return name == "a.test" and not was_probed

    web.can_resolve = can_resolve
    assert web.fetch("a.test/page", "b.test/page") == {"kept": 1, "failed: name look-up failed": 1}


def test_temporary_dns_error_does_not_mark_the_host_dead(web):
    def can_resolve(name):
        if name == "b.test":
            raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
        return True

    web.can_resolve = can_resolve
    assert web.fetch("a.test/page", "b.test/page") == {"kept": 1, "failed: name look-up failed": 1}


def test_only_a_permanent_status_replaces_an_ok_status(web):
    web.serve("a.test/page", Reply(), Reply(503), Reply(410))
    web.fetch("a.test/page")
    assert web.fetch("a.test/page", again=True) == {"failed: HTTP 503": 1}
    # As behind a hotel's sign-in page, where every name leads to a private address.
    assert "refused" in next(iter(web.fetch("a.test/page", again=True, allow_local=False)))
    assert len(web.read_texts()) == 1
    web.fetch("a.test/page", again=True)
    assert web.get_targets_with_status("dead") == {"a.test/page"}


def test_dead_host_that_resolves_again_and_returns_500_is_failed(web):
    web.can_resolve = lambda name: name == "a.test"
    web.fetch("a.test/page", "b.test/page")
    assert web.get_targets_with_status("dead") == {"b.test/page"}
    web.can_resolve = lambda name: True
    web.serve("b.test/page", Reply(500))
    web.fetch("a.test/page", "b.test/page")
    assert web.get_targets_with_status("failed") == {"b.test/page"}


def test_unreliable_statuses_in_format_0_are_rechecked(web):
    stored = [
        ("a.test/page", "dead", "no such host"),
        ("b.test/page", "skipped", "too many redirects"),
        ("c.test/loop", "skipped", "too many redirects"),
        ("d.test/page", "dead", "HTTP 404"),
        ("e.test/page", "skipped", "not HTML"),
    ]
    with closing(sqlite3.connect(web.page_file, isolation_level=None)) as database:
        database.execute("CREATE TABLE pages (url, status, detail, language, text, PRIMARY KEY (url))")
        for target, status, detail in stored:
            database.execute("INSERT INTO pages VALUES (?, ?, ?, '', '')", [web.url(target), status, detail])
    web.serve("c.test/loop", redirect("/loop"))
    targets = [target for target, _, _ in stored]
    assert web.fetch(*targets) == {"kept": 2, "skipped: too many redirects": 1, "fetched before": 2}
    assert web.fetch(*targets) == {"fetched before": 5}
