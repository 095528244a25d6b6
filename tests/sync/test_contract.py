"""The contract of `sync.interface.Client`, for each kind of server.

The targets are Debian's Shaarli and the three fakes. ISID_TEST_LINKDING_URL and ISID_TEST_LINKDING_TOKEN replace a fake
with an empty account on a real instance, as do ISID_TEST_KARAKEEP_URL and ISID_TEST_KARAKEEP_TOKEN.
"""

import os
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from accounts import ACCOUNT_CLASSES, CREATION_TIME, NOTES, TITLE, ShaarliAccount
from fakes import FAKE_CLASSES
from shaarli_driver import Shaarli

import isid_tui
from isid_tui.model.remotes import Remote, RemoteKind, RemoteLink
from isid_tui.sync.clients import karakeep, linkding, shaarli
from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.errors import RejectedWrite, RemoteError

URL = "https://example.org/watch?v=1&t=20#top"
OTHER_URL = "https://example.org/other"
AWKWARD_TAGS = ["two  words", "a,b", "#hash", "# #twice", "--dash", " padded\t", "0", "#", ",", "x" * 70, "l'été&(q)"]

with_archive_and_tag_objects = pytest.mark.parametrize("account", ["linkding", "karakeep"], indirect=True)


@pytest.fixture(scope="module")
def debian_shaarli(tmp_path_factory):
    """The instance and its remote, without the links that Shaarli seeds."""
    instance = Shaarli(tmp_path_factory.mktemp("shaarli"))
    with instance.serve_http() as url:
        remote = Remote("home", url, RemoteKind.SHAARLI, instance.secret)
        with closing(ShaarliAccount(remote)) as account:
            account.delete_everything()
        yield instance, remote


def connect_target(target, request, stack):
    if target == "debian-shaarli":
        return request.getfixturevalue("debian_shaarli")[1]
    variable_prefix = f"ISID_TEST_{target.upper()}"
    if url := os.environ.get(f"{variable_prefix}_URL"):
        return Remote("home", url.rstrip("/"), RemoteKind(target), os.environ[f"{variable_prefix}_TOKEN"])
    return stack.enter_context(FAKE_CLASSES[target](path_prefix="/bookmarks")).create_remote()


def require_empty_account(account):
    if account.list_deletions():
        pytest.fail(f"The account at {account.remote.url} is not empty. These tests delete everything in it.")


@pytest.fixture(params=[*RemoteKind, "debian-shaarli"], ids=str)
def account(request):
    with ExitStack() as stack:
        remote = connect_target(request.param, request, stack)
        account = stack.enter_context(closing(ACCOUNT_CLASSES[remote.kind](remote)))
        require_empty_account(account)
        stack.callback(account.delete_everything)
        yield account


@pytest.fixture
def client(account):
    with create_client(account.remote) as client:
        yield client


def find_tag(client, name):
    return next(tag for tag in client.list_tags() if tag.name == name)


def test_an_account_with_a_link_is_refused(fake_server):
    fake_server.add_link(URL, archived=True)
    account = ACCOUNT_CLASSES[fake_server.KIND](fake_server.create_remote())
    with closing(account), pytest.raises(pytest.fail.Exception, match="not empty"):
        require_empty_account(account)


def test_only_the_right_token_is_accepted(account, client):
    client.check_connection()
    assert client.list_links() == []
    with (
        create_client(replace(account.remote, token="wrong-token")) as other_client,
        pytest.raises(RemoteError, match=r"Remote home: .* token was refused"),
    ):
        other_client.check_connection()


def test_the_listing_has_every_link_and_no_note(account, client, monkeypatch):
    for module in (linkding, karakeep):
        monkeypatch.setattr(module, "PAGE_SIZE", 2)
    urls = [f"https://example.org/{index}" for index in range(6)]
    link_ids = [account.create_link(url, ["bread", "été"], archived=url in urls[:3]) for url in urls]
    note_id = account.create_note(["bread"])

    links = sorted(client.list_links(), key=lambda link: link.url)

    assert [(link.id, link.url) for link in links] == list(zip(link_ids, urls, strict=True))
    assert [link.archived for link in links] == [client.HAS_ARCHIVE] * 3 + [False] * 3
    assert {(link.tags, link.title, link.notes, link.time) for link in links} == {
        (("bread", "été"), TITLE, NOTES, CREATION_TIME)
    }
    assert client.get_link(link_ids[0]) == links[0]
    assert note_id is None or client.get_link(note_id) is None


def test_a_deleted_link_is_absent_and_is_not_created_again(account, client):
    link = client.get_link(account.create_link(URL, ["old"]))
    account.delete_link(link.id)
    assert client.get_link(link.id) is None
    with pytest.raises(RejectedWrite, match="deleted"):
        client.update_link(link, ["new"], False)
    assert client.list_links() == []


def test_an_update_changes_only_the_tags_and_is_idempotent(account, client):
    link = client.get_link(account.create_link(URL, ["kept", "old"]))
    expected_fields = account.read_other_fields(link.id)
    assert client.describe_update_hazard(link, ["kept", "new"]) == ""
    for _ in range(2):
        client.update_link(link, ["kept", "new"], False)
        assert account.read_tags(link.id) == ["kept", "new"]
    client.update_link(client.get_link(link.id), [], False)
    assert account.read_tags(link.id) == []
    assert account.read_other_fields(link.id) == expected_fields


def test_a_converted_tag_is_stored_unchanged(account, client):
    link = client.get_link(account.create_link(URL))
    tags = sorted({client.convert_tag(name) for name in AWKWARD_TAGS} - {""})
    client.update_link(link, tags, False)
    assert account.read_tags(link.id) == tags
    assert [client.convert_tag(tag) for tag in tags] == tags
    assert "l'été&(q)" in tags


def test_tag_keys_are_equal_if_the_server_reuses_the_tag(account, client):
    account.create_link(OTHER_URL, ["Python", "Straße"])
    link = client.get_link(account.create_link(URL))
    client.update_link(link, ["python", "strasse"], False)
    is_same_tag = client.get_tag_key("Python") == client.get_tag_key("python")
    assert account.read_tags(link.id) == ["Python" if is_same_tag else "python", "strasse"]
    assert client.get_tag_key("Straße") != client.get_tag_key("strasse")


def test_a_push_converges_and_its_rollback_restores_the_account(account, client, isid):
    link_ids = [
        account.create_link(URL, ["breads", "misc"]),
        account.create_link(OTHER_URL, ["bread", "misc"]),
        account.create_link("https://example.org/dropped", ["misc"]),
        account.create_link("https://example.org/untouched", ["bread"]),
    ]

    def read_state():
        return [(account.read_tags(link_id), account.read_other_fields(link_id)) for link_id in link_ids]

    initial_state = read_state()
    remote = account.remote
    isid_tui.add_remote(remote.name, remote.url, remote.kind, remote.token)
    isid("pull")
    curator = isid_tui.Library().open().curate
    curator.merge("breads", "bread")
    curator.untag(OTHER_URL, "misc")
    curator.drop("https://example.org/dropped")
    assert len(isid_tui.Library().open().plan_push()) == 3
    assert read_state() == initial_state

    isid("push --apply")
    tags = [["bread", "misc"], ["bread"], ["misc"] if client.HAS_ARCHIVE else ["isid-dropped", "misc"], ["bread"]]
    fields = [dict(fields) for _, fields in initial_state]
    if client.HAS_ARCHIVE:
        fields[2][account.ARCHIVE_FIELD] = True
    assert read_state() == list(zip(tags, fields, strict=True))

    isid("pull")
    assert len(isid_tui.Library().open().plan_push()) == 0
    isid("push --rollback --apply")
    assert read_state() == initial_state


@with_archive_and_tag_objects
def test_archiving_is_reversible_and_keeps_the_other_fields(account, client):
    link_id = account.create_link(URL, ["old"])
    fields = account.read_other_fields(link_id)
    for tags, archived in [(["old"], True), (["new"], True), (["old"], False)]:
        client.update_link(client.get_link(link_id), tags, archived)
        assert account.read_tags(link_id) == tags
        assert account.read_other_fields(link_id) == fields | {account.ARCHIVE_FIELD: archived}


@with_archive_and_tag_objects
def test_only_an_unused_tag_is_deleted(account, client):
    unused_tags = ["unused", "unused(2"]
    used_tags = ["active", "archived", "c++", "f(x", "and", "été", "a.b/c:d-e", "-x"]
    account.delete_link(account.create_link("https://example.org/deleted", unused_tags))
    account.create_link(URL, used_tags[:1])
    account.create_link(OTHER_URL, used_tags[1:], archived=True)
    if account.create_note(["on-a-note"]):
        used_tags.append("on-a-note")
    tags = client.list_tags()

    assert not client.delete_unused_tag(replace(find_tag(client, "active"), name="unused"))
    assert sorted(tag.name for tag in tags if client.delete_unused_tag(tag)) == unused_tags
    assert not any(client.delete_unused_tag(tag) for tag in tags if tag.name in unused_tags)
    assert sorted(tag.name for tag in client.list_tags()) == sorted(used_tags)


@with_archive_and_tag_objects
def test_a_saved_search_that_names_a_tag_is_a_side_effect(account, client):
    account.create_saved_search("Baking", "breads")
    [sentence] = client.list_side_effects(["breads", "bread"])
    assert '"Baking" names the tag breads.' in sentence


@pytest.mark.parametrize("account", ["karakeep"], indirect=True)
def test_karakeep_keeps_the_origin_of_an_untouched_or_restored_tag(account, client):
    link_id = account.create_link(URL, ["old"])
    account.attach_tags(link_id, ["generated"], "ai")
    assert client.get_link(link_id).ai_tags == ("generated",)
    client.update_link(client.get_link(link_id), ["generated", "new", "restored"], False, ["restored"])
    origins = {tag["name"]: tag["attachedBy"] for tag in account.read_record(link_id)["tags"]}
    assert origins == {"generated": "ai", "new": "human", "restored": "ai"}


@pytest.mark.parametrize("account", ["karakeep"], indirect=True)
def test_karakeep_keeps_a_tag_that_a_rule_names(account, client):
    link_id = account.create_link(URL)
    account.create_rule("Star it", *account.attach_tags(link_id, ["old"]))
    account.delete_link(link_id)
    assert client.list_side_effects(["old"]) == ['The rule "Star it" names the tag old. Edit it in Karakeep.']
    assert not client.delete_unused_tag(find_tag(client, "old"))
    assert len(account.list_rules()) == 1


@pytest.mark.parametrize("account", ["debian-shaarli"], indirect=True)
def test_shaarli_accepts_a_client_whose_clock_is_an_hour_ahead(client, monkeypatch):
    monkeypatch.setattr(shaarli, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    assert client.list_links() == []


@pytest.mark.parametrize("account", ["debian-shaarli"], indirect=True)
def test_shaarli_keeps_a_link_pinned(account, client, debian_shaarli):
    instance, _ = debian_shaarli
    link_id = account.create_link(URL, ["old"])
    instance.pin_link(link_id)
    client.update_link(client.get_link(link_id), ["new"], False)
    assert instance.count_pinned_links() == 1


@pytest.mark.parametrize("account", ["debian-shaarli"], indirect=True)
def test_shaarli_rewrites_exactly_the_urls_with_a_hazard(account, client):
    suffixes = ["?a=1&utm_source=x", "?fb=1", "?fbclid=1", "#xtor=RSS-1", "#a?utm_b", "é b?q=utm_", "a\tb"]
    urls = [f"https://example.org/{index}{suffix}" for index, suffix in enumerate(suffixes)]
    urls += ["ftp://example.org/", "magnet:?xt=urn:x", "HTTP://b.test/", "http://a:b@[::1]:81/", "http://a.test:/"]
    rewritten_urls = [url for url in urls if account.read_record(account.create_link(url))["url"] != url]
    assert [url for url in urls if client.describe_update_hazard(RemoteLink("1", url, (), TITLE), ())] == rewritten_urls
