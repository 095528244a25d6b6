"""Content negotiation and `Location` parsing never make a live page dead."""

import pytest
from synthetic_web import Reply, redirect


def require_wildcard_accept(reply):
    return lambda headers: reply if "*/*" in headers["Accept"] else Reply(404)


def test_a_page_that_needs_a_wildcard_accept_is_not_dead(web):
    web.serve("a.test/page", require_wildcard_accept(Reply()))
    web.serve("a.test/paper", require_wildcard_accept(Reply(headers={"Content-Type": "application/pdf"})))
    assert web.fetch("a.test/page", "a.test/paper") == {"kept": 1, "skipped: not HTML": 1}


def test_a_robots_txt_that_needs_a_wildcard_accept_is_obeyed(web):
    web.serve("a.test/robots.txt", require_wildcard_accept(Reply(body=b"User-agent: *\nDisallow: /")))
    assert web.fetch("a.test/page") == {"skipped: robots.txt forbids it": 1}


@pytest.mark.parametrize("other_headers", [{}, {"X-Title": "caf\xe9"}], ids=["ascii", "latin-1"])
@pytest.mark.parametrize(
    ("location", "expected_target"),
    [
        (b"/caf\xe9", "a.test/caf%E9"),
        (b"/page?q=caf\xe9", "a.test/page?q=caf%E9"),
        (b"/caf\xc3\xa9", "a.test/caf%C3%A9"),
        (b"/voil\xc3\xa0", "a.test/voil%C3%A0"),
        (b"/caf%E9/\xe9", "a.test/caf%E9/%E9"),
        (b"/two words#caf\xe9", "a.test/two%20words"),
        (b"\\other\\page", "a.test/other/page"),
        (b"other//page", "a.test/directory/other//page"),
        (b"/other/%2e%2e/page", "a.test/page"),
        (b"///b.test:PORT/page", "b.test/page"),
        (b"//b\xc3\xbccher.test:PORT/page", "xn--bcher-kva.test/page"),
        (b"//b%C3%BCcher.test:PORT/page", "xn--bcher-kva.test/page"),
    ],
)
def test_location_is_resolved_as_in_a_browser(web, location, expected_target, other_headers):
    # The server encodes headers as Latin-1, so it sends exactly the bytes of `location`.
    value = location.decode("latin-1").replace("PORT", str(web.server_port))
    web.serve("a.test/directory/start", Reply(302, {"Location": value, **other_headers}))
    assert web.fetch("a.test/directory/start") == {"kept": 1}
    assert web.get_requested_targets()[-1] == expected_target


def test_a_robots_txt_behind_a_latin_1_location_is_obeyed(web):
    web.serve("a.test/robots.txt", redirect("/r\xe8gles"))
    web.serve("a.test/r%E8gles", Reply(body=b"User-agent: *\nDisallow: /"))
    assert web.fetch("a.test/page") == {"skipped: robots.txt forbids it": 1}
