"""Prepares and inspects a server's account through its API, without the client under test."""

import httpx
from shaarli_driver import create_jwt

CREATION_TIME = "2020-02-03T04:05:06+00:00"
TITLE = 'Baker\'s Q&A, "live"'
NOTES = 'It\'s "good" & <b>short</b>\n\n  - café 🙂'


class ServerAccount:
    """The account of `remote`. A record is the API's JSON object for one bookmark."""

    # The fields of a record that a change of tags may alter.
    TAG_FIELDS = ()
    ARCHIVE_FIELD = None
    RECORD_PATH = None

    def __init__(self, remote):
        self.remote = remote
        self._client = httpx.Client(base_url=remote.url, trust_env=False, timeout=60)

    def close(self):
        self._client.close()

    def call_api(self, method, path, body=None):
        response = self._client.request(method, path, json=body, headers={"Authorization": self.create_authorization()})
        assert response.is_success, response.text
        return response.json() if response.content else None

    def read_record(self, link_id):
        return self.call_api("GET", self.RECORD_PATH.format(link_id))

    def read_other_fields(self, link_id):
        return {name: value for name, value in self.read_record(link_id).items() if name not in self.TAG_FIELDS}

    def delete_link(self, link_id):
        self.call_api("DELETE", self.RECORD_PATH.format(link_id))

    def delete_everything(self):
        for request in self.list_deletions():
            self.call_api(*request)


class LinkdingAccount(ServerAccount):
    TAG_FIELDS = ("tag_names", "date_modified")
    ARCHIVE_FIELD = "is_archived"
    RECORD_PATH = "/api/bookmarks/{}/"

    def create_authorization(self):
        return f"Token {self.remote.token}"

    def create_link(self, url, tags=(), archived=False):
        fields = {"title": TITLE, "notes": NOTES, "unread": True, "date_added": CREATION_TIME, "is_archived": archived}
        body = {"url": url, "tag_names": list(tags)} | fields
        return str(self.call_api("POST", "/api/bookmarks/?disable_scraping", body)["id"])

    def create_note(self, tags):
        """linkding has no bookmarks without a URL."""

    def create_saved_search(self, name, tag):
        self.call_api("POST", "/api/bundles/", {"name": name, "any_tags": f"unrelated {tag}"})

    def read_tags(self, link_id):
        return sorted(self.read_record(link_id)["tag_names"])

    def list_deletions(self):
        return [
            ("DELETE", f"/api/{route.removesuffix('/archived')}/{row['id']}/")
            for route in ("bookmarks", "bookmarks/archived", "bundles", "tags")
            for row in self.call_api("GET", f"/api/{route}/?limit=1000")["results"]
        ]


class KarakeepAccount(ServerAccount):
    TAG_FIELDS = ("tags", "modifiedAt")
    ARCHIVE_FIELD = "archived"
    RECORD_PATH = "/api/v1/bookmarks/{}"

    def create_authorization(self):
        return f"Bearer {self.remote.token}"

    def create_link(self, url, tags=(), archived=False):
        fields = {"title": TITLE, "note": NOTES, "favourited": True, "createdAt": CREATION_TIME, "archived": archived}
        return self._create_bookmark({"type": "link", "url": url} | fields, tags)

    def create_note(self, tags):
        return self._create_bookmark({"type": "text", "text": "A note"}, tags)

    def _create_bookmark(self, body, tags):
        link_id = self.call_api("POST", "/api/v1/bookmarks", body)["id"]
        self.attach_tags(link_id, tags)
        return link_id

    def attach_tags(self, link_id, names, attached_by="human"):
        """Returns the ids of the tags."""
        body = {"tags": [{"tagName": name, "attachedBy": attached_by} for name in names]}
        return self.call_api("POST", f"/api/v1/bookmarks/{link_id}/tags", body)["attached"]

    def create_saved_search(self, name, tag):
        self.call_api("POST", "/api/v1/lists", {"name": name, "icon": "x", "type": "smart", "query": f"#x or #{tag}"})

    def create_rule(self, name, tag_id):
        rule = {
            "name": name,
            "description": "",
            "enabled": True,
            "event": {"type": "tagAdded", "tagId": tag_id},
            "condition": {"type": "alwaysTrue"},
            "actions": [{"type": "favouriteBookmark"}],
        }
        self.call_api("POST", "/api/trpc/rules.create", {"json": rule})

    def list_rules(self):
        return self.call_api("GET", "/api/trpc/rules.list")["result"]["data"]["json"]["rules"]

    def read_tags(self, link_id):
        return sorted(tag["name"] for tag in self.read_record(link_id)["tags"])

    def list_deletions(self):
        return [("POST", "/api/trpc/rules.delete", {"json": {"id": rule["id"]}}) for rule in self.list_rules()] + [
            ("DELETE", f"/api/v1/{route}/{row['id']}")
            for route in ("bookmarks", "lists", "tags")
            for row in self.call_api("GET", f"/api/v1/{route}?limit=100")[route]
        ]


class ShaarliAccount(ServerAccount):
    TAG_FIELDS = ("tags", "updated")
    RECORD_PATH = "/api/v1/links/{}"

    def create_authorization(self):
        return f"Bearer {create_jwt(self.remote.token)}"

    def create_link(self, url, tags=(), archived=False):
        fields = {"title": TITLE, "description": NOTES, "private": True, "created": CREATION_TIME}
        return str(self.call_api("POST", "/api/v1/links", {"url": url, "tags": list(tags)} | fields)["id"])

    def create_note(self, tags):
        return self.create_link("", tags)

    def read_tags(self, link_id):
        return sorted(self.read_record(link_id)["tags"])

    def list_deletions(self):
        links = self.call_api("GET", "/api/v1/links?limit=all")
        return [("DELETE", self.RECORD_PATH.format(link["id"])) for link in links]


ACCOUNT_CLASSES = {"linkding": LinkdingAccount, "karakeep": KarakeepAccount, "shaarli": ShaarliAccount}
