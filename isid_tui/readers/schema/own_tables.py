"""The CSV and Markdown tables that isid itself exports."""

import contextlib
import json
from collections.abc import Sequence

from isid_tui.model.rows import FULL_EXPORT_COLUMNS, OPTIONAL_FULL_EXPORT_COLUMNS


def is_isid_export_header(names: Sequence[str]) -> bool:
    required = names[: len(FULL_EXPORT_COLUMNS)]
    optional = names[len(FULL_EXPORT_COLUMNS) :]
    return tuple(required) == FULL_EXPORT_COLUMNS and list(optional) == [
        name for name in OPTIONAL_FULL_EXPORT_COLUMNS if name in optional
    ]


def parse_folder_cell(cell: str) -> list[str]:
    """`cell` has / between the levels, or is a JSON array if a name contains a /."""
    if cell.startswith('["'):
        with contextlib.suppress(ValueError, RecursionError):
            return [name.encode(errors="replace").decode() for name in json.loads(cell) if isinstance(name, str)]
    return cell.split("/")
