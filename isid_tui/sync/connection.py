"""Creates the HTTP client of a remote: its URL checks, certificate verification, proxy and timeouts."""

import ssl

import httpx
import truststore

from isid_tui.model.remotes import Remote
from isid_tui.sync.errors import RemoteError
from isid_tui.sync.remote_validation import is_loopback, is_unencrypted

CONNECT_TIMEOUT_SECONDS = 10.0
# A small server takes about a minute to serialize a large account.
READ_TIMEOUT_SECONDS = 120.0


def create_http_client(remote: Remote, auth: httpx.Auth) -> httpx.Client:
    """Returns a client for the base URL of `remote` that follows no redirect."""
    url = _parse_base_url(remote)
    if is_unencrypted(str(url)) and not remote.allows_http:
        raise RemoteError(
            f"Remote {remote.name}: {remote.url} would receive the token unencrypted. "
            "Use an https URL, or add the remote with --allow-http."
        )
    ssl_context = _create_ssl_context(remote)
    try:
        return httpx.Client(
            base_url=url,
            auth=auth,
            headers={"Accept": "application/json", "User-Agent": "isid"},
            verify=ssl_context,
            follow_redirects=False,
            timeout=httpx.Timeout(READ_TIMEOUT_SECONDS, connect=CONNECT_TIMEOUT_SECONDS),
            # A proxy can read the token of a plain HTTP request, but not inside a TLS tunnel.
            trust_env=url.scheme == "https" and not is_loopback(url.host),
        )
    except ImportError, ValueError, httpx.InvalidURL:
        raise RemoteError(
            f"Remote {remote.name}: the environment names a proxy that isid cannot use. "
            "Set HTTPS_PROXY to an http or https URL, and unset ALL_PROXY."
        ) from None


def _parse_base_url(remote: Remote) -> httpx.URL:
    try:
        url = httpx.URL(remote.url)
        # The socket module raises UnicodeError for an empty or overlong label.
        url.raw_host.decode().encode("idna")
        has_origin = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16
    except httpx.InvalidURL, UnicodeError:
        has_origin = False
    if not has_origin or url.userinfo or url.query or url.fragment:
        # The message omits the URL, which may contain a password.
        raise RemoteError(
            f"Remote {remote.name}: the URL is invalid. Use the server's base URL, such as "
            "https://links.example.org, without a user name, password, query or fragment."
        )
    return url


def _create_ssl_context(remote: Remote) -> ssl.SSLContext:
    if not remote.ca_file:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context = ssl.create_default_context(cafile=remote.ca_file)
    except OSError:
        raise RemoteError(
            f"Remote {remote.name}: {remote.ca_file} is not a readable PEM certificate. "
            "Restore the file, or add the remote with another --ca-file."
        ) from None
    # Strict mode rejects a CA without a key usage extension, which is what `openssl req -x509` creates.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
