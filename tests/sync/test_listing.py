"""A listing is complete or fails, whatever happens to the account between its requests."""

import itertools
from datetime import timedelta

import pytest
from fakes.server import START_TIME, FakeResponse

from isid_tui.runtime.progress import Task
from isid_tui.sync.clients import karakeep, linkding
from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.errors import InconsistentListing

LINK_COUNT = 8
ARCHIVED_INDICES = (2, 3, 4)
EARLY_TIME = START_TIME - timedelta(days=1)


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    for module in (linkding, karakeep):
        monkeypatch.setattr(module, "PAGE_SIZE", 2)


def reset_links(server):
    server.links.clear()
    server.requests.clear()
    return [
        server.add_link(f"https://example.org/{index}", archived=index in ARCHIVED_INDICES)
        for index in range(LINK_COUNT)
    ]


def delete_link(server, links):
    del server.links[links[6].id]


def insert_link(server, links):
    server.add_link("https://example.org/new")


def delete_and_import_old_link(server, links):
    delete_link(server, links)
    server.add_link("https://example.org/imported", created=EARLY_TIME, modified=EARLY_TIME)


def toggle_archived(server, link):
    link.archived = not link.archived
    link.modified = server.advance_clock()


def unarchive_link(server, links):
    toggle_archived(server, links[3])


def swap_between_lists(server, links):
    toggle_archived(server, links[3])
    toggle_archived(server, links[6])


def unarchive_and_restore_both_counts(server, links):
    unarchive_link(server, links)
    delete_link(server, links)
    server.add_link("https://example.org/imported", created=EARLY_TIME, modified=EARLY_TIME, archived=True)


def move_link_to_start(server, links):
    links[5].created = EARLY_TIME


def move_link_to_end(server, links):
    links[1].created = server.advance_clock()


EDITS = [
    *(delete_link, insert_link, delete_and_import_old_link, unarchive_link, swap_between_lists),
    *(unarchive_and_restore_both_counts, move_link_to_start, move_link_to_end),
]


def list_during_edit(server, client, edit, request_number):
    """Applies `edit` before the request `request_number`. Returns the surviving and the listed ids."""
    links = reset_links(server)
    server.before_request = lambda request: len(server.requests) == request_number and edit(server, links)
    try:
        listed_ids = [link.id for link in client.list_links()]
    except InconsistentListing:
        listed_ids = None
    return {link.id for link in links} & server.links.keys(), listed_ids


@pytest.mark.parametrize("fake_server", ["linkding", "karakeep"], indirect=True)
def test_no_surviving_link_is_missed_or_repeated(fake_server):
    with create_client(fake_server.create_remote()) as client:
        reset_links(fake_server)
        assert len(client.list_links()) == LINK_COUNT
        for edit, request_index in itertools.product(EDITS, range(1, len(fake_server.requests))):
            surviving_ids, listed_ids = list_during_edit(fake_server, client, edit, request_index + 1)
            if listed_ids is not None:
                assert surviving_ids <= set(listed_ids), (edit.__name__, request_index)
                assert len(set(listed_ids)) == len(listed_ids)


def test_linkding_is_listed_although_its_page_order_is_unstable(fake_linkding):
    for link in reset_links(fake_linkding):
        link.created = START_TIME

    def reverse_ties(request):
        fake_linkding.links = dict(reversed(fake_linkding.links.items()))

    fake_linkding.before_request = reverse_ties
    with create_client(fake_linkding.create_remote()) as client:
        assert sorted(link.id for link in client.list_links()) == sorted(fake_linkding.links)


def test_an_account_that_keeps_changing_fails(fake_linkding):
    fake_linkding.before_request = lambda request: insert_link(fake_linkding, [])
    with create_client(fake_linkding.create_remote()) as client, pytest.raises(InconsistentListing, match="home"):
        client.list_links()


def test_a_repeated_cursor_fails_instead_of_looping(fake_karakeep):
    reset_links(fake_karakeep)
    fake_karakeep.before_request = lambda request: request.query.pop("cursor", None)
    with create_client(fake_karakeep.create_remote()) as client, pytest.raises(InconsistentListing):
        client.list_links()


def test_an_empty_page_is_not_the_end_of_the_list(fake_linkding):
    reset_links(fake_linkding)
    fake_linkding.after_request = lambda request, response: FakeResponse(200, response.body | {"results": []})
    with create_client(fake_linkding.create_remote()) as client, pytest.raises(InconsistentListing):
        client.list_links()


@pytest.mark.parametrize("fake_server", ["linkding", "karakeep"], indirect=True)
def test_progress_increases_to_one(fake_server):
    reset_links(fake_server)
    fractions = []
    with create_client(fake_server.create_remote()) as client, Task(lambda step, fraction: fractions.append(fraction)):
        client.list_links()
    assert fractions[0] is None
    assert 0 < fractions[1] < fractions[2] < fractions[-1] == 1
