"""Short forms of `patch_document` for tests."""

from isid_tui.documents.patching import patch_document
from isid_tui.readers.context import ReadOptions


def patch_bytes(content, document_format, edits, **options):
    """`edits` maps a URL to its new tags, or to None to delete it."""
    return patch_document(content, document_format, ReadOptions(**options), lambda url, tags, _: edits.get(url, tags))


def patch_text(text, document_format, edits, **options):
    """The patched text. Fails if there is a note."""
    patched = patch_bytes(text.encode(), document_format, edits, **options)
    assert patched.notes == []
    return patched.content.decode()


def list_entries(content, document_format, **options):
    """The arguments of each call of `edit_entry`. Fails unless `content` comes back unchanged."""
    calls = []

    def record_call(url, own_tags, folder_tags):
        calls.append((url, own_tags, folder_tags))
        return own_tags

    patched = patch_document(content, document_format, ReadOptions(**options), record_call)
    assert (patched.content, patched.notes) == (content, [])
    return calls
