"""Single HTTP requests: rate-limited per host, sent to validated IP addresses, and bounded in time and size."""

import asyncio
import contextlib
import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import httpx

from isid_tui.fetch.cookies import CookieStore
from isid_tui.fetch.dns import DnsResolver
from isid_tui.fetch.rate_limit import RateLimiter

USER_AGENT = "isid"
HTML_TYPES = ("text/html", "application/xhtml+xml")
MAX_CONCURRENT_REQUESTS = 16
_MAX_RETRIES = 2
# Each IP address gets the full timeout to respond, but only this fraction to connect while others remain.
_CONNECT_TIMEOUT_FRACTION = 0.25
_TOTAL_TIMEOUT_FACTOR = 3

_HEADERS = frozendict(
    {
        "User-Agent": f"{USER_AGENT} (bookmark explorer)",
        # Without */*, content negotiation can return 404 or 406 for a resource that exists.
        "Accept": ", ".join([*HTML_TYPES, "*/*;q=0.8"]),
        "Accept-Encoding": "gzip",
    }
)

BodyReader = Callable[[httpx.Response], Awaitable[bytes]]


@dataclass(frozen=True)
class FetchResponse:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes


class HttpClient:
    """`semaphore` bounds concurrency. It is not held during a rate limit wait, so one host does not block others."""

    def __init__(self, dns: DnsResolver, transport: httpx.AsyncBaseTransport, delay: float, timeout: float):
        self.dns = dns
        self.semaphore = asyncio.Semaphore(MAX_CONCURRENT_REQUESTS)
        # The IP address that last responded for each origin, keyed by its robots.txt URL.
        self.last_good_addresses: dict[httpx.URL, str] = {}
        self._transport = transport
        self._timeout = timeout
        self._rate_limiters: dict[str, RateLimiter] = defaultdict(lambda: RateLimiter(delay))

    def get_rate_limiter(self, url: httpx.URL) -> RateLimiter:
        return self._rate_limiters[get_host_name(url)]

    async def get(self, url: httpx.URL, cookies: CookieStore, read_body: BodyReader) -> FetchResponse:
        """Retries after a short backoff on HTTP 429 or 503. `read_body` is called only for a 2xx response."""
        rate_limiter = self.get_rate_limiter(url)
        for _ in range(1 + _MAX_RETRIES):
            async with rate_limiter.acquire(), self.semaphore:
                response = await self._send_with_failover(url, cookies, read_body)
                if not rate_limiter.apply_retry_after(response.status, response.headers):
                    break
        return response

    async def _send_with_failover(self, url: httpx.URL, cookies: CookieStore, read_body: BodyReader) -> FetchResponse:
        addresses = await self.dns.resolve_addresses(get_host_name(url))
        last_good = self.last_good_addresses.get(get_robots_url(url))
        *others, last = sorted(addresses, key=lambda address: address != last_good)
        async with asyncio.timeout(self._timeout * _TOTAL_TIMEOUT_FACTOR):
            for address in others:
                with contextlib.suppress(httpx.TransportError, TimeoutError):
                    return await self._send_request(
                        url, address, self._timeout * _CONNECT_TIMEOUT_FRACTION, cookies, read_body
                    )
            return await self._send_request(url, last, self._timeout, cookies, read_body)

    async def _send_request(
        self, url: httpx.URL, address: str, connect_timeout: float, cookies: CookieStore, read_body: BodyReader
    ) -> FetchResponse:
        headers = httpx.Headers({"Host": url.netloc.decode(), **_HEADERS})
        request = httpx.Request(
            "GET",
            url.copy_with(host=address, userinfo=b""),
            headers=[*headers.raw, *cookies.build_headers(url)],
            extensions={"sni_hostname": get_host_name(url), "timeout": {"connect": connect_timeout}},
        )
        async with asyncio.timeout(self._timeout):
            response = await self._transport.handle_async_request(request)
            self.last_good_addresses[get_robots_url(url)] = address
            async with contextlib.aclosing(response):
                body = await read_body(response) if response.is_success else b""
        cookies.store_cookies(url, response.headers)
        return FetchResponse(url, response.status_code, response.headers, body)


def create_direct_transport() -> httpx.AsyncBaseTransport:
    """No proxies, cookies or keep-alive: requests go to IP addresses, so shared state could apply to the wrong host."""
    return httpx.AsyncHTTPTransport(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


async def read_limited_body(response: httpx.Response, max_bytes: int) -> bytes:
    """The body, truncated soon after `max_bytes`. Decompresses here, since httpx does not bound a chunk's output."""
    is_compressed = "gzip" in response.headers.get("content-encoding", "").lower()
    decompressor = zlib.decompressobj(wbits=47)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += decompressor.decompress(chunk, max_bytes + 1) if is_compressed else chunk
        if len(body) > max_bytes:
            break
    return bytes(body)


def get_host_name(url: httpx.URL) -> str:
    """The ASCII host name for DNS. `url.host` applies IDNA decoding, which fails on some real names, such as emoji."""
    return url.raw_host.decode()


def get_robots_url(url: httpx.URL) -> httpx.URL:
    return url.copy_with(raw_path=b"/robots.txt", fragment=None, userinfo=b"")
