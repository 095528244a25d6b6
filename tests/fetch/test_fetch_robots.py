"""robots.txt handling. A broken robots.txt does not exclude its site."""

from itertools import pairwise

import pytest
from synthetic_web import Reply, redirect

RULES = b"User-agent: *\nDisallow: /forbidden\n"


@pytest.mark.parametrize("location", ["/robots.txt", "file:///x", "mailto:someone", "http://[", "http://a.test:port/"])
def test_unusable_robots_redirect_means_no_rules(web, location):
    web.serve("a.test/robots.txt", redirect(location))
    assert web.fetch("a.test/one", "a.test/two") == {"kept": 2}


def test_robots_redirect_to_a_dead_host_does_not_mark_the_site_dead(web):
    web.serve("a.test/robots.txt", redirect(web.url("gone.test/robots.txt")))
    assert web.fetch("a.test/page") == {"kept": 1}


def test_rules_at_the_end_of_a_redirect_are_obeyed(web):
    web.serve("a.test/robots.txt", redirect(web.url("b.test/rules")))
    web.serve("b.test/rules", Reply(body=RULES))
    assert web.fetch("a.test/page", "a.test/forbidden") == {"kept": 1, "skipped: robots.txt forbids it": 1}


def test_rules_before_the_size_limit_are_obeyed(web):
    web.serve("a.test/robots.txt", Reply(body=RULES + (b"#" * 999 + b"\n") * 6000))
    assert web.fetch("a.test/page", "a.test/forbidden") == {"kept": 1, "skipped: robots.txt forbids it": 1}


def test_robots_server_error_fails_the_site_for_one_run(web):
    web.serve("a.test/robots.txt", Reply(500), Reply(404))
    assert web.fetch("a.test/one", "a.test/two") == {"failed: robots.txt gave HTTP 500": 2}
    assert web.get_requested_targets() == ["a.test/robots.txt"]
    assert web.fetch("a.test/one", "a.test/two") == {"kept": 2}


def test_crawl_delay_is_applied_unless_it_exceeds_the_maximum(web):
    web.serve("a.test/robots.txt", Reply(body=b"User-agent: *\nCrawl-delay: 0.1"))
    web.serve("b.test/robots.txt", Reply(body=b"User-agent: *\nCrawl-delay: 600"))
    assert web.fetch("a.test/one", "a.test/two") == {"kept": 2}
    # The server timestamps a request on arrival, so an interval gets a tolerance of 10%.
    assert min(later.time - earlier.time for earlier, later in pairwise(web.requests)) >= 0.09
    assert web.fetch("b.test/page") == {"skipped: robots.txt asks for over 30 s between pages": 1}


@pytest.mark.parametrize("directive", ["User-agent: ", " USERAGENT :", "user agent ", "User-agent\t"])
@pytest.mark.parametrize("token", ["is", "I", "isi*", "sid", "isidore", "isid-bot", "isid2", "other # isid"])
def test_a_group_for_another_product_token_does_not_apply(web, directive, token):
    group = f"{directive}{token}\nDisallow: /page\nCrawl-delay: 600\n"
    web.serve("a.test/robots.txt", Reply(body=group.encode() + RULES))
    assert web.fetch("a.test/page", "a.test/forbidden") == {"kept": 1, "skipped: robots.txt forbids it": 1}
    assert web.get_targets_with_status("ok") == {"a.test/page"}


@pytest.mark.parametrize("token", ["isid", "ISID", "Isid # comment", "isid/1.0", "isid (bookmark explorer)"])
def test_the_group_for_isid_overrides_the_wildcard_group(web, token):
    group = f"User-agent: {token}\r\nUser-agent: is\r\nDisallow: /page\r\n"
    web.serve("a.test/robots.txt", Reply(body=RULES + group.encode()))
    assert web.fetch("a.test/page", "a.test/forbidden") == {"kept": 1, "skipped: robots.txt forbids it": 1}
    assert web.get_targets_with_status("ok") == {"a.test/forbidden"}
