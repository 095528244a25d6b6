"""A fake of Shaarli 0.12, for the tests that inject faults."""

import base64
import hmac
import json
import re
import time
from datetime import datetime
from email.utils import formatdate

from fakes.server import FakeResponse, FakeServer
from isid_tui.model.remotes import RemoteKind

NO_LINK = FakeResponse(404, "Link not found")


class FakeShaarli(FakeServer):
    """Its clock is `clock_offset_seconds` ahead. The API's description is a link's `notes`."""

    KIND = RemoteKind.SHAARLI
    ROUTES = (
        ("GET", "/api/v1/info", "get_info"),
        ("GET", "/api/v1/links", "list_bookmarks"),
        ("POST", "/api/v1/links", "create_bookmark"),
        ("GET", r"/api/v1/links/(\d+)", "get_bookmark"),
        ("PUT", r"/api/v1/links/(\d+)", "replace_bookmark"),
        ("DELETE", r"/api/v1/links/(\d+)", "delete_bookmark"),
    )

    def __init__(self, **options):
        self.clock_offset_seconds = 0
        super().__init__(**options)

    def create_link_id(self):
        """Reuses the id of the newest link after its deletion."""
        return str(max(map(int, self.links), default=-1) + 1)

    def check_authorization(self, request):
        now = time.time() + self.clock_offset_seconds
        message, _, signature = request.headers.get("Authorization", "").removeprefix("Bearer ").rpartition(".")
        digest = hmac.digest(self.token.encode(), message.encode(), "sha512")
        if signature == base64.urlsafe_b64encode(digest).decode().rstrip("="):
            claims = json.loads(base64.urlsafe_b64decode(message.split(".")[1] + "=="))
            if 0 <= now - claims["iat"] <= 540:
                return None
        return FakeResponse(401, "Not authorized", {"Date": formatdate(now, usegmt=True)})

    def get_info(self, request):
        return FakeResponse(200, {"global_counter": len(self.links)})

    def list_bookmarks(self, request):
        links = sorted(self.links.values(), key=lambda link: link.created, reverse=True)
        limit = request.query.get("limit", "20")
        return FakeResponse(200, [*map(self._format_bookmark, links if limit == "all" else links[: int(limit)])])

    def create_bookmark(self, request):
        if duplicate := self.find_link(clean_url(request.body.get("url", "")) or None):
            return FakeResponse(409, self._format_bookmark(duplicate))
        link = self.add_link("")
        if "created" in request.body:
            link.created = datetime.fromisoformat(request.body["created"])
        return FakeResponse(201, self.replace_bookmark(request, link.id).body)

    def get_bookmark(self, request, link_id):
        return FakeResponse(200, self._format_bookmark(self.links[link_id])) if link_id in self.links else NO_LINK

    def replace_bookmark(self, request, link_id):
        """Resets each omitted field."""
        if not (link := self.links.get(link_id)):
            return NO_LINK
        url = clean_url(request.body.get("url", ""))
        if url and any(other.url == url and other is not link for other in self.links.values()):
            return FakeResponse(409, self._format_bookmark(self.find_link(url)))
        link.url = url
        link.title = request.body.get("title", "").strip() or url
        link.notes = request.body.get("description", "")
        link.private = request.body.get("private", False)
        tags = map(str.strip, request.body.get("tags", []))
        link.tags = [tag.removeprefix("-") for tag in tags if tag not in ("", "0")]
        return self.get_bookmark(request, link_id)

    def delete_bookmark(self, request, link_id):
        return FakeResponse(204) if self.links.pop(link_id, None) else NO_LINK

    def _format_bookmark(self, link):
        short_url = link.id.rjust(6, "a")
        return {
            "id": int(link.id),
            "url": link.url or f"{self.url}/shaare/{short_url}",
            "shorturl": short_url,
            "title": link.title,
            "description": link.notes,
            "tags": link.tags,
            "private": link.private,
            "created": link.created.isoformat(),
        }


def clean_url(url):
    """Removes `utm_` parameters, and replaces a scheme other than http and https."""
    address, _, query = re.sub(r"^(?!https?:)\w+:/?/?", "http://", url).partition("?")
    kept_query = "&".join(parameter for parameter in query.split("&") if not parameter.startswith("utm_"))
    return f"{address}?{kept_query}" if kept_query else address
