"""Derives each file's default user from its name and its location in a directory or a zip."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePath

from isid_tui.readers.context import Dump, ReadOptions
from isid_tui.readers.formats.registry import strip_extensions
from isid_tui.readers.sources.input_files import (
    find_lookup_files,
    find_main_file,
    list_files,
    select_lookup_files,
    spool_pipe,
)
from isid_tui.readers.sources.note_detection import group_notes
from isid_tui.readers.sources.profiles import describe_excluded_files, find_excluded_files, is_profile_data
from isid_tui.text.escaping import pluralize

# Pocket, Omnivore and Reddit split one user's export into parts with these names.
_EXPORT_PART = re.compile(r"(^|/)(part_\d+|metadata_\d+_to_\d+|saved_posts|saved_comments)$")


def is_export_part(name: str) -> bool:
    return _EXPORT_PART.search(strip_extensions(name)) is not None


def _sanitize_name(name: str) -> str:
    """Replaces invalid UTF-8, which file names can contain and the library cannot store."""
    return os.fsencode(name).decode(errors="replace")


def _get_stem(path: Path) -> str:
    return strip_extensions(path.name, is_directory=path.is_dir()) or path.name


def iter_input_dumps(
    paths: Sequence[Path], temporary_directory: Path, options: ReadOptions, note_directories: Collection[Path]
) -> Iterator[Dump]:
    paths = [spool_pipe(path, temporary_directory) for path in paths]
    absolute_paths = [Path(os.path.abspath(path)) for path in paths]
    locations = {(_get_stem(path), path.parent) for path in absolute_paths}
    directory_counts = Counter(stem for stem, _ in locations)
    for path, absolute in zip(paths, absolute_paths, strict=True):
        owner = _get_stem(absolute)
        if _EXPORT_PART.search(owner):
            owner = absolute.parent.name
        elif directory_counts[owner] > 1:
            owner = f"{absolute.parent.name}/{owner}"
        name = path.name if path.is_relative_to(temporary_directory) else str(path)
        dump = Dump(
            path,
            _sanitize_name(name),
            _sanitize_name(owner),
            lookup_files=find_lookup_files(absolute),
            is_only_input=len(paths) == 1,
            is_profile_data=not path.is_relative_to(temporary_directory) and is_profile_data(absolute),
        )
        if path.is_dir():
            members = iter_member_dumps(dump, {file.relative_to(path): file for file in list_files(path)})
            yield from group_notes(dump, list(members), options, was_notes=path in note_directories)
        else:
            yield dump


def iter_member_dumps(container: Dump, files: dict[PurePath, Path]) -> Iterator[Dump]:
    """Yields the dumps in a directory or a zip. `files` maps each member's name to its path on disk."""
    files_by_directory: dict[PurePath, dict[str, Path]] = {}
    excluded = {PurePath(): list(files)} if container.is_profile_data and files else find_excluded_files(files)
    excluded_names = {name for names in excluded.values() for name in names}
    for name, path in files.items():
        if name not in excluded_names:
            files_by_directory.setdefault(name.parent, {})[name.name] = path
    common_root = os.path.commonpath({name.parent for name in files}) if files else ""
    is_one_packed_file = len(files) == 1 and container.path.is_file()
    for directory, siblings in files_by_directory.items():
        main_name = find_main_file(siblings)
        for file in [main_name] if main_name else siblings:
            relative_name = _sanitize_name(str(directory.relative_to(common_root) / file))
            owner = _EXPORT_PART.sub("", strip_extensions(relative_name))
            if not owner or is_one_packed_file:
                owner = container.owner
            full_name = f"{container.name.rstrip('/')}/{_sanitize_name(str(directory / file))}"
            lookup_files = select_lookup_files(file, siblings)
            yield Dump(
                siblings[file],
                full_name,
                owner,
                is_optional=not main_name,
                lookup_files=lookup_files,
                is_only_input=False,
            )
    for profile, names in excluded.items():
        yield _summarize_excluded_files(container, profile, files[names[0]], names)


def _summarize_excluded_files(container: Dump, profile: PurePath, any_path: Path, names: list[PurePath]) -> Dump:
    """One unreadable dump, which gives one report line for all the excluded files of `profile`."""
    name = f"{container.name.rstrip('/')}/{_sanitize_name(str(profile / '*'))}"
    message = f"{pluralize(len(names), 'file')} {describe_excluded_files(names)}"
    return Dump(any_path, name, container.owner, is_optional=True, error_message=message, is_only_input=False)
