"""Lists a whole account, and repeats the listing if the account changes meanwhile."""

import contextlib
import math
from collections.abc import Sequence

from isid_tui.model.remotes import Remote, RemoteLink
from isid_tui.runtime.progress import report_progress
from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.errors import InconsistentListing
from isid_tui.sync.interface import Client

_MAX_ATTEMPTS = 3
# Each confirmation is a request, so only an evenly spaced sample of more deletions is confirmed.
_MAX_CONFIRMED_DELETIONS = 50


def list_account(remote: Remote, known_links: Sequence[RemoteLink]) -> list[RemoteLink]:
    """Returns the links of `remote`, sorted by save time and id.

    `known_links` are those of the previous pull. The server must confirm that the missing ones are deleted.
    """
    with create_client(remote) as client:
        client.check_connection()
        for _ in range(_MAX_ATTEMPTS):
            with contextlib.suppress(InconsistentListing):
                links = client.list_links()
                if _are_deletions_confirmed(client, known_links, links):
                    return sorted(links, key=lambda link: (link.time or "", len(link.id), link.id))
    raise InconsistentListing(
        f"The remote {remote.name} changed while it was being read, {_MAX_ATTEMPTS} times in a row. "
        "The library was left as it was. Pull again when nothing else is writing to the server."
    )


def _are_deletions_confirmed(client: Client, known_links: Sequence[RemoteLink], links: Sequence[RemoteLink]) -> bool:
    listed_ids = {link.id for link in links}
    missing_ids = [link.id for link in known_links if link.id not in listed_ids]
    if len(missing_ids) == len(known_links):
        return True  # The ids may be another user's, which the server may refuse to look up.
    sample = missing_ids[:: math.ceil(len(missing_ids) / _MAX_CONFIRMED_DELETIONS) or 1]
    for index, link_id in enumerate(sample):
        report_progress("Confirming deletions", index / len(sample))
        if client.get_link(link_id) is not None:
            return False
    return True
