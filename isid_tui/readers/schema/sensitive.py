"""Detects passwords and browsing history by content. Browsers export them in the same formats as bookmarks."""

import re
from collections.abc import Iterable

from isid_tui.model.errors import IsidError
from isid_tui.readers.context import ReadContext, SensitiveFileError
from isid_tui.readers.layouts import GENERIC_LAYOUT, normalize_name

_PASSWORD = re.compile(
    r"(?!has|is|needs|requires).*(passwords?|passwd|passphrase|passwort|kennwort|motdepasse|contraseña|wachtwoord)"
    r"|pwd|pw|senha|palavrapasse|lösenord|adgangskode|passord|salasana|hasło|heslo|jelszó|parola|şifre|пароль|密码|密碼"
    r"|パスワード|비밀번호|otpauth|(login)?totp"
)
# Password managers nest secrets apart from the URL, so the entire JSON text is searched.
_PASSWORD_IN_JSON = re.compile(
    r'"(?:encrypted|login_?)?(?:password|totp)"\s*+:\s*+"[^"]|"(?:loginFields|passwordHistory)"\s*+:'
    r'|"designation"\s*+:\s*+"password"',
    re.I,
)
_PASSWORD_IN_YAML = re.compile(
    r"""^[ -]*+["']?(?:login_?)?(?:password|totp)["']?: ++(?!null\b|~|""|'')\S""", re.I | re.M
)
_VISIT = re.compile(
    r"(last|first)?visit(ed|s)?(count|time|date|id|at|on|type|duration)\w*|visits|lastvisit(ed)?|typedcount"
    r"|(page)?transition(type)?|timeusec|navigatedtourl|titleurl"
)
# Keys of Firefox's session store and synced tabs, and of the add-ons that save sessions.
_SESSION_IN_JSON = re.compile(
    r'"(?:_closedTabs|_closedWindows|windowId|tabsNumber|urlHistory)"\s*+:|"version"\s*+:\s*+\[\s*+"sessionrestore"'
    r'|"windows"\s*+:\s*+\[\s*+\{[^\[\]]*?"tabs"\s*+:\s*+\['
)
# Chromium's encrypted bookmark files. The group is the name of the plain file.
ENCRYPTED_BOOKMARK_FILE = re.compile(r"Encrypted((?:Account)?Bookmarks)\d*")
_CREATION_TIME = re.compile(r".*(add(?!ress)|creat|saved|bookmark).*")


def is_password(name: str) -> bool:
    return _PASSWORD.fullmatch(normalize_name(name)) is not None


def has_secret_columns(header: Iterable[str]) -> bool:
    """Whether a header names passwords, or the personal details that Dashlane exports beside them."""
    names = set(map(normalize_name, header))
    return any(map(is_password, names)) or names >= {"login", "dateofbirth"}


def json_has_passwords(text: str) -> bool:
    return _PASSWORD_IN_JSON.search(text) is not None


def yaml_has_passwords(text: str) -> bool:
    return _PASSWORD_IN_YAML.search(text) is not None


def has_history_columns(names: Iterable[str]) -> bool:
    """Whether the columns `names` indicate browsing history.

    Some tools count visits to bookmarks, but their exports also have tags, folders or a creation time.
    """
    names = [normalize_name(name) for name in names if normalize_name(name) != "groupedunder"]
    if not any(map(_VISIT.fullmatch, names)):
        return False
    has_tags_or_folders = {"tags", "folder"} & GENERIC_LAYOUT.assign_roles(names, {}).keys() or "tag" in names
    return not has_tags_or_folders and not any(map(_CREATION_TIME.fullmatch, names))


def json_has_session(text: str) -> bool:
    return _SESSION_IN_JSON.search(text) is not None


def mark_as_history(context: ReadContext, description: str) -> None:
    """Rejects a file that was only found in a directory or an archive, and makes any other file private."""
    if context.dump.is_optional:
        raise context.make_error(f"it is {description}, not bookmarks.", error_type=SensitiveFileError)
    if not context.facts.is_history:
        context.add_warning(f"This is {description}, not bookmarks, so all its posts are private.")
    context.facts.is_history = True


def make_passwords_error(context: ReadContext) -> IsidError:
    return context.make_error(
        "it holds passwords, so it is never read. Load an export of bookmarks.", error_type=SensitiveFileError
    )


def make_history_error(context: ReadContext) -> IsidError:
    return context.make_error("it is a history of visits, not bookmarks.", error_type=SensitiveFileError)
