"""Distinguishes a dead host from a network outage."""

import asyncio
import contextlib
import ipaddress
from collections import deque
from collections.abc import Iterable, Sequence

import httpx

from isid_tui.fetch.client import MAX_CONCURRENT_REQUESTS, HttpClient, get_host_name, get_robots_url
from isid_tui.fetch.cookies import CookieStore
from isid_tui.fetch.errors import LocalAddressError, TransientFetchError, UnknownHostError

_MAX_CONTROL_ATTEMPTS = 8
_LOCAL_SUFFIXES = (".localhost", ".localdomain", ".local", ".lan", ".home", ".home.arpa", ".internal")


async def find_dead_hosts(names: Sequence[str], client: HttpClient, known_live_urls: Iterable[str]) -> set[str]:
    """The `names` that still do not resolve between two successful requests to a control site.

    The control sites are those that responded in this run, then those of `known_live_urls` from previous runs.
    """
    control_sites = _select_control_sites(client, known_live_urls, unresolved_hosts=set(names))
    dead_hosts: set[str] = set()
    if not await _probe_connectivity(client, control_sites):
        return dead_hosts
    for start in range(0, len(names), MAX_CONCURRENT_REQUESTS):
        batch = names[start : start + MAX_CONCURRENT_REQUESTS]
        unresolved_flags = await asyncio.gather(*(_is_unresolved(client, name) for name in batch))
        if not await _probe_connectivity(client, control_sites):
            break
        dead_hosts.update(name for name, is_unresolved in zip(batch, unresolved_flags, strict=True) if is_unresolved)
    return dead_hosts


def _select_control_sites(
    client: HttpClient, known_live_urls: Iterable[str], unresolved_hosts: set[str]
) -> deque[httpx.URL]:
    sites = list(client.last_good_addresses)
    for url in known_live_urls:
        with contextlib.suppress(httpx.InvalidURL, ValueError):
            sites.append(get_robots_url(httpx.URL(url)))
    by_name = {get_host_name(site): site for site in sites}
    return deque(site for name, site in by_name.items() if name not in unresolved_hosts and _is_internet_host(name))


def _is_internet_host(name: str) -> bool:
    """False for an IP literal or a local name, which may work during an outage."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return "." in name and not name.endswith(_LOCAL_SUFFIXES)
    return False


async def _probe_connectivity(client: HttpClient, control_sites: deque[httpx.URL]) -> bool:
    """Whether a control site responds to HTTP, since DNS may be cached. Sites are used round-robin to spread load."""
    for _ in range(min(len(control_sites), _MAX_CONTROL_ATTEMPTS)):
        site = control_sites[0]
        control_sites.rotate(-1)
        with contextlib.suppress(Exception):
            await client.get(site, CookieStore(), _ignore_body)
            return True
    return False


async def _ignore_body(response: httpx.Response) -> bytes:
    return b""


async def _is_unresolved(client: HttpClient, name: str) -> bool:
    try:
        await client.dns.resolve_addresses(name)
    except UnknownHostError:
        return True
    except TransientFetchError, LocalAddressError:
        return False
    return False
