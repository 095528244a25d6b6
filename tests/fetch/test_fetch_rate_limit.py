"""429 and Retry-After."""

import pytest
from synthetic_web import Reply, redirect

from isid_tui import Cancelled, Task

# The host's clock is far from ours.
ONE_SECOND_DATE_HEADERS = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After": "Sun Nov  6 08:49:38 1994"}


def build_retry_reply(retry_after, status=429):
    return Reply(status, {"Retry-After": retry_after})


@pytest.mark.parametrize(
    ("target", "reply", "pause"),
    [
        ("a.test/one", build_retry_reply("1"), 1),
        ("a.test/one", Reply(503, ONE_SECOND_DATE_HEADERS), 1),
        ("a.test/robots.txt", build_retry_reply("1", 503), 1),
        ("a.test/one", Reply(429), 2),
    ],
)
def test_short_backoff_delays_the_retry(web, target, reply, pause):
    web.serve(target, reply, Reply())
    assert web.fetch("a.test/one", "a.test/two") == {"kept": 2}
    rejected_index = web.get_requested_targets().index(target)
    assert web.requests[rejected_index + 1].time - web.requests[rejected_index].time >= pause


@pytest.mark.parametrize("retry_after", ["3600", "9" * 5000, "Fri, 31 Dec 9999 23:59:59 GMT"], ids=lambda v: v[:4])
@pytest.mark.parametrize("target", ["a.test/one", "a.test/robots.txt"])
def test_long_backoff_defers_the_host_to_the_next_run(web, target, retry_after):
    targets = ["a.test/one", "a.test/two", "b.test/page"]
    web.serve(target, build_retry_reply(retry_after), Reply())
    assert web.fetch(*targets)["kept"] == 1
    assert [item for item in web.get_requested_targets() if item.startswith("a.test")][-1] == target
    assert web.fetch(*targets) == {"kept": 2, "fetched before": 1}


@pytest.mark.parametrize("retry_after", ["soon", "-5", "nan", "", "\xb2", "Mon, 99 Jan 99999999999999999999 0:0:0 GMT"])
def test_invalid_retry_after_is_ignored(web, retry_after):
    web.serve("a.test/one", build_retry_reply(retry_after, 503))
    assert web.fetch("a.test/one", "a.test/two") == {"failed: HTTP 503": 1, "kept": 1}


def test_repeated_429_stops_requests_to_the_host(web):
    targets = [f"a.test/{n}" for n in range(30)]
    for target in targets:
        web.serve(target, build_retry_reply("0"))
    assert web.fetch(*targets) == {"failed: HTTP 429": 2, "failed: the host asked for a pause": 28}
    assert len(web.requests) == 6


def test_page_with_a_long_backoff_does_not_starve_other_pages(web):
    web.serve("a.test/one", build_retry_reply("3600"))
    web.fetch("a.test/one", "a.test/two")
    assert "a.test/two" not in web.get_requested_targets()
    assert web.fetch("a.test/one", "a.test/two")["kept"] == 1


def test_backoff_applies_to_redirects_from_other_hosts(web):
    targets = [f"host{n}.test/page" for n in range(5)]
    for target in targets:
        web.serve(target, redirect(web.url("a.test/page")))
    web.serve("a.test/page", build_retry_reply("3600"))
    web.fetch(*targets)
    assert web.get_requested_targets().count("a.test/page") == 1


def test_backoff_blocks_neither_other_hosts_nor_cancellation(web):
    paused = [f"host{n}.test/page" for n in range(40)]
    for target in paused:
        web.serve(target, build_retry_reply("60"))
    with pytest.raises(Cancelled), Task(lambda _, done: done and task.cancel()) as task:
        web.fetch(*paused, "a.test/page")
    assert web.get_targets_with_status("ok") == {"a.test/page"}
    assert len(web.get_requested_targets()) == len(set(web.get_requested_targets()))
