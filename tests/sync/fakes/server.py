"""The HTTP server, the state and the fault hooks that the fakes share."""

import contextlib
import itertools
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from isid_tui.model.remotes import Remote

TOKEN = "synthetic-token-5f3a9c1e7b"
START_TIME = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass
class FakeLink:
    """A stored bookmark. An empty `url` makes it a note. `ai_tags` are the tags that Karakeep attached itself."""

    id: str
    url: str
    tags: list[str]
    created: datetime
    modified: datetime
    title: str = ""
    description: str = ""
    notes: str = ""
    private: bool = False
    unread: bool = False
    archived: bool = False
    favorite: bool = False
    ai_tags: set[str] = field(default_factory=set)


@dataclass
class FakeRequest:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: object


@dataclass
class FakeResponse:
    """`body` is sent as it is if it is bytes, and otherwise as JSON."""

    status: int = 200
    body: object = b""
    headers: dict[str, str] = field(default_factory=dict)


# A hook returns this to close the connection without a response.
DISCONNECT = FakeResponse(0)


class FakeServer:
    """A running server. Tests read and edit `links` (by id) directly, and `requests` logs each request.

    `before_request(request)` and `after_request(request, response)` may edit the state. If one returns a
    `FakeResponse`, that is sent instead: from `before_request`, the request has no effect.
    """

    KIND = None
    # Each route is a method, a regular expression for the path, and the name of the handler.
    ROUTES = ()

    def __init__(self, path_prefix="", ssl_context=None):
        self.token = TOKEN
        self.links = {}
        # The id of each tag by its name, including unused tags.
        self.tag_ids = {}
        self.requests = []
        self.before_request = lambda request: None
        self.after_request = lambda request, response: None
        self._path_prefix = path_prefix
        self._link_numbers = itertools.count(1)
        self._tag_numbers = itertools.count(1)
        self._ticks = itertools.count()
        self._http_server = _LoopbackServer(self, ssl_context)
        self.url = f"{'https' if ssl_context else 'http'}://127.0.0.1:{self._http_server.server_port}{path_prefix}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        self._http_server.stop()

    def create_remote(self, name="home", **fields):
        return Remote(**{"name": name, "url": self.url, "kind": self.KIND, "token": self.token} | fields)

    def add_link(self, url, tags=(), **fields):
        """Stores a link that is newer than all others, and returns it. `fields` are those of `FakeLink`."""
        now = self.advance_clock()
        defaults = {"created": now, "modified": now, "title": f"Title of {url or 'a note'}"}
        link = FakeLink(self.create_link_id(), url, list(tags), **defaults | fields)
        self.links[link.id] = link
        self.register_tags(link.tags)
        return link

    def find_link(self, url):
        return next((link for link in self.links.values() if link.url == url), None)

    def list_writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def advance_clock(self):
        return START_TIME + timedelta(hours=next(self._ticks))

    def create_link_id(self):
        return str(next(self._link_numbers))

    def register_tags(self, names=None):
        """Gives an id to each of `names`. The default covers the tags that a test added to `links` directly."""
        if names is None:
            names = [name for link in self.links.values() for name in link.tags]
        for name in names:
            if name not in self.tag_ids:
                self.tag_ids[name] = str(next(self._tag_numbers))

    def find_tag_name(self, tag_id):
        return next((name for name, each_id in self.tag_ids.items() if each_id == tag_id), None)

    def remove_tag(self, name):
        """Deletes the tag `name`, even if links have it."""
        del self.tag_ids[name]
        for link in self.links.values():
            link.tags = [tag for tag in link.tags if tag != name]

    def check_authorization(self, request):
        """Returns the response that refuses `request`, or None."""
        raise NotImplementedError

    def handle_request(self, request):
        self.requests.append(request)
        if isinstance(response := self.before_request(request), FakeResponse):
            return response
        response = self._route_request(request)
        replacement = self.after_request(request, response)
        return replacement if isinstance(replacement, FakeResponse) else response

    def _route_request(self, request):
        for method, pattern, handler_name in self.ROUTES:
            if method == request.method and (match := re.fullmatch(self._path_prefix + pattern, request.path)):
                return self.check_authorization(request) or getattr(self, handler_name)(request, *match.groups())
        return FakeResponse(404, b"<html><h1>Not Found</h1></html>", {"Content-Type": "text/html"})


class _LoopbackServer(ThreadingHTTPServer):
    def __init__(self, fake, ssl_context):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.fake = fake
        self.is_stopped = False
        if ssl_context:
            self.socket = ssl_context.wrap_socket(self.socket, server_side=True)
        self._thread = threading.Thread(target=self._serve_until_stopped, daemon=True)
        self._thread.start()

    def _serve_until_stopped(self):
        while not self.is_stopped:
            self.handle_request()
        self.server_close()

    def stop(self):
        """Wakes the thread with a connection, because `shutdown` would wait for a poll interval."""
        if not self.is_stopped:
            self.is_stopped = True
            with contextlib.suppress(OSError):
                socket.create_connection(self.server_address).close()
            self._thread.join()


class _RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def respond_to_request(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        body = json.loads(content) if content else None
        request = FakeRequest(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        response = DISCONNECT if self.server.is_stopped else self.server.fake.handle_request(request)
        if response is DISCONNECT:
            self.close_connection = True
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(content))} | response.headers
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond_to_request

    def log_message(self, *arguments):
        pass
