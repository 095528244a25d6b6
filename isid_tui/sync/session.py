"""Sends JSON requests to one remote, validates the replies, and retries reads."""

import re
import threading
import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

import httpx
import msgspec

from isid_tui.model.remotes import Remote
from isid_tui.runtime.progress import checkpoint
from isid_tui.sync.connection import create_http_client
from isid_tui.sync.errors import RejectedWrite, TransientRemoteError
from isid_tui.sync.failures import FailureTranslator

# The delay before each retry of a read, unless the response has a Retry-After header.
RETRY_DELAYS_SECONDS = (0.5, 2.0)
MAX_RETRY_AFTER_SECONDS = 60
_POLL_SECONDS = 0.05

type QueryParameters = Mapping[str, str | int]


class TokenAuth(httpx.Auth):
    """Sends `token` in the Authorization header, after `scheme`."""

    def __init__(self, scheme: str, token: str, failures: FailureTranslator) -> None:
        # httpx would quote an invalid header value in its exception.
        if not re.fullmatch(r"[!-~]+", token):
            raise failures.create_invalid_token_error()
        self._header = f"{scheme} {token}"

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        request.headers["Authorization"] = self._header
        yield request


class RemoteSession:
    """The connection to `remote`. Each `path` is relative to its base URL.

    `not_found_pattern` matches the body of the server's own 404 for an unknown id, and not that of a proxy.
    """

    def __init__(self, remote: Remote, auth: httpx.Auth, failures: FailureTranslator, not_found_pattern: str) -> None:
        self._failures = failures
        self._not_found_pattern = not_found_pattern
        self._client = create_http_client(remote, auth)

    def close(self) -> None:
        self._client.close()

    def read_json[Reply](self, path: str, reply_type: type[Reply], parameters: QueryParameters | None = None) -> Reply:
        """Sends a GET request, and returns its reply as `reply_type`."""
        return self._decode_reply(self._get_with_retries(path, parameters), reply_type)

    def find_record[Reply](self, path: str, reply_type: type[Reply]) -> Reply | None:
        """Like `read_json`, but returns None if the server says that the id in `path` is unknown."""
        response = self._get_with_retries(path)
        return None if self._is_unknown_id(response) else self._decode_reply(response, reply_type)

    def has_route(self, path: str) -> bool:
        """Returns whether a GET request for `path` has another status than 404."""
        return self._get_with_retries(path).status_code != 404

    def write_json(self, method: str, path: str, body: object = None) -> None:
        """Sends one request. It is neither retried nor cancelled."""
        response = self._send_request(method, path, json=body)
        if self._is_unknown_id(response):
            raise RejectedWrite(self._failures.format_message("the link or tag was deleted meanwhile. Pull again."))
        if response.status_code != 204:
            self._decode_reply(response, dict[str, Any])

    def _get_with_retries(self, path: str, parameters: QueryParameters | None = None) -> httpx.Response:
        send = partial(self._send_request, "GET", path, params=parameters)
        for default_delay in RETRY_DELAYS_SECONDS:
            try:
                return _call_cancellably(send)
            except TransientRemoteError as error:
                delay = default_delay if error.retry_after is None else error.retry_after
                if delay > MAX_RETRY_AFTER_SECONDS:
                    raise
            _sleep_cancellably(delay)
        return _call_cancellably(send)

    def _send_request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Raises for a transport error or a transient status, and returns any other response."""
        try:
            response = self._client.request(method, path, **options)
        except httpx.RequestError as error:
            failure = self._failures.translate_exception(error)
        else:
            if response.is_success:
                return response
            failure = self._failures.translate_status(response)
            if not isinstance(failure, TransientRemoteError):
                return response
        # Raised outside the handler, so that it has no reference to httpx's exception and its request headers.
        raise failure

    def _is_unknown_id(self, response: httpx.Response) -> bool:
        return response.status_code == 404 and re.search(self._not_found_pattern, response.text) is not None

    def _decode_reply[Reply](self, response: httpx.Response, reply_type: type[Reply]) -> Reply:
        if not response.is_success:
            raise self._failures.translate_status(response)
        try:
            return msgspec.json.decode(response.content, type=reply_type)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            reason = str(error)
        raise self._failures.create_malformed_reply_error(response, reason)


def _call_cancellably[Result](function: Callable[[], Result]) -> Result:
    """Calls `function` in a daemon thread, which is abandoned on cancellation: a socket read has no checkpoint."""
    future: Future[Result] = Future()

    def run_function() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    checkpoint()
    threading.Thread(target=run_function, daemon=True).start()
    while not wait([future], _POLL_SECONDS).done:
        checkpoint()
    return future.result()


def _sleep_cancellably(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (remaining_seconds := deadline - time.monotonic()) > 0:
        checkpoint()
        time.sleep(min(remaining_seconds, _POLL_SECONDS))
