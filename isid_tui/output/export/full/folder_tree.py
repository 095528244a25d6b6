"""Arranges entries in their folders, for formats that nest them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from isid_tui.model.entries import ExportEntry


@dataclass
class _FolderNode:
    name: str
    # Entries and subfolders, in order of first appearance.
    children: list[ExportEntry | _FolderNode] = field(default_factory=list)
    subfolders: dict[str, _FolderNode] = field(default_factory=dict)


def write_tree_lines(
    entries: Iterable[ExportEntry],
    format_entry: Callable[[ExportEntry], str],
    format_folder_start: Callable[[str], str],
    folder_end: str,
) -> Iterator[str]:
    """Writes each folder once, at the position of its first entry. `format_folder_start` takes its name."""
    stack = [iter(_build_tree(entries).children)]
    while stack:
        child = next(stack[-1], None)
        if isinstance(child, ExportEntry):
            yield format_entry(child)
        elif child:
            yield format_folder_start(child.name)
            stack.append(iter(child.children))
        else:
            stack.pop()
            if stack:
                yield folder_end


def _build_tree(entries: Iterable[ExportEntry]) -> _FolderNode:
    root = _FolderNode("")
    for entry in entries:
        folder = root
        for name in entry.folder:
            if name not in folder.subfolders:
                folder.subfolders[name] = _FolderNode(name)
                folder.children.append(folder.subfolders[name])
            folder = folder.subfolders[name]
        folder.children.append(entry)
    return root
