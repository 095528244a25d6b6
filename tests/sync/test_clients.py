"""Server behaviours that the contract tests cannot set up through an API."""

from dataclasses import replace

import pytest
from fakes.server import FakeResponse

from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.errors import RejectedWrite, TransientRemoteError

URL = "https://example.org/"


def test_shaarli_accepts_any_clock_skew_and_secret(fake_shaarli):
    fake_shaarli.token = "clé secrète"
    for offset_seconds, expected_request_count in [(-200, 2), (200, 2), (-7200, 3), (7200, 3)]:
        fake_shaarli.clock_offset_seconds = offset_seconds
        fake_shaarli.requests.clear()
        with create_client(fake_shaarli.create_remote()) as client:
            client.check_connection()
            client.list_links()
        assert len(fake_shaarli.requests) == expected_request_count


def test_shaarli_refuses_a_write_that_would_change_another_field(fake_shaarli):
    with create_client(fake_shaarli.create_remote()) as client:
        link = client.get_link(fake_shaarli.add_link(URL).id)
        for fields in [{"url": f"{URL}?utm_source=a"}, {"url": "ftp://a.test/"}, {"title": "A "}, {"tags": ("-a",)}]:
            with pytest.raises(RejectedWrite, match="Shaarli would"):
                client.update_link(replace(link, **fields), ["new"], False)
        with pytest.raises(RejectedWrite, match="no archive"):
            client.update_link(link, [], True)
    assert fake_shaarli.list_writes() == []


def test_shaarli_tags_may_be_a_json_object(fake_shaarli):
    link_id = fake_shaarli.add_link(URL).id
    fake_shaarli.after_request = lambda request, response: response.body.update(tags={"0": "a", "2": "b"})
    with create_client(fake_shaarli.create_remote()) as client:
        assert client.get_link(link_id).tags == ("a", "b")


def test_archiving_in_linkding_applies_no_auto_tagging_rule(fake_linkding):
    fake_linkding.auto_tags = {"example.org": "auto"}
    link = fake_linkding.add_link(URL, ["a"])
    with create_client(fake_linkding.create_remote()) as client:
        client.update_link(client.get_link(link.id), ["a"], True)
    assert (link.tags, link.archived) == (["a"], True)


def test_linkding_refuses_a_write_that_would_split_a_stored_tag(fake_linkding):
    with create_client(fake_linkding.create_remote()) as client:
        link = client.get_link(fake_linkding.add_link(URL, ["a,b"]).id)
        with pytest.raises(RejectedWrite, match="would rewrite"):
            client.update_link(link, ["a,b", "new"], False)
    assert fake_linkding.list_writes() == []


def test_an_old_linkding_deletes_no_tag(fake_linkding):
    fake_linkding.version = "1.45.0"
    fake_linkding.register_tags(["unused"])
    with create_client(fake_linkding.create_remote()) as client:
        assert not client.delete_unused_tag(*client.list_tags())
    assert fake_linkding.list_writes() == []


def test_karakeep_adds_tags_before_it_removes_any(fake_karakeep):
    link = fake_karakeep.add_link(URL, ["old"])
    fake_karakeep.before_request = lambda request: len(fake_karakeep.list_writes()) == 2 and FakeResponse(503)
    with create_client(fake_karakeep.create_remote()) as client, pytest.raises(TransientRemoteError):
        client.update_link(client.get_link(link.id), ["new"], True)
    assert (link.tags, link.archived) == (["old", "new"], False)


def test_karakeep_deletes_no_tag_if_its_rules_are_unreadable(fake_karakeep):
    fake_karakeep.register_tags(["unused"])
    fake_karakeep.before_request = lambda request: "trpc" in request.path and FakeResponse(403)
    with create_client(fake_karakeep.create_remote()) as client:
        assert "rules could not be read" in client.list_side_effects(["unused"])[0]
        assert not client.delete_unused_tag(*client.list_tags())
