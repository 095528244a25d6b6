"""The interface to a bookmark server.

To add a server, subclass `Client` in `sync/clients/`, add it to `RemoteKind` and to `sync/clients/registry.py`, and run
the contract tests in `tests/sync/test_contract.py` against it.

The interface cannot create or delete a link. Every method raises only the errors of `sync/errors.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, Self

from isid_tui.model.remotes import Remote, RemoteLink, RemoteTag


class Client(ABC):
    """A session with one `remote`. Use it as a context manager."""

    # Whether the server has an archive. Without one, a dropped link is tagged instead.
    HAS_ARCHIVE: ClassVar[bool]
    # Whether others can see a link that is not `private`.
    HAS_PUBLIC_LINKS: ClassVar[bool] = True

    def __init__(self, remote: Remote) -> None:
        self.remote = remote

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """Closes the connections."""

    @abstractmethod
    def check_connection(self) -> str:
        """Checks the URL, the token and the version. Returns the server's version, or "" if it reports none."""

    @abstractmethod
    def list_links(self) -> list[RemoteLink]:
        """Returns every link of the account, archived ones included, and reports progress.

        It never returns a partial list: if the account changes so that a link could be missed, it raises
        `InconsistentListing`.
        """

    @abstractmethod
    def get_link(self, link_id: str) -> RemoteLink | None:
        """Returns the link's current state, or None if the server has no link with the id `link_id`."""

    @abstractmethod
    def update_link(self, link: RemoteLink, tags: Sequence[str], archived: bool, ai_tags: Sequence[str] = ()) -> None:
        """Sets the `tags` and the `archived` flag of `link`, which is the result of the last `get_link` call.

        Every other field keeps its value. It is idempotent, and is not retried. It may take several requests, and
        then adds tags before it removes any: after a failure, each tag and the flag have their old or their new value.
        An added tag that is in `ai_tags` is marked as attached by the server's AI, if the server has such a mark.
        """

    @abstractmethod
    def convert_tag(self, name: str) -> str:
        """Returns a name that the server stores unchanged as one tag: `name` if possible, or "" if there is none."""

    @abstractmethod
    def get_tag_key(self, name: str) -> str:
        """Returns a key that is equal for the stored names that the server treats as one tag."""

    def describe_update_hazard(self, link: RemoteLink, tags: Sequence[str]) -> str:
        """Returns what else `update_link` would change if it set the `tags` of `link`, or "" if nothing."""
        return ""

    def list_side_effects(self, tags: Collection[str]) -> list[str]:
        """Returns a sentence for each saved search, list or rule on the server that names one of `tags`."""
        return []

    def list_tags(self) -> list[RemoteTag]:
        """Returns the account's tags, including unused ones. It is empty if a tag exists only on its links."""
        return []

    def delete_unused_tag(self, tag: RemoteTag) -> bool:
        """Deletes `tag` after checking that nothing on the server uses it. Returns whether it was deleted."""
        return False
