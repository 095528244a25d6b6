"""Adds, lists and removes remotes. They belong to the user, and not to a library."""

import os
from pathlib import Path

from isid_tui.api.tables.table import Table
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.remotes import Remote
from isid_tui.model.rows import RemoteRow
from isid_tui.sync import remote_store, remote_validation
lazy from isid_tui.sync.clients.registry import create_client


def requires_http_consent(url: str) -> bool:
    """Whether `add_remote` needs `allow_http` for `url`. Raises IsidError if `url` is invalid."""
    return remote_validation.is_unencrypted(remote_validation.normalize_url(url))


def check_remote_settings(
    name: str, url: str, ca_file: str | os.PathLike[str] | None = None, allow_http: bool = False
) -> None:
    """Raises the errors of `add_remote` that need no token, so that a front end can report them before its prompt."""
    remote_validation.check_name(name)
    if requires_http_consent(url) and not allow_http:
        raise IsidError(
            f"{remote_validation.normalize_url(url)} is plain http, so anyone on the network could read the token and "
            "your links. Use https, or add --allow-http if you trust the network."
        )
    if ca_file and not Path(ca_file).expanduser().is_file():
        raise IsidError(f"{ca_file} is not a file. --ca-file takes the PEM certificate of your CA.")
    remote_store.read_remotes()


def add_remote(
    name: str, url: str, kind: str, token: str, ca_file: str | os.PathLike[str] | None = None, allow_http: bool = False
) -> str:
    """Checks `url` and `token` with the server, stores them as `name`, and returns a message for the user.

    `kind` is "linkding", "karakeep" or "shaarli". `ca_file` has the certificate of a private CA. `allow_http` permits
    plain http beyond loopback. A remote of the same name is replaced, and none of its settings is reused.
    """
    check_remote_settings(name, url, ca_file, allow_http)
    remote_kind = remote_validation.parse_kind(kind)
    remote = Remote(
        name,
        remote_validation.normalize_url(url),
        remote_kind,
        remote_validation.normalize_token(token, remote_kind),
        ca_file=str(Path(ca_file).expanduser().absolute()) if ca_file else "",
        allows_http=requires_http_consent(url),
    )
    with create_client(remote) as client:
        server = f"{remote.kind} {client.check_connection()}".strip()
    with remote_store.edit_remotes() as remotes:
        verb = "Updated" if name in remotes else "Added"
        remotes[name] = remote
    return f"{verb} the remote {name}: {server} at {remote.url}."


def list_remotes() -> Table[RemoteRow]:
    """The remotes, without their tokens."""
    rows = [
        RemoteRow(
            name=remote.name,
            kind=remote.kind.value,
            url=remote.url,
            ca_file=remote.ca_file,
            allows_http=remote.allows_http,
        )
        for remote in remote_store.read_remotes().values()
    ]
    return Table.from_rows(list(RemoteRow.__annotations__), rows)


def remove_remote(name: str) -> None:
    """Deletes the remote `name` and its token. The links that were pulled from it stay in their library."""
    with remote_store.edit_remotes() as remotes:
        del remotes[_select_remote(remotes, name).name]


def get_remote(name: str | None) -> Remote:
    """Returns the remote `name`, or the only remote if `name` is None."""
    return _select_remote(remote_store.read_remotes(), name)


def _select_remote(remotes: dict[str, Remote], name: str | None) -> Remote:
    if not remotes:
        raise NotFound("There is no remote. Add one with isid remote add NAME URL --kind KIND.")
    if name is None and len(remotes) > 1:
        raise IsidError(f"There are several remotes. Name one of: {', '.join(remotes)}.")
    if name is None:
        return next(iter(remotes.values()))
    if name not in remotes:
        raise NotFound(f"No remote has that name. Name one of: {', '.join(remotes)}.")
    return remotes[name]
