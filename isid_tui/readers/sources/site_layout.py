"""Recognizes static sites and Obsidian vaults, and the files in them that their owner did not write as notes."""

import re
from pathlib import PurePath

from isid_tui.readers.context import Dump

# Top-level entries of a static site or an Obsidian vault.
_SITE_MARKERS = frozenset(
    """_config.yml _posts hugo.toml hugo.yaml config.toml archetypes mkdocs.yml eleventy.config.js astro.config.mjs
    .eleventy.js .obsidian""".split()
)
_CONFIGURATION_NAME = re.compile(r"_?config|hugo|mkdocs|package(-lock)?|composer|manifest|site|metadata", re.I)
_NAVIGATION_NAME = re.compile(r"nav(igation)?|menus?|socials?|authors|footer|contact", re.I)
_GENERATED_DIRECTORIES = frozenset("node_modules _site _layouts _includes archetypes".split())
# These are generated or third-party only beside `content` or `src`. In a vault, they can hold notes.
_GENERATED_SIBLINGS = frozenset("public dist themes resources layouts vendor".split())


def is_site(container: Dump, dumps: list[Dump]) -> bool:
    names = {name for dump in dumps for name in dump.name.removeprefix(container.name).split("/")[:3]}
    return not _SITE_MARKERS.isdisjoint(names) or any((container.path / name).exists() for name in _SITE_MARKERS)


def is_configuration(dump: Dump) -> bool:
    path = PurePath(dump.name)
    is_navigation = path.parent.name in ("_data", "data") and _NAVIGATION_NAME.fullmatch(path.stem)
    return bool(is_navigation or _CONFIGURATION_NAME.fullmatch(path.stem))


def remove_generated_files(container: Dump, dumps: list[Dump]) -> list[Dump]:
    """Returns `dumps`, the files of the site `container`, without its build output, themes and dependencies."""
    paths = [PurePath(dump.name.removeprefix(container.name).lstrip("/")).parent.parts for dump in dumps]
    roots = {path[:depth] for path in paths for depth, name in enumerate(path[:2]) if name in ("content", "src")}

    def is_generated(path: tuple[str, ...]) -> bool:
        has_generated_root = any(name in _GENERATED_SIBLINGS and path[:i] in roots for i, name in enumerate(path))
        return has_generated_root or not _GENERATED_DIRECTORIES.isdisjoint(path)

    return [dump for dump, path in zip(dumps, paths, strict=True) if not is_generated(path)]
