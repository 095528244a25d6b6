"""The error of this package."""

from isid_tui.model.errors import IsidError


class UnpatchableDocument(IsidError):
    """The changes cannot be written into this document. The message is the reason, as a clause in lower case."""
