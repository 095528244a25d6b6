"""A fake of Karakeep 0.33."""

import json
from datetime import datetime

from fakes.server import FakeResponse, FakeServer
from isid_tui.model.remotes import RemoteKind

NO_BOOKMARK = FakeResponse(404, b"Bookmark not found", {"Content-Type": "text/plain"})
NO_TAG = FakeResponse(404, b"Tag not found", {"Content-Type": "text/plain"})
INVALID_VALUE = FakeResponse(400, {"success": False, "error": {"name": "ZodError"}})
FIELD_NAMES = {"title": "title", "note": "notes", "archived": "archived", "favourited": "favorite"}


class FakeKarakeep(FakeServer):
    """`smart_lists` and `rules` have the API's objects."""

    KIND = RemoteKind.KARAKEEP
    ROUTES = (
        ("GET", "/api/version", "get_version"),
        ("GET", "/api/v1/users/me", "get_user"),
        ("GET", "/api/v1/users/me/stats", "get_statistics"),
        ("GET", "/api/v1/bookmarks", "list_bookmarks"),
        ("POST", "/api/v1/bookmarks", "create_bookmark"),
        ("GET", r"/api/v1/bookmarks/(\w+)", "get_bookmark"),
        ("PATCH", r"/api/v1/bookmarks/(\w+)", "patch_bookmark"),
        ("DELETE", r"/api/v1/bookmarks/(\w+)", "delete_bookmark"),
        ("POST", r"/api/v1/bookmarks/(\w+)/tags", "attach_tags"),
        ("DELETE", r"/api/v1/bookmarks/(\w+)/tags", "detach_tags"),
        ("GET", "/api/v1/tags", "list_tags"),
        ("GET", r"/api/v1/tags/(\w+)", "get_tag"),
        ("DELETE", r"/api/v1/tags/(\w+)", "delete_tag"),
        ("GET", "/api/v1/lists", "list_smart_lists"),
        ("POST", "/api/v1/lists", "create_smart_list"),
        ("DELETE", r"/api/v1/lists/(\w+)", "delete_smart_list"),
        ("GET", "/api/trpc/rules.list", "list_rules"),
        ("POST", "/api/trpc/rules.create", "create_rule"),
        ("POST", "/api/trpc/rules.delete", "delete_rule"),
    )

    def __init__(self, **options):
        self.version = "0.33.2"
        self.smart_lists = []
        self.rules = []
        super().__init__(**options)

    def check_authorization(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return FakeResponse(401, b"Unauthorized", {"Content-Type": "text/plain"})
        return None

    def get_version(self, request):
        return FakeResponse(200, {"version": self.version}) if self.version else FakeResponse(404, b"404 Not Found")

    def get_user(self, request):
        return FakeResponse(200, {"id": "user1", "name": "Curator"})

    def get_statistics(self, request):
        return FakeResponse(200, {"numBookmarks": len(self.links)})

    def list_bookmarks(self, request):
        limit = int(request.query.get("limit", 20))
        if limit > 100:
            return INVALID_VALUE
        is_ascending = request.query.get("sortOrder") == "asc"
        links = sorted(self.links.values(), key=get_cursor, reverse=not is_ascending)
        if cursor := request.query.get("cursor"):
            links = [
                link for link in links if get_cursor(link) == cursor or (get_cursor(link) > cursor) == is_ascending
            ]
        next_cursor = get_cursor(links[limit]) if len(links) > limit else None
        return FakeResponse(200, {"bookmarks": [*map(self._format_bookmark, links[:limit])], "nextCursor": next_cursor})

    def create_bookmark(self, request):
        """For a known URL, it resets the date and unarchives the link."""
        url = request.body.get("url", "")
        if url and (link := self.find_link(url)):
            link.created = self.advance_clock()
            link.archived = False
            return FakeResponse(200, self._format_bookmark(link))
        return FakeResponse(201, self.patch_bookmark(request, self.add_link(url, title="").id).body)

    def get_bookmark(self, request, link_id):
        return FakeResponse(200, self._format_bookmark(self.links[link_id])) if link_id in self.links else NO_BOOKMARK

    def patch_bookmark(self, request, link_id):
        if not (link := self.links.get(link_id)):
            return NO_BOOKMARK
        for key, name in FIELD_NAMES.items():
            setattr(link, name, request.body.get(key, getattr(link, name)))
        if "createdAt" in request.body:
            link.created = datetime.fromisoformat(request.body["createdAt"])
        return self.get_bookmark(request, link_id)

    def delete_bookmark(self, request, link_id):
        return FakeResponse(204) if self.links.pop(link_id, None) else NO_BOOKMARK

    def attach_tags(self, request, link_id):
        if not (link := self.links.get(link_id)):
            return NO_BOOKMARK
        if not all(tag["tagName"] for tag in request.body["tags"]):
            return INVALID_VALUE
        tags = {tag["tagName"].strip().lstrip("#"): tag.get("attachedBy") for tag in request.body["tags"]}
        tags.pop("", None)
        self.register_tags(tags)
        for name, attached_by in tags.items():
            if name not in link.tags:
                link.tags.append(name)
                link.ai_tags |= {name} if attached_by == "ai" else set()
        return FakeResponse(200, {"attached": [self.tag_ids[name] for name in tags]})

    def detach_tags(self, request, link_id):
        if not (link := self.links.get(link_id)):
            return NO_BOOKMARK
        self.register_tags(link.tags)
        names = {tag["tagName"] for tag in request.body["tags"]} & self.tag_ids.keys()
        link.tags = [name for name in link.tags if name not in names]
        link.ai_tags -= names
        return FakeResponse(200, {"detached": [self.tag_ids[name] for name in names]})

    def list_tags(self, request):
        self.register_tags()
        return FakeResponse(200, {"tags": [*map(self._format_tag, self.tag_ids)], "nextCursor": None})

    def get_tag(self, request, tag_id):
        name = self.find_tag_name(tag_id)
        return FakeResponse(200, self._format_tag(name)) if name else NO_TAG

    def delete_tag(self, request, tag_id):
        """It also deletes the rules that name the tag."""
        if not (name := self.find_tag_name(tag_id)):
            return NO_TAG
        self.remove_tag(name)
        self.rules = [rule for rule in self.rules if f'"tagId": "{tag_id}"' not in json.dumps(rule)]
        return FakeResponse(204)

    def list_smart_lists(self, request):
        return FakeResponse(200, {"lists": self.smart_lists})

    def create_smart_list(self, request):
        self.smart_lists.append({"id": f"list{len(self.smart_lists)}"} | request.body)
        return FakeResponse(201, self.smart_lists[-1])

    def delete_smart_list(self, request, list_id):
        self.smart_lists = [each for each in self.smart_lists if each["id"] != list_id]
        return FakeResponse(204)

    def list_rules(self, request):
        return FakeResponse(200, {"result": {"data": {"json": {"rules": self.rules}}}})

    def create_rule(self, request):
        self.rules.append({"id": f"rule{len(self.rules)}"} | request.body["json"])
        return FakeResponse(200, {"result": {"data": {"json": self.rules[-1]}}})

    def delete_rule(self, request):
        self.rules = [rule for rule in self.rules if rule["id"] != request.body["json"]["id"]]
        return FakeResponse(200, {"result": {"data": {"json": None}}})

    def _format_tag(self, name):
        bookmark_count = sum(name in link.tags for link in self.links.values())
        return {"id": self.tag_ids[name], "name": name, "numBookmarks": bookmark_count}

    def _format_bookmark(self, link):
        self.register_tags(link.tags)
        return {
            "id": link.id,
            "createdAt": link.created.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "title": link.title or None,
            "note": link.notes or None,
            "archived": link.archived,
            "favourited": link.favorite,
            "tags": [
                {"id": self.tag_ids[name], "name": name, "attachedBy": "ai" if name in link.ai_tags else "human"}
                for name in link.tags
            ],
            "content": {"type": "link", "url": link.url, "title": None} if link.url else {"type": "text", "text": "A"},
        }


def get_cursor(link):
    return f"{link.created.isoformat()}_{link.id}"
