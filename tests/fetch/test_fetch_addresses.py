"""Which addresses are used, and in what order. The transport is a mock that connects to nothing."""

import asyncio

import httpx
import pytest
from synthetic_web import ENGLISH

from isid_tui.fetch.crawler import Crawler


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_redirect_to_a_non_public_address_is_refused(address):
    public, sent = "1.2.3.4", []

    async def resolver(host):
        return [public] if host == "outside.example" else [public, address]

    def handle_request(request):
        sent.append((request.url.host, request.headers["Host"]))
        return (
            httpx.Response(404)
            if request.url.path == "/robots.txt"
            else httpx.Response(302, headers={"Location": "http://inside.example/"})
        )

    page = asyncio.run(
        Crawler(0, 5, False, resolver, httpx.MockTransport(handle_request)).fetch_page("http://outside.example/")
    )
    assert (page.status, "private" in page.detail) == ("refused", True)
    assert set(sent) == {(public, "outside.example")}


def fetch_via_addresses(addresses, handle_request):
    async def resolver(host):
        return addresses

    return asyncio.run(
        Crawler(0, 0.5, True, resolver, httpx.MockTransport(handle_request)).fetch_page("http://site.example/")
    )


def serve_page_without_robots(request):
    if request.url.path == "/robots.txt":
        return httpx.Response(404)
    return httpx.Response(200, headers={"Content-Type": "text/html"}, stream=httpx.ByteStream(ENGLISH))


@pytest.mark.parametrize("error_type", [None, httpx.ConnectTimeout, httpx.ConnectError, httpx.ReadError])
def test_failover_uses_the_next_address_and_does_not_retry_the_failed_one(error_type):
    tried = []

    async def handle_request(request):
        tried.append(request.url.host)
        if request.url.host == "192.0.2.2":
            return serve_page_without_robots(request)
        if error_type:
            raise error_type("no")
        return await asyncio.Event().wait()

    assert fetch_via_addresses(["192.0.2.1", "192.0.2.2"], handle_request).status == "ok"
    assert tried == ["192.0.2.1", "192.0.2.2", "192.0.2.2"]


def test_unresponsive_ipv6_addresses_do_not_prevent_ipv4_failover():
    async def handle_request(request):
        if ":" in request.url.host:
            await asyncio.Event().wait()
        return serve_page_without_robots(request)

    assert fetch_via_addresses([*(f"2001:db8::{n}" for n in range(1, 9)), "192.0.2.1"], handle_request).status == "ok"


def test_total_timeout_bounds_attempts_when_no_address_responds():
    tried = []

    async def handle_request(request):
        tried.append(request.url.host)
        await asyncio.Event().wait()

    page = fetch_via_addresses([f"192.0.2.{n}" for n in range(1, 20)], handle_request)
    assert (page.status, page.detail) == ("failed", "timed out")
    assert len(tried) <= 4


def test_robots_redirect_to_a_local_address_is_treated_as_no_rules():
    sent = []

    async def resolver(host):
        return ["1.2.3.4"] if host == "outside.example" else ["127.0.0.1"]

    def handle_request(request):
        sent.append(request.headers["Host"])
        if request.url.path == "/robots.txt":
            return httpx.Response(302, headers={"Location": "http://inside.example/"})
        return serve_page_without_robots(request)

    page = asyncio.run(
        Crawler(0, 5, False, resolver, httpx.MockTransport(handle_request)).fetch_page("http://outside.example/")
    )
    assert page.status == "ok"
    assert set(sent) == {"outside.example"}
