"""DNS resolution that rejects local network addresses, to prevent server-side request forgery (SSRF)."""

import asyncio
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import zip_longest

from isid_tui.fetch.errors import LocalAddressError, TransientFetchError, UnknownHostError
from isid_tui.fetch.threads import run_in_daemon_thread
from isid_tui.library.pages import DNS_LOOKUP_FAILED

Resolver = Callable[[str], Awaitable[list[str]]]
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_NO_ADDRESS_ERRNOS = (socket.EAI_NONAME, socket.EAI_NODATA)


async def resolve_host(name: str) -> list[str]:
    records = await run_in_daemon_thread(lambda: socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
    return list(dict.fromkeys(str(address[0]) for *_, address in records))


@dataclass(frozen=True)
class DnsResolver:
    resolver: Resolver
    timeout: float
    allow_local: bool

    async def resolve_addresses(self, name: str) -> list[str]:
        """The validated IP addresses to try, in order. Connecting to these directly prevents DNS rebinding."""
        try:
            async with asyncio.timeout(self.timeout):
                addresses = await self.resolver(name)
        except OSError as error:
            if isinstance(error, socket.gaierror) and error.errno in _NO_ADDRESS_ERRNOS:
                raise UnknownHostError(name) from error
            raise TransientFetchError(DNS_LOOKUP_FAILED) from error
        if not self.allow_local and not all(map(_is_public, addresses)):
            raise LocalAddressError("a loopback, private or link-local address")
        return _interleave_families(addresses)


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if embedded := _get_embedded_ipv4(address):
            return _is_public(str(embedded))
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def _get_embedded_ipv4(address: ipaddress.IPv6Address) -> ipaddress.IPv4Address | None:
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def _interleave_families(addresses: list[str]) -> list[str]:
    """Alternates IPv6 and IPv4 (RFC 8305), since a broken route affects every address of one family."""
    families: dict[bool, list[str]] = {}
    for address in addresses:
        families.setdefault(":" in address, []).append(address)
    return [address for pair in zip_longest(*families.values()) for address in pair if address]
