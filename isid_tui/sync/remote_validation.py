"""Validates the settings of a new remote. No error repeats the invalid value, which may contain a secret."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import RemoteKind

_NAME_PATTERN = re.compile(r"\w[\w.-]{0,39}")
_API_SUFFIX = re.compile(r"(/api(/v1)?)?/*$")
_EXAMPLE_URL = "https://links.example.org"


def check_name(name: str) -> None:
    if not _NAME_PATTERN.fullmatch(name):
        raise IsidError("A remote's name has up to 40 letters, digits, dots, hyphens or underscores, as in home.")


def parse_kind(kind: str) -> RemoteKind:
    if kind.lower() not in RemoteKind:
        raise IsidError(f"A remote's kind is one of: {', '.join(RemoteKind)}.")
    return RemoteKind(kind.lower())


def normalize_url(url: str) -> str:
    """Returns the server's base URL, without the API's path, a default port or a trailing slash."""
    parts = _split_url(url.strip())
    if parts is None:
        raise IsidError(f"The URL is invalid. Give the address of the server's start page, as in {_EXAMPLE_URL}.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise IsidError(
            "The URL must have no user name, password, query or fragment, since it is displayed and stored in the "
            f"library. Give it as in {_EXAMPLE_URL}; the token is entered separately."
        )
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{_API_SUFFIX.sub('', parts.path, count=1)}"


def _split_url(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_valid and url.isprintable() and " " not in url else None


def is_unencrypted(url: str) -> bool:
    """Whether requests to the normalized `url` leave this machine without TLS."""
    parts = urlsplit(url)
    return parts.scheme != "https" and not is_loopback(parts.hostname or "")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def normalize_token(token: str, kind: RemoteKind) -> str:
    """Shaarli's secret is only a signing key. Any other token is sent in a header, and so must be ASCII."""
    token = token.strip()
    if not token:
        raise IsidError(f"The token is empty. Copy it from the settings of {kind}.")
    if not token.isprintable() or not (token.isascii() or kind is RemoteKind.SHAARLI):
        raise IsidError(f"The token has a line break or another invalid character. Copy it again from {kind}.")
    return token
