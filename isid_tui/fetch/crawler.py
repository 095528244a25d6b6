"""Crawls many hosts concurrently, and assigns one status to each page."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from urllib.parse import urlsplit

import httpx

from isid_tui.fetch import content
from isid_tui.fetch.client import FetchResponse, HttpClient, create_direct_transport
from isid_tui.fetch.cookies import CookieStore
from isid_tui.fetch.dns import DnsResolver, Resolver, resolve_host
from isid_tui.fetch.errors import LocalAddressError, PermanentFetchError, UnknownHostError
from isid_tui.fetch.outages import find_dead_hosts
from isid_tui.fetch.redirects import follow_redirects
from isid_tui.fetch.robots import RobotsPolicy
from isid_tui.fetch.threads import run_in_daemon_thread
from isid_tui.library.pages import DNS_LOOKUP_FAILED, NO_SUCH_HOST, FetchedPage, FetchStatus
from isid_tui.runtime.progress import checkpoint
from isid_tui.text.escaping import sanitize_line

_MAX_CONCURRENT_EXTRACTIONS = 4
_EXTRACTION_TIMEOUT_SECONDS = 60
_CHECKPOINT_INTERVAL_SECONDS = 0.1
_MAX_DETAIL_LENGTH = 80


class Crawler:
    """Downloads pages, with at least `delay` seconds between requests to a host and `timeout` seconds for each.

    `allow_local` permits local network addresses. `resolver` and `transport` perform the DNS and HTTP requests.
    """

    def __init__(
        self,
        delay: float,
        timeout: float,
        allow_local: bool,
        resolver: Resolver = resolve_host,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._transport = transport or create_direct_transport()
        self._client = HttpClient(DnsResolver(resolver, timeout, allow_local), self._transport, delay, timeout)
        self._dead_hosts: set[str] = set()
        self._robots = RobotsPolicy(self._client, self._dead_hosts)
        self._extraction_semaphore = asyncio.Semaphore(_MAX_CONCURRENT_EXTRACTIONS)

    async def crawl(
        self, urls: Sequence[str], store_page: Callable[[FetchedPage], None], known_live_urls: Iterable[str] = ()
    ) -> None:
        """Calls `store_page` for each of `urls`. `known_live_urls`, from previous runs, help to rule out an outage."""
        async with self._transport:
            crawl_task = asyncio.create_task(self._crawl_urls(urls, store_page, known_live_urls))
            try:
                while not crawl_task.done():
                    checkpoint()
                    await asyncio.wait([crawl_task], timeout=_CHECKPOINT_INTERVAL_SECONDS)
                crawl_task.result()
            finally:
                crawl_task.cancel()
                await asyncio.gather(crawl_task, return_exceptions=True)

    async def fetch_page(self, url: str) -> FetchedPage:
        """Converts every error to a page status, except `UnknownHostError` for a host that is not confirmed dead."""
        try:
            return await self._download_page(url)
        except UnknownHostError as error:
            if error.name not in self._dead_hosts:
                raise
            return FetchedPage(url, FetchStatus.DEAD, NO_SUCH_HOST)
        except LocalAddressError as error:
            return FetchedPage(url, FetchStatus.REFUSED, str(error))
        except PermanentFetchError as reason:
            return FetchedPage(url, FetchStatus.SKIPPED, str(reason))
        except TimeoutError, httpx.TimeoutException:
            return FetchedPage(url, FetchStatus.FAILED, "timed out")
        except Exception as error:
            detail = sanitize_line(str(error)[:_MAX_DETAIL_LENGTH])
            return FetchedPage(url, FetchStatus.FAILED, detail or type(error).__name__)

    async def _crawl_urls(
        self, urls: Sequence[str], store_page: Callable[[FetchedPage], None], known_live_urls: Iterable[str]
    ) -> None:
        """URLs with unresolved hosts are retried once at the end, when an outage can best be ruled out."""
        unresolved_hosts: dict[str, str] = {}

        async def fetch_or_defer(url: str) -> None:
            try:
                store_page(await self.fetch_page(url))
            except UnknownHostError as error:
                unresolved_hosts[url] = error.name

        async def fetch_or_fail(url: str) -> None:
            try:
                store_page(await self.fetch_page(url))
            except UnknownHostError:
                store_page(FetchedPage(url, FetchStatus.FAILED, DNS_LOOKUP_FAILED))

        await self._visit_all(urls, fetch_or_defer)
        if unresolved_hosts:
            names = sorted(set(unresolved_hosts.values()))
            self._dead_hosts.update(await find_dead_hosts(names, self._client, known_live_urls))
            self._robots.clear_failures()
            await self._visit_all(list(unresolved_hosts), fetch_or_fail)

    async def _visit_all(self, urls: Sequence[str], visit: Callable[[str], Awaitable[None]]) -> None:
        by_host: dict[str | None, list[str]] = defaultdict(list)
        for url in urls:
            by_host[urlsplit(url).hostname].append(url)

        async def visit_host(host_urls: list[str]) -> None:
            for url in host_urls:
                await visit(url)
                # A page that robots.txt rejects never suspends, so yield to the other hosts.
                await asyncio.sleep(0)

        try:
            async with asyncio.TaskGroup() as task_group:
                for host_urls in by_host.values():
                    # A new host waits on the semaphore behind the active hosts, so that their pages come first.
                    async with self._client.semaphore:
                        task_group.create_task(visit_host(host_urls))
                    await asyncio.sleep(0)
        except ExceptionGroup as errors:
            # These come from `store_page`: the run was cancelled, or a page could not be stored.
            raise errors.exceptions[0] from None

    async def _download_page(self, url: str) -> FetchedPage:
        response = await follow_redirects(httpx.URL(url), self._get_if_allowed)
        if response.status in (404, 410):
            return FetchedPage(url, FetchStatus.DEAD, f"HTTP {response.status}")
        if not httpx.codes.is_success(response.status):
            return FetchedPage(url, FetchStatus.FAILED, f"HTTP {response.status}")
        # Holding the semaphore applies backpressure, so that downloads do not outpace extraction.
        async with self._client.semaphore, self._extraction_semaphore, asyncio.timeout(_EXTRACTION_TIMEOUT_SECONDS):
            return await run_in_daemon_thread(lambda: content.extract_page(url, response))

    async def _get_if_allowed(self, url: httpx.URL, cookies: CookieStore) -> FetchResponse:
        await self._robots.check_url(url)
        return await self._client.get(url, cookies, content.read_html)
