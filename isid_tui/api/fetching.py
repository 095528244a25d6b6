"""Selects the pages to download, stores them as they arrive, and counts the outcomes."""

import asyncio
from collections import Counter
from pathlib import Path

from isid_tui.api.tables.table import AnyTable
from isid_tui.library import pages
from isid_tui.library.pages import FetchedPage
from isid_tui.model.errors import IsidError
from isid_tui.runtime.progress import report_progress
from isid_tui.text.escaping import sanitize_http_url

_PROGRESS_STEP = "Fetching pages"


def fetch_pages(
    urls: AnyTable,
    page_file: Path,
    limit: int | None = None,
    delay: float = 1.0,
    timeout: float = 20.0,
    allow_local: bool = False,
    again: bool = False,
) -> Counter[str]:
    """Downloads at most `limit` of `urls` into `page_file`, and returns the page count of each outcome.

    Pages with a final status from a previous run are skipped unless `again`. `delay` is the minimum time between
    requests to one host and `timeout` the limit for one request, both in seconds. Hosts with loopback, private or link-
    local addresses are rejected unless `allow_local`.
    """
    try:
        from isid_tui.fetch.crawler import Crawler
    except ModuleNotFoundError as error:
        raise IsidError(f'Fetching needs {error.name}. In the isid checkout, run: pip install ".[fetch]"') from None

    web_urls = [url for url in urls.column("url") if sanitize_http_url(url)]
    with pages.open_page_database(page_file, write=True) as database:
        stored_pages = pages.read_page_statuses(database)
        pending_urls = web_urls if again else _list_pending_urls(web_urls, stored_pages)
        selected_urls = pending_urls[:limit] if limit else pending_urls
        outcomes = Counter(
            {"fetched before": len(web_urls) - len(pending_urls), "not a web address": len(urls) - len(web_urls)}
        )
        finished_count = 0

        def store_page(page: FetchedPage) -> None:
            nonlocal finished_count
            pages.save_page(database, page)
            outcomes[f"{page.status}: {page.detail}" if page.detail else "kept"] += 1
            finished_count += 1
            report_progress(_PROGRESS_STEP, finished_count / len(selected_urls))

        report_progress(_PROGRESS_STEP, 0)
        crawler = Crawler(delay, timeout, allow_local)
        asyncio.run(crawler.crawl(selected_urls, store_page, _list_reachable_urls(web_urls, stored_pages)))
    return +outcomes


def _list_pending_urls(urls: list[str], stored_pages: dict[str, FetchedPage]) -> list[str]:
    """Returns the URLs without a final status.

    Unattempted URLs come first, so that persistent failures cannot exhaust `limit` or a host's failure budget.
    """
    unattempted_urls = []
    retry_urls = []
    for url in urls:
        page = stored_pages.get(url)
        if page is None or page.detail == pages.HOST_PAUSED:
            unattempted_urls.append(url)
        elif not page.status.is_conclusive or page.detail == pages.NO_SUCH_HOST:
            # A host name may resolve again later, and retrying costs only a DNS lookup.
            retry_urls.append(url)
    return unattempted_urls + retry_urls


def _list_reachable_urls(urls: list[str], stored_pages: dict[str, FetchedPage]) -> list[str]:
    """Returns the URLs whose hosts have responded before. Limited to `urls`, so no other host is contacted."""
    known_pages = (stored_pages[url] for url in urls if url in stored_pages)
    return [page.url for page in known_pages if page.status.is_conclusive and page.detail != pages.NO_SUCH_HOST]
