import html
import json
import os
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from fakes import FakeLinkding
from fakes.server import FakeResponse

import isid_tui
from isid_tui.api.export.content import ExportContent
from isid_tui.api.sync.pulling import read_pulled_account
from isid_tui.api.sync.remotes import get_remote
from isid_tui.library.loading import registration
from isid_tui.model.errors import UnrelatedPull
from isid_tui.sync.clients.linkding import LinkdingClient

ARCHIVED_TAG = "linkding:bookmarks.archived"


def get_url(index):
    return f"https://example.org/{index}"


def populate_server(server, name="home", link_count=30):
    for index in range(link_count):
        link = server.add_link(
            get_url(index),
            ["js" if index % 2 else "python", *[".secret"] * (index == 4)],
            private=index % 5 == 0,
            unread=index == 1,
            archived=index == 2,
        )
        link.created += timedelta(days=index, microseconds=250_000 * (server.KIND == "linkding"))
        link.description = "Tom & Jerry\nagain" * (index == 3)
        link.notes = "A note" * (index in (3, 6))
    isid_tui.add_remote(name, server.url, server.KIND, server.token)


def format_linkding_export(server):
    lines = ["<!DOCTYPE NETSCAPE-Bookmark-file-1>", '<META HTTP-EQUIV="Content-Type">', "<H1>Bookmarks</H1>", "<DL><p>"]
    for link in server.links.values():
        tags = ",".join([*link.tags, *[ARCHIVED_TAG] * link.archived])
        lines.append(
            f'<DT><A HREF="{link.url}" ADD_DATE="{int(link.created.timestamp())}" PRIVATE="{link.private:d}" '
            f'TOREAD="{link.unread:d}" TAGS="{tags}">{html.escape(link.title or link.url)}</A>'
        )
        if notes := html.escape(link.description) + (link.notes and f"[linkding-notes]{link.notes}[/linkding-notes]"):
            lines.append(f"<DD>{notes}")
    return "\n\r".join([*lines, "</DL><p>"])


def format_shaarli_export(server):
    lines = ["<!DOCTYPE NETSCAPE-Bookmark-file-1>", '<META HTTP-EQUIV="Content-Type">']
    lines += ["<H1>Shaarli export of all bookmarks on Mon, 01 Apr 24 12:00:00 +0000</H1>", "<DL><p>"]
    for link in server.links.values():
        lines.append(
            f'<DT><A HREF="{link.url}" ADD_DATE="{int(link.created.timestamp())}" PRIVATE="{link.private:d}" '
            f'TAGS="{",".join(link.tags)}">{link.title}</A>{link.notes and f"\n<DD>{link.notes}"}'
        )
    return "\n".join([*lines, "</DL><p>"])


def format_karakeep_export(server):
    bookmarks = [
        {
            "createdAt": int(link.created.timestamp()),
            "title": link.title,
            "tags": link.tags,
            "lists": ["list1"] * link.private,
            "content": {"type": "link", "url": link.url},
            "note": link.notes or None,
            "archived": link.archived,
        }
        for link in server.links.values()
    ]
    return json.dumps({"bookmarks": bookmarks, "lists": [{"id": "list1", "name": "Reading", "parentId": None}]})


def write_export(server, name="bookmarks"):
    formatters = {
        "linkding": format_linkding_export,
        "shaarli": format_shaarli_export,
        "karakeep": format_karakeep_export,
    }
    path = Path(f"{name}.json" if server.KIND == "karakeep" else f"{name}.html")
    path.write_text(formatters[server.KIND](server))
    return path


def list_entry_fields(collection):
    entries = ExportContent(collection.snapshot, None, writes_folder_tags=False).list_entries()
    return {
        entry.url: (
            (sorted(entry.tags), entry.private_tags, entry.notes.split(), entry.time),
            (entry.private, entry.unread, entry.archived, entry.favorite),
        )
        for entry in entries
    }


def get_tags(url, user=None):
    [post] = [post for post in isid_tui.open().links() if post["url"] == url and user in (None, post["user"])]
    return sorted(post["tags"])


def read_account(name=None):
    return read_pulled_account(isid_tui.Library().open_version(), get_remote(name))


def test_first_pull_is_a_revision_of_the_loaded_export(fake_server):
    populate_server(fake_server)
    if fake_server.KIND == "linkding":
        fake_server.find_link(get_url(7)).title = ""
    isid_tui.load(write_export(fake_server))
    with isid_tui.Library().open_version().open_connection() as connection:
        assert "remote" not in connection.execute("SELECT facts FROM sources").fetchone()[0]
    expected = list_entry_fields(isid_tui.open())
    report = isid_tui.pull_remote()
    assert (report.user, report.added, report.removed, report.modified) == ("bookmarks", 0, 0, 0)
    assert report.previous_revision
    assert list_entry_fields(isid_tui.open()) == expected
    assert {link.id: link.url for link in read_account().links} == {
        link.id: link.url for link in fake_server.links.values()
    }
    assert fake_server.token.encode() not in isid_tui.Library().path.read_bytes()
    assert fake_server.list_writes() == []


def test_pull_command_changes_and_export(fake_linkding, isid):
    populate_server(fake_linkding)
    assert "home: 30 links" in isid("pull --db own.duckdb").out
    library_bytes = Path("own.duckdb").read_bytes()
    assert "nothing changed" in isid("pull home --db own.duckdb").out
    assert Path("own.duckdb").read_bytes() == library_bytes
    fake_linkding.add_link(get_url("new"))
    fake_linkding.find_link(get_url(1)).tags = ["rust"]
    del fake_linkding.links[fake_linkding.find_link(get_url(2)).id]
    [report] = json.loads(isid("pull --db own.duckdb --output json").out)
    assert (report["added"], report["removed"], report["modified"]) == (1, 1, 1)
    assert isid_tui.open("own.duckdb").links("is:new").column("url") == [get_url("new")]
    isid("export out.html --db own.duckdb")
    assert len(isid_tui.open("out.html").posts()) == 30


def test_pull_is_always_the_latest_revision_and_old_pulls_expire(fake_linkding, monkeypatch):
    monkeypatch.setattr(registration, "MAX_PULLS_PER_ACCOUNT", 2)
    populate_server(fake_linkding)
    for tag in ("python", "rust", "python"):
        fake_linkding.find_link(get_url(0)).tags = [tag]
        isid_tui.pull_remote()
        assert get_tags(get_url(0)) == [tag]
    fake_linkding.links = dict(list(fake_linkding.links.items())[:3])
    assert isid_tui.pull_remote().removed == 27
    library = isid_tui.Library()
    assert [(row["id"], row["state"]) for row in library.sources()] == [(3, "earlier"), (4, "current")]
    library.remove(4)
    assert len(read_account().links) == 30


@pytest.mark.parametrize("new_link_count", [0, 5])
def test_emptied_or_replaced_account_needs_force(fake_linkding, new_link_count):
    populate_server(fake_linkding)
    isid_tui.pull_remote()
    fake_linkding.links.clear()
    for index in range(new_link_count):
        fake_linkding.add_link(get_url(f"other-{index}"))
    with pytest.raises(UnrelatedPull, match="--force"):
        isid_tui.pull_remote()
    assert len(read_account().links) == 30
    assert isid_tui.pull_remote(force=True).removed == 30
    fake_linkding.add_link(get_url("later"))
    report = isid_tui.pull_remote()
    assert (report.user, report.added) == ("home", 1)


def test_failed_first_pull_creates_no_library(fake_linkding):
    populate_server(fake_linkding)
    fake_linkding.before_request = lambda request: FakeResponse(500) if "archived" in request.path else None
    with pytest.raises(isid_tui.IsidError, match="home"):
        isid_tui.pull_remote(db="new/library.duckdb")
    assert not Path("new").exists()


def test_listing_that_misses_a_link_is_repeated_and_never_stored(fake_linkding, monkeypatch):
    populate_server(fake_linkding)
    isid_tui.pull_remote()
    list_links = LinkdingClient.list_links
    missing_counts = iter([1, 1, 1, 1, 0])
    monkeypatch.setattr(LinkdingClient, "list_links", lambda client: list_links(client)[next(missing_counts) :])
    with pytest.raises(isid_tui.IsidError, match="changed while it was being read"):
        isid_tui.pull_remote()
    assert isid_tui.pull_remote().status == "already loaded"


def test_two_remotes_are_two_accounts_and_a_renamed_remote_is_one(fake_linkding):
    populate_server(fake_linkding)
    isid_tui.pull_remote()
    with FakeLinkding() as clone:
        populate_server(clone, "work")
        with pytest.raises(isid_tui.IsidError, match="home, work"):
            isid_tui.pull_remote()
        assert isid_tui.pull_remote("work").user == "work"
    isid_tui.remove_remote("home")
    isid_tui.add_remote("renamed", fake_linkding.url, "linkding", fake_linkding.token)
    assert isid_tui.pull_remote("renamed").status == "already loaded"
    assert (read_account("renamed").user, read_account("work").user) == ("home", "work")

    # Another user of the same server, under the name of an existing account.
    for link in list(fake_linkding.links.values()):
        link_id = fake_linkding.create_link_id()
        fake_linkding.links[link_id] = replace(fake_linkding.links.pop(link.id), id=link_id)
    isid_tui.add_remote("home", fake_linkding.url, "linkding", fake_linkding.token)
    assert isid_tui.pull_remote("home").user == "home (2)"


def test_newer_export_requires_another_pull_and_an_older_one_does_not(fake_linkding):
    populate_server(fake_linkding)
    older_export = write_export(fake_linkding, "first")
    os.utime(older_export, (1e9, 1e9))
    isid_tui.pull_remote()
    isid_tui.load(older_export)
    assert len(read_account().links) == 30
    fake_linkding.find_link(get_url(1)).tags = ["rust"]
    isid_tui.load(write_export(fake_linkding))
    with pytest.raises(isid_tui.IsidError, match="isid pull home again"):
        read_account()
    fake_linkding.find_link(get_url(1)).tags = ["js"]
    assert isid_tui.pull_remote().modified == 1
    assert len(read_account().links) == 30


@pytest.mark.parametrize(
    ("is_loaded", "other_tag", "expected_tag"),
    [(True, None, "javascript"), (False, "cooking", "javascript"), (False, "JS", "js")],
)
def test_first_pull_takes_over_decisions(fake_linkding, is_loaded, other_tag, expected_tag):
    populate_server(fake_linkding)
    export = write_export(fake_linkding)
    if other_tag:
        Path("other.csv").write_text(f"user,url,tags\nbob,{get_url(0)},{other_tag}\n")
        isid_tui.load("other.csv")
    if is_loaded:
        isid_tui.load(export)
    collection = isid_tui.open() if is_loaded else isid_tui.open(export)
    collection.curate.rename("js", "javascript")
    collection.curate.tag([get_url(0), get_url(2)], "added")
    fake_linkding.find_link(get_url(2)).tags.append("added")

    report = isid_tui.pull_remote()
    notices = " ".join(report.warnings)
    assert "already has your edits of 1 link" in notices
    assert ("Carried over" in notices) != is_loaded
    assert ("Not carried over" in notices) == (expected_tag == "js")
    assert [tag.lower() for tag in get_tags(get_url(1))] == [expected_tag]
    assert get_tags(get_url(0), report.user) == ["added", "python"]
    if other_tag:
        assert [tag.lower() for tag in get_tags(get_url(0), "bob")] == [other_tag.lower()]
    fake_linkding.find_link(get_url(2)).tags.remove("added")
    isid_tui.pull_remote()
    assert get_tags(get_url(2)) == ["python"]
