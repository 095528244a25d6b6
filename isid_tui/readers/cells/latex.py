"""Extracts text from the LaTeX in a BibTeX field."""

import logging
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

lazy import pylatexenc.latex2text

# pylatexenc is slow on whole fields, and drops what follows a bare %. So it converts single commands, which repeat.
_TOKEN = re.compile(
    r"""\\url\{(?P<url>[^{}]*+)\}|\\href\{[^{}]*+\}"""
    r"""|(?P<command>\\(?:[`'^"~=.]|[uvHcdbkr](?![a-zA-Z]))\s*+(?:\{(?:\\[a-z]++\s*+|\w)?\}|\\[a-z]++\ ?|\w)"""
    r"""|\\[a-zA-Z]++\ ?|\\.)"""
    r"""|(?P<verbatim>https?://[^\s{}\\]++)|(?P<math>\$(?=[\\^_{]|\S{1,20}\$)(?P<formula>[^$]{1,200}+)\$)"""
    r"""|---?|``|''|[{}~]""",
    re.S,
)
_REPLACEMENTS = frozendict({"--": "–", "---": "—", "``": "“", "''": "”", "~": " "})
_SPECIAL_CHARACTER = re.compile(r"[\\{}~$`]|--|''")
# pylatexenc has no text for these.
_EXTRA_COMMANDS = frozendict({"\\LaTeX": "LaTeX", "\\TeX": "TeX", "\\BibTeX": "BibTeX", "\\textbar": "|", "\\par": " "})
_URL_ESCAPE = re.compile(r"\\textasciitilde\b\s*+|\\(?=[_%&#$~])|[{}]")


@cache
def _create_converter() -> Any:
    logging.getLogger("pylatexenc").addHandler(logging.NullHandler())
    return pylatexenc.latex2text.LatexNodes2Text()


@lru_cache(maxsize=4096)
def _convert_command(command: str) -> str:
    if name := _EXTRA_COMMANDS.get(command.rstrip()):
        return name + command[len(command.rstrip()) :]
    try:
        # The empty groups are the arguments of a command such as \emph. Its real argument follows as text.
        text = _create_converter().latex_to_text(command + "{}{}")
    except LookupError, TypeError, ValueError, AttributeError:
        return ""
    return "" if "%s" in text else text


def _convert_token(match: re.Match[str]) -> str:
    if match["command"]:
        return _convert_command(match["command"])
    if match["math"]:
        return _TOKEN.sub(_convert_token, match["formula"])
    if match["url"]:
        return unescape_url(match["url"])
    return match["verbatim"] or _REPLACEMENTS.get(match[0], "")


def latex_to_text(value: str) -> str:
    if _SPECIAL_CHARACTER.search(value):
        value = unicodedata.normalize("NFC", _TOKEN.sub(_convert_token, value))
    return " ".join(value.split())


def unescape_url(value: str) -> str:
    """Removes the braces and backslashes that some tools add to a URL or a DOI."""
    return _URL_ESCAPE.sub(lambda match: "~" if "tilde" in match[0] else "", value).strip()
