"""A fake of linkding 1.46."""

from datetime import datetime

from fakes.server import FakeResponse, FakeServer
from isid_tui.model.remotes import RemoteKind

NO_BOOKMARK = FakeResponse(404, {"detail": "No Bookmark matches the given query."})
NO_TAG = FakeResponse(404, {"detail": "No Tag matches the given query."})
BUNDLE_DEFAULTS = {"search": "", "any_tags": "", "all_tags": "", "excluded_tags": ""}


class FakeLinkding(FakeServer):
    """`auto_tags` maps a part of a URL to the tag that every save adds. `bundles` has the API's objects."""

    KIND = RemoteKind.LINKDING
    ROUTES = (
        ("GET", "/api/user/profile/", "get_profile"),
        ("GET", "/api/bookmarks/(archived/)?", "list_bookmarks"),
        ("POST", "/api/bookmarks/", "create_bookmark"),
        ("GET", r"/api/bookmarks/(\d+)/", "get_bookmark"),
        ("PATCH", r"/api/bookmarks/(\d+)/", "patch_bookmark"),
        ("DELETE", r"/api/bookmarks/(\d+)/", "delete_bookmark"),
        ("POST", r"/api/bookmarks/(\d+)/(archive|unarchive)/", "archive_bookmark"),
        ("GET", "/api/tags/", "list_tags"),
        ("GET", r"/api/tags/(\d+)/", "get_tag"),
        ("DELETE", r"/api/tags/(\d+)/", "delete_tag"),
        ("GET", "/api/bundles/", "list_bundles"),
        ("POST", "/api/bundles/", "create_bundle"),
        ("DELETE", r"/api/bundles/(\d+)/", "delete_bundle"),
    )

    def __init__(self, **options):
        self.version = "1.46.2"
        self.auto_tags = {}
        self.bundles = []
        super().__init__(**options)

    def check_authorization(self, request):
        if request.headers["Authorization"] != f"Token {self.token}":
            return FakeResponse(401, {"detail": "Invalid token."})
        return None

    def get_profile(self, request):
        return FakeResponse(200, {"theme": "auto"} | ({"version": self.version} if self.version else {}))

    def list_bookmarks(self, request, archived):
        links = [link for link in self.links.values() if link.archived == bool(archived)]
        if query := request.query.get("q"):
            # A parenthesis is a syntax error, which matches nothing.
            links = [link for link in links if "(" not in query and query[1:].lower() in map(str.lower, link.tags)]
        sort_field = "modified" if request.query.get("sort") == "modified_desc" else "created"
        links.sort(key=lambda link: getattr(link, sort_field), reverse=True)
        return create_page(request, links, format_bookmark)

    def create_bookmark(self, request):
        """For a known URL, it overwrites the link and blanks the omitted fields."""
        link = self.find_link(request.body["url"]) or self.add_link(request.body["url"])
        blanks = {"title": "", "description": "", "notes": "", "unread": False, "shared": False, "tag_names": []}
        self._save_fields(link, blanks | request.body)
        return FakeResponse(201, format_bookmark(link))

    def get_bookmark(self, request, link_id):
        return FakeResponse(200, format_bookmark(self.links[link_id])) if link_id in self.links else NO_BOOKMARK

    def patch_bookmark(self, request, link_id):
        if link_id not in self.links:
            return NO_BOOKMARK
        if any(not name.strip() or "\0" in name for name in request.body.get("tag_names", [])):
            return FakeResponse(400, {"tag_names": {"0": ["This field may not be blank."]}})
        self._save_fields(self.links[link_id], request.body)
        return self.get_bookmark(request, link_id)

    def _save_fields(self, link, fields):
        for name in ("url", "title", "description", "notes", "unread"):
            setattr(link, name, fields.get(name, getattr(link, name)))
        link.archived = fields.get("is_archived", link.archived)
        link.private = not fields.get("shared", not link.private)
        if "date_added" in fields:
            link.created = datetime.fromisoformat(fields["date_added"])
        names = [*fields.get("tag_names", link.tags), *(tag for key, tag in self.auto_tags.items() if key in link.url)]
        parts = [part.strip().replace(" ", "-") for part in ",".join(names).split(",") if part.strip()]
        self.register_tags()
        spellings = {name.lower(): name for name in [*parts, *self.tag_ids]}
        link.tags = sorted({spellings[part.lower()] for part in parts})
        self.register_tags(link.tags)
        link.modified = self.advance_clock()

    def delete_bookmark(self, request, link_id):
        return FakeResponse(204) if self.links.pop(link_id, None) else NO_BOOKMARK

    def archive_bookmark(self, request, link_id, action):
        if link_id not in self.links:
            return NO_BOOKMARK
        self.links[link_id].archived = action == "archive"
        self.links[link_id].modified = self.advance_clock()
        return FakeResponse(204)

    def list_tags(self, request):
        self.register_tags()
        return create_page(request, [{"id": int(tag_id), "name": name} for name, tag_id in self.tag_ids.items()])

    def get_tag(self, request, tag_id):
        name = self.find_tag_name(tag_id)
        return FakeResponse(200, {"id": int(tag_id), "name": name}) if name else NO_TAG

    def delete_tag(self, request, tag_id):
        if not (name := self.find_tag_name(tag_id)):
            return NO_TAG
        self.remove_tag(name)
        return FakeResponse(204)

    def list_bundles(self, request):
        return create_page(request, [BUNDLE_DEFAULTS | bundle for bundle in self.bundles])

    def create_bundle(self, request):
        self.bundles.append({"id": len(self.bundles) + 1} | request.body)
        return FakeResponse(201, self.bundles[-1])

    def delete_bundle(self, request, bundle_id):
        self.bundles = [bundle for bundle in self.bundles if bundle["id"] != int(bundle_id)]
        return FakeResponse(204)


def create_page(request, rows, format_row=dict):
    """`next` has the wrong origin, as it does behind a misconfigured proxy."""
    start = int(request.query.get("offset", 0))
    end = start + int(request.query.get("limit", 100))
    next_url = f"http://linkding.invalid{request.path}?offset={end}" if end < len(rows) else None
    return FakeResponse(200, {"count": len(rows), "next": next_url, "results": [*map(format_row, rows[start:end])]})


def format_bookmark(link):
    return {
        "id": int(link.id),
        "url": link.url,
        "title": link.title,
        "description": link.description,
        "notes": link.notes,
        "is_archived": link.archived,
        "unread": link.unread,
        "shared": not link.private,
        "tag_names": sorted(link.tags),
        "date_added": link.created.isoformat().replace("+00:00", "Z"),
        "date_modified": link.modified.isoformat().replace("+00:00", "Z"),
    }
