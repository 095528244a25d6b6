"""One loopback HTTP server that serves every test host, and a DNS stub."""

import contextlib
import ipaddress
import socket
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from isid_tui.api import Table
from isid_tui.api.fetching import fetch_pages
from isid_tui.library import pages


def build_article(sentence, encoding="utf-8"):
    page = f"<html><body><nav>Menu</nav><article><p>{sentence * 8}</p></article><script>hidden()</script></body></html>"
    return page.encode(encoding)


ENGLISH = build_article("The walrus sleeps on the ice, and the fishermen watch it from their boats. ")


@dataclass
class Reply:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = ENGLISH
    streams_forever: bool = False


def redirect(location):
    return Reply(302, {"Location": location})


@dataclass
class Request:
    target: str
    time: float
    headers: Message


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, _, _ = self.headers["Host"].partition(":")
        reply = self.server.get_reply(host + self.path, self.headers)
        self.send_response_only(reply.status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | reply.headers).items():
            for field_value in value if isinstance(value, list) else [value]:
                self.send_header(name, field_value)
        with contextlib.suppress(OSError):
            self.end_headers()
            self.wfile.write(reply.body)
            while reply.streams_forever:
                self.wfile.write(b" ")
                time.sleep(0.1)


class Web(ThreadingHTTPServer):
    """A target is a host and a path, such as `a.test/page`. Names that begin with `gone` have no address."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.dns_queries = []
        self.can_resolve = lambda name: True
        self.page_file = Path("pages.sqlite")
        self._replies = {}

    def serve(self, target, *replies):
        """The last reply is repeated. A reply may be a function of the request headers."""
        self._replies[target] = list(replies)

    def get_reply(self, target, headers):
        self.requests.append(Request(target, time.monotonic(), headers))
        default_reply = Reply(404) if target.endswith("/robots.txt") else Reply()
        replies = self._replies.get(target, [default_reply])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        return reply(headers) if callable(reply) else reply

    def getaddrinfo(self, name, *_, **__):
        name.encode("idna")  # As the real one does, which refuses some names.
        if not is_address(name):
            self.dns_queries.append(name)
            if name.startswith("gone") or "%" in name or not self.can_resolve(name):
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))]

    def url(self, target):
        host, _, path = target.partition("/")
        return f"http://{host}:{self.server_port}/{path}"

    def get_requested_targets(self):
        return [request.target for request in self.requests]

    def fetch(self, *targets, **options):
        urls = Table.from_rows(["url"], [{"url": self.url(target)} for target in targets])
        return fetch_pages(urls, self.page_file, **{"allow_local": True, "delay": 0, **options})

    def get_targets_with_status(self, status):
        urls = pages.find_urls_with_status(self.page_file, status)
        return {url.removeprefix("http://").replace(f":{self.server_port}", "") for url in urls}

    def read_texts(self):
        return [text for batch in pages.iter_text_batches(self.page_file) for _, _, text in batch]


def is_address(name):
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
