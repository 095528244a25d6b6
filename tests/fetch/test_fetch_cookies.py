"""Cookies last for one redirect chain, and return only to the host that set them."""

import pytest
from synthetic_web import Reply, redirect


def redirect_with_cookie(location, set_cookie="session=1"):
    return Reply(302, {"Location": location, "Set-Cookie": set_cookie})


def require_cookie(location, reply):
    return lambda headers: reply if headers["Cookie"] == "session=1" else redirect_with_cookie(location)


def get_sent_cookies(web):
    return [(request.target, request.headers["Cookie"]) for request in web.requests if "Cookie" in request.headers]


@pytest.mark.parametrize("host", ["a.test", "localhost", "127.0.0.1", "xn--ls8h.test"])
def test_a_redirect_that_needs_a_cookie_is_followed(web, host):
    web.serve(f"{host}/page", require_cookie("/page", Reply()))
    assert web.fetch(f"{host}/page") == {"kept": 1}


def test_a_robots_txt_that_needs_a_cookie_is_obeyed_and_does_not_share_it(web):
    web.serve("a.test/robots.txt", require_cookie("/robots.txt", Reply(body=b"User-agent: *\nDisallow: /forbidden")))
    assert web.fetch("a.test/page", "a.test/forbidden") == {"kept": 1, "skipped: robots.txt forbids it": 1}
    assert get_sent_cookies(web) == [("a.test/robots.txt", "session=1")]


def test_cookies_are_not_shared_between_pages(web):
    web.serve("a.test/first", redirect_with_cookie("/target"))
    assert web.fetch("a.test/first", "a.test/second") == {"kept": 2}
    assert get_sent_cookies(web) == [("a.test/target", "session=1")]


@pytest.mark.parametrize("other_host", ["b.test", "www.a.test"])
@pytest.mark.parametrize("attributes", ["", "; Domain=a.test"])
def test_a_cookie_returns_only_to_the_host_that_set_it(web, other_host, attributes):
    web.serve("a.test/start", redirect_with_cookie(web.url(f"{other_host}/login"), f"session=1{attributes}"))
    web.serve(f"{other_host}/login", redirect(web.url("a.test/target")))
    assert web.fetch("a.test/start") == {"kept": 1}
    assert get_sent_cookies(web) == [("a.test/target", "session=1")]


@pytest.mark.parametrize(
    ("set_cookie", "expected_cookie"),
    [
        (["a=1", "b=2; HttpOnly; SameSite=Lax"], "a=1; b=2"),
        (["a=1", "a=2"], "a=2"),
        ("a=1; Expires=Fri, 31 Dec 2100 23:59:59 GMT", "a=1"),
        ("a=caf\xe9", "a=caf\xe9"),
        ("a=voil\xc3\xa0", "a=voil\xc3\xa0"),
        ('a="quoted value"', 'a="quoted value"'),
        ("a=1; Path=/elsewhere", None),
        ("a=1; Secure", None),
        ("a=1; Domain=b.test", None),
        (["a=1", "a=1; Max-Age=0"], None),
        ("=;;", None),
    ],
)
def test_cookie_values_and_attributes_are_respected(web, set_cookie, expected_cookie):
    web.serve("a.test/start", redirect_with_cookie("/target", set_cookie))
    assert web.fetch("a.test/start") == {"kept": 1}
    assert web.requests[-1].headers["Cookie"] == expected_cookie


def test_a_cookie_set_with_retry_after_is_sent_with_the_retry(web):
    web.serve("a.test/page", Reply(503, {"Retry-After": "0", "Set-Cookie": "session=1"}), Reply())
    assert web.fetch("a.test/page") == {"kept": 1}
    assert get_sent_cookies(web) == [("a.test/page", "session=1")]
