"""Enforces each site's robots.txt, which is downloaded once per run."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Container
from functools import partial

import httpx
from protego import Protego

from isid_tui.fetch.client import USER_AGENT, HttpClient, get_host_name, get_robots_url, read_limited_body
from isid_tui.fetch.errors import LocalAddressError, PermanentFetchError, TransientFetchError, UnknownHostError
from isid_tui.fetch.redirects import follow_redirects

_MAX_CRAWL_DELAY_SECONDS = 30
_MAX_ROBOTS_BYTES = 500 << 10  # The minimum parsing limit in RFC 9309.
# Every spelling of the directive that Protego accepts.
_USER_AGENT_LINE = re.compile(r"\s*user(?:-|\s*)agent(?:\s*:|\s)(?P<value>[^#]*)", re.IGNORECASE)
# A version or a comment may follow the token, as in `isid/1.0`.
_AGENT_TOKEN = re.compile(rf"{USER_AGENT}(?![\w.-])", re.IGNORECASE)


class RobotsPolicy:
    """`dead_hosts` contains the host names that are confirmed dead."""

    def __init__(self, client: HttpClient, dead_hosts: Container[str]) -> None:
        self._client = client
        self._dead_hosts = dead_hosts
        self._locks: dict[httpx.URL, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._rules: dict[httpx.URL, Protego] = {}
        self._failures: dict[httpx.URL, Exception] = {}

    async def check_url(self, url: httpx.URL) -> None:
        """Raises PermanentFetchError if robots.txt disallows `url`. Applies its crawl delay to the rate limiter."""
        rules = await self._get_rules(get_robots_url(url))
        delay = rules.crawl_delay(USER_AGENT) or 0
        if delay > _MAX_CRAWL_DELAY_SECONDS:
            raise PermanentFetchError(f"robots.txt asks for over {_MAX_CRAWL_DELAY_SECONDS} s between pages")
        self._client.get_rate_limiter(url).set_min_delay(delay)
        if not rules.can_fetch(str(url), USER_AGENT):
            raise PermanentFetchError("robots.txt forbids it")

    def clear_failures(self) -> None:
        self._failures.clear()

    async def _get_rules(self, rules_url: httpx.URL) -> Protego:
        async with self._locks[rules_url]:
            # A site that is down costs one timeout, not one for each of its pages.
            if rules_url in self._failures:
                raise self._failures[rules_url].with_traceback(None)
            if rules_url not in self._rules:
                try:
                    self._rules[rules_url] = _parse_rules(await self._download_rules(rules_url))
                except Exception as error:
                    self._failures[rules_url] = error
                    raise
            return self._rules[rules_url]

    async def _download_rules(self, rules_url: httpx.URL) -> str:
        """The text of robots.txt, or "" if there is none or it redirects to an unusable location."""
        try:
            response = await follow_redirects(rules_url, partial(self._client.get, read_body=_read_rules))
        except PermanentFetchError:
            return ""
        except LocalAddressError:
            was_redirected = rules_url in self._client.last_good_addresses
            if was_redirected:
                return ""
            raise
        except UnknownHostError as error:
            if error.name != get_host_name(rules_url) and error.name in self._dead_hosts:
                return ""
            raise
        if response.status >= 500 or response.status in (408, 429):
            raise TransientFetchError(f"robots.txt gave HTTP {response.status}")
        return response.body.decode("utf-8-sig", "replace")


def _parse_rules(text: str) -> Protego:
    return Protego.parse("\n".join(map(_normalize_user_agent, text.splitlines())))


def _normalize_user_agent(line: str) -> str:
    """Rewrites the value of a `User-agent` line to `*`, `USER_AGENT` or `other`. Other lines are returned unchanged.

    RFC 9309 matches the whole product token, case-insensitively, whereas Protego also matches a prefix of `USER_AGENT`.
    """
    directive = _USER_AGENT_LINE.match(line)
    if directive is None:
        return line
    value = directive["value"].strip()
    if value == "*":
        return line
    return f"User-agent: {USER_AGENT if _AGENT_TOKEN.match(value) else 'other'}"


async def _read_rules(response: httpx.Response) -> bytes:
    body = await read_limited_body(response, _MAX_ROBOTS_BYTES)
    if len(body) <= _MAX_ROBOTS_BYTES:
        return body
    # A truncated rule would match more paths than the complete one.
    complete_lines, _, _ = body[:_MAX_ROBOTS_BYTES].rpartition(b"\n")
    return complete_lines
