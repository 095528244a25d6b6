"""Records of the files that isid exported, keyed by content hash. Such files already reflect earlier decisions."""

import contextlib
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from isid_tui.runtime import files


@dataclass(frozen=True)
class OwnExport:
    # The content keys of the sources that it was made from.
    origins: list[str]
    # Whether it is a public copy or was limited to some dates, and so lacks links that the user still has.
    is_subset: bool


def record_export(path: Path, export: OwnExport) -> None:
    """Records `export` under the SHA-256 of `path`. Does nothing if the data directory is not writable."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        content_key = hashlib.file_digest(file, "sha256").hexdigest()
        # An unmodified export is identical to its source, so it is not recorded as derived from it.
        if content_key not in export.origins:
            (files.make_private_directory(_get_directory()) / content_key).write_text(json.dumps(asdict(export)))


def find_own_export(content_key: str) -> OwnExport | None:
    try:
        return OwnExport(**json.loads((_get_directory() / content_key).read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def _get_directory() -> Path:
    return files.get_data_directory() / "curation" / "exported"
