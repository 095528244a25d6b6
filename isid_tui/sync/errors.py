"""The errors of a remote. Each message names the remote and the fix, and never contains the token."""

from isid_tui.model.errors import IsidError


class RemoteError(IsidError):
    """A request failed, and repeating it would not help."""


class TransientRemoteError(RemoteError):
    """A timeout, a connection failure, a 429 or a 5xx. A write may or may not have been applied.

    `retry_after` is the number of seconds that the server asked the client to wait, or None.
    """

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RejectedWrite(RemoteError):
    """The server refused the change of one link, as invalid. Other links may still be written."""


class InconsistentListing(RemoteError):
    """The account changed while it was being listed, so the list may lack links."""
