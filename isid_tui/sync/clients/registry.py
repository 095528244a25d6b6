"""Selects the client for a remote."""

from isid_tui.model.remotes import Remote, RemoteKind
from isid_tui.sync.interface import Client
lazy from isid_tui.sync.clients.karakeep import KarakeepClient
lazy from isid_tui.sync.clients.linkding import LinkdingClient
lazy from isid_tui.sync.clients.shaarli import ShaarliClient


def create_client(remote: Remote) -> Client:
    """Returns a client for `remote`. It sends no request yet."""
    match remote.kind:
        case RemoteKind.LINKDING:
            return LinkdingClient(remote)
        case RemoteKind.KARAKEEP:
            return KarakeepClient(remote)
        case RemoteKind.SHAARLI:
            return ShaarliClient(remote)
