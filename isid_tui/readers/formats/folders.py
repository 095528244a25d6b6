"""Built-in bookmark folders (roots, toolbar, trash), whose names do not describe their contents."""

from isid_tui.readers.layouts import normalize_name

_ROOTS = """
    bookmarks, bookmarks bar, bookmarks toolbar, bookmarks menu, other bookmarks, mobile bookmarks, favorites,
    favourites, favorites bar, favourites bar, other favorites, reading list, unlabeled, unsorted, buku bookmarks,
    unsorted bookmarks, favoris, menu signets, barre de favoris, liste de lecture, favoriten, lesezeichenmenü,
    favoritenleiste, leseliste, favoritos, menú marcadores, preferiti, menu segnalibri
"""
_TRASH_FOLDERS = """
    trash, deleted, papierkorb, corbeille, papelera, cestino, lixeira, prullenbak, kosz, koš, papirkurv, papperskorg,
    roskakori, корзина, ごみ箱, ゴミ箱, 回收站, 垃圾桶, 휴지통
"""
_TOOLBAR_NAMES = {
    "bookmarksbar",
    "bookmarkstoolbar",
    "favoritesbar",
    "favouritesbar",
    "barredefavoris",
    "favoritenleiste",
}
_READING_LIST_NAMES = {"readinglist", "listedelecture", "leseliste"}
# Keys of `SourceFacts.unstored_entries`.
SEPARATOR = "separator"
EMPTY_FOLDER = "empty folder"
FOLDER_DESCRIPTION = "folder description"
# In Markdown, a rule under a paragraph makes a heading of it.
_MAX_NAME_LENGTH = 300
_ROOT_NAMES = set(map(normalize_name, _ROOTS.split(",")))
_TRASH_NAMES = set(map(normalize_name, _TRASH_FOLDERS.split(",")))


def is_root(name: str) -> bool:
    return normalize_name(name) in _ROOT_NAMES


def is_toolbar(name: str) -> bool:
    return normalize_name(name) in _TOOLBAR_NAMES


def is_reading_list(name: str) -> bool:
    return normalize_name(name) in _READING_LIST_NAMES


def is_trash(name: str, at_top: bool) -> bool:
    """Vivaldi's trash is an unmarked top-level folder. A Firefox add-on's trash can be at any depth."""
    return (at_top and normalize_name(name) in _TRASH_NAMES) or name.startswith("BSP2 trash folder")


def path_to_tags(path: list[str]) -> list[str]:
    """Returns the folder or heading names in `path`, without leading built-in roots."""
    names = [name for name in path if 0 < len(name) <= _MAX_NAME_LENGTH]
    while names and is_root(names[0]):
        del names[0]
    return names


def is_in_trash(path: list[str]) -> bool:
    return any(is_trash(name, at_top=depth == 0) for depth, name in enumerate(path))
