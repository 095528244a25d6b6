"""Fetch errors. The exception type determines whether a later run retries the page."""


class TransientFetchError(Exception):
    """A failure that a later run may not repeat."""


class PermanentFetchError(Exception):
    """The page is skipped, and a retry would have the same result."""


class LocalAddressError(Exception):
    """The host is, or resolves to, a local network address."""


class UnknownHostError(Exception):
    """The host name does not resolve. This does not prove that it is dead, since an outage has the same effect."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name
