"""Converts a failed request to an error that names the remote and the fix, and omits the token."""

import json
import re
import ssl
from urllib.parse import quote

import httpx

from isid_tui.model.remotes import Remote
from isid_tui.runtime.http_headers import parse_retry_after
from isid_tui.sync.errors import RejectedWrite, RemoteError, TransientRemoteError

MAX_EXCERPT_LENGTH = 200
_JWT_PATTERN = r"eyJ[\w-]{1,200}\.[\w-]{1,200}\.[\w-]*"
_LOGIN_ADVICE = "Check the URL. If a proxy asks for a login, exempt the server's /api/ path from it."


class FailureTranslator:
    """Creates the errors of `remote`. `token_source` names the page of the server that shows the token."""

    def __init__(self, remote: Remote, token_source: str) -> None:
        self._remote = remote
        self._token_advice = f"Add the remote again with the token from {token_source}."

    def format_message(self, problem: str) -> str:
        return f"Remote {self._remote.name}: {problem}"

    def create_excerpt(self, text: str) -> str:
        """Returns the server's `text` as one printable line of bounded length, without the token."""
        token = self._remote.token
        encodings = {token, json.dumps(token)[1:-1], quote(token, safe="", errors="replace")} - {""}
        secret_pattern = "|".join([_JWT_PATTERN, *map(re.escape, sorted(encodings, key=len, reverse=True))])
        # Truncation comes last, since it could cut a token so that the pattern no longer matches.
        line = "".join(char for char in text if char.isprintable() or char.isspace())
        line = " ".join(re.sub(secret_pattern, "[token]", line, flags=re.IGNORECASE).split())
        return line if len(line) <= MAX_EXCERPT_LENGTH else f"{line[:MAX_EXCERPT_LENGTH]}…"

    def create_invalid_token_error(self) -> RemoteError:
        problem = "the token is empty, or contains whitespace or another character that no token has."
        return RemoteError(self.format_message(f"{problem} {self._token_advice}"))

    def translate_exception(self, error: httpx.RequestError) -> RemoteError:
        """Returns the error for a request that received no complete response."""
        url = self._remote.url
        reason = self.create_excerpt(str(error)).rstrip(".") or type(error).__name__
        tls_error = _find_tls_error(error)
        if isinstance(tls_error, ssl.SSLCertVerificationError):
            problem = f"the certificate of {url} is not trusted ({self.create_excerpt(tls_error.verify_message)})."
            advice = "Check the host name. For a private CA, add the remote with --ca-file."
            return RemoteError(self.format_message(f"{problem} {advice}"))
        if isinstance(error, httpx.TimeoutException):
            problem = f"the request to {url} timed out. Check that the server is running, and try again."
        elif isinstance(error, httpx.ProxyError):
            problem = f"the proxy did not connect to {url} ({reason}). Check HTTPS_PROXY and NO_PROXY."
        elif isinstance(error, httpx.ConnectError) and tls_error:
            problem = f"the TLS handshake with {url} failed ({reason}). Check that this port serves https."
        elif isinstance(error, httpx.ConnectError):
            problem = f"cannot connect to {url} ({reason}). Check the URL, the network, and that the server is running."
        else:
            problem = f"the reply from {url} is incomplete ({reason}). Check the server's log, and try again."
        return TransientRemoteError(self.format_message(problem))

    def translate_status(self, response: httpx.Response) -> RemoteError:
        """Returns the error for a `response` whose status is not 2xx."""
        status = response.status_code
        summary = self._summarize_response(response)
        if status in (408, 429) or response.is_server_error:
            message = self.format_message(f"{summary} Try again later. If it persists, check the server's log.")
            return TransientRemoteError(message, parse_retry_after(response.headers))
        if response.has_redirect_location:
            return RemoteError(self.format_message(self._describe_redirect(response)))
        if status in (401, 403):
            advice = _LOGIN_ADVICE if _is_html(response) else f"The token was refused. {self._token_advice}"
            return RemoteError(self.format_message(f"{summary} {advice}"))
        if status in (400, 409, 422) and response.request.method != "GET":
            return RejectedWrite(self.format_message(f"{summary} Make this change on the server instead."))
        return RemoteError(self.format_message(f"{summary} {self._get_url_advice()}"))

    def create_malformed_reply_error(self, response: httpx.Response, reason: str) -> RemoteError:
        """Returns the error for a 2xx `response` that could not be decoded because of `reason`."""
        request = self._describe_request(response)
        if _is_html(response):
            problem = f"{request} returned an HTML page, such as a login page, instead of JSON. {_LOGIN_ADVICE}"
        else:
            problem = f"{request} returned a malformed reply ({self.create_excerpt(reason)}). {self._get_url_advice()}"
        return RemoteError(self.format_message(problem))

    def create_version_error(self, minimum_version: str) -> RemoteError:
        problem = f"the server is older than {self._remote.kind} {minimum_version}, which isid requires."
        return RemoteError(self.format_message(f"{problem} Upgrade the server."))

    def _get_url_advice(self) -> str:
        return f"Check that {self._remote.url} is the base URL of a current {self._remote.kind} server."

    def _describe_request(self, response: httpx.Response) -> str:
        return f"{response.request.method} {self.create_excerpt(response.request.url.path)}"

    def _summarize_response(self, response: httpx.Response) -> str:
        body = "an HTML page" if _is_html(response) else self.create_excerpt(response.text)
        return f"{self._describe_request(response)} returned HTTP {response.status_code} ({body or 'no body'})."

    def _describe_redirect(self, response: httpx.Response) -> str:
        assert response.next_request
        target = str(response.next_request.url.copy_with(userinfo=b"", query=None, fragment=None))
        api_path = response.request.url.path.removeprefix(httpx.URL(self._remote.url).path.rstrip("/"))
        advice = _LOGIN_ADVICE
        if target.endswith(api_path):
            base_url = self.create_excerpt(target.removesuffix(api_path))
            advice = f"If that is your server, add the remote with the URL {base_url}"
        return f"{self._remote.url} redirects to {self.create_excerpt(target)}, and isid follows no redirect. {advice}"


def _is_html(response: httpx.Response) -> bool:
    return response.text.lstrip("\ufeff \t\r\n").startswith("<")


def _find_tls_error(error: BaseException | None) -> ssl.SSLError | None:
    while error is not None and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error
