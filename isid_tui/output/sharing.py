"""What every file for sharing passes through: the privacy filter, and an atomic write that replaces nothing unasked."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path

from isid_tui.api import Collection
from isid_tui.model.errors import IsidError
from isid_tui.runtime import atomic_write, files
from isid_tui.runtime.progress import checkpoint


class OutputExistsError(IsidError):
    """The output file exists, and `overwrite` is false."""


_LINE_BATCH_SIZE = 200


def apply_privacy_filter(collection: Collection, private: bool) -> tuple[Collection, str]:
    """Returns the collection to export and a note on its private data. All output for sharing must use this."""
    snapshot = collection.snapshot
    if not snapshot.has_private:
        return collection, ""
    has_private_posts = snapshot.tag_view.get_posts().has_private or snapshot.has_added_private_tags
    if private and collection.settings.private:
        subject = "Private bookmarks and tags" if has_private_posts else "Decisions about private or removed bookmarks"
        return collection, f"{subject} are included."
    if has_private_posts:
        return collection.public(), "Private bookmarks and tags, and figures computed from them, are left out."
    return collection.public(), "Decisions about private or removed bookmarks are left out."


def check_output_path(path: Path, overwrite: bool) -> None:
    """Raises IsidError if `path` exists and `overwrite` is false, or if its directory does not exist."""
    if not overwrite and os.path.lexists(path):
        raise OutputExistsError(f"{path} exists. Choose another name, or use --force to replace it.")
    if not path.parent.is_dir():
        raise IsidError(f"There is no directory {path.parent}. Create it first, or choose another.")


@contextlib.contextmanager
def open_output(path: Path, overwrite: bool, owner_only: bool) -> Iterator[Path]:
    """Yields an empty temporary file, which atomically becomes `path` if the block raises no exception."""
    check_output_path(path, overwrite)
    with atomic_write.write_atomically(
        path, files.OWNER_ONLY_MODE if owner_only else files.WORLD_WRITABLE_MODE, overwrite
    ) as temporary_file:
        yield temporary_file


def write_lines(path: Path, lines: Iterable[str], overwrite: bool, owner_only: bool) -> None:
    """Writes `lines` to `path` atomically, as UTF-8."""
    # Without a BOM, Excel reads CSV in the local code page.
    encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
    with (
        open_output(path, overwrite, owner_only) as temporary_file,
        temporary_file.open("w", encoding=encoding) as file,
    ):
        for batch in batched(lines, _LINE_BATCH_SIZE, strict=False):
            checkpoint()
            file.write("\n".join(batch) + "\n")
