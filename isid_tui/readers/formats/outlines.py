"""Helpers shared by the Markdown and org readers."""

import re
from pathlib import PurePath

lazy import emoji

from isid_tui.model import limits
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats.headers import find_header
from isid_tui.readers.formats.interface import FileSample
from isid_tui.readers.layouts import Layout, build_tool_roles

LAYOUT = Layout("", roles=build_tool_roles(), deleted_when=("title", r" \(DELETED\)$"), is_internal=True)
MARKDOWN_EXTENSIONS = (".md", ".markdown", ".mdx")
_EMOJI_SHORTCODE = re.compile(r"(?<![\w:])(?::(?:[a-z0-9_+-]*[a-z][a-z0-9_+-]*+|[+-]1|100|1234):)++(?![\w:])")
_DATE = r"((?:19|20)\d\d)[-_./]?(0[1-9]|1[0-2])[-_./]?([0-2]\d|3[01])(?:\d{4}|\d{6})?(?!\d)[^/]*+(?:/index\.\w++)?$"
_LEADING_DATE = re.compile(f"(?:^|/){_DATE}")
_ANY_DATE = re.compile(rf"(?<!\d){_DATE}")
_PROJECT_DOCUMENT_NAME = re.compile(
    r"(readme|licen[sc]e|copying|changelog|contributing|code.of.conduct)([-_.][a-z0-9]{1,6}){0,3}", re.I
)


def is_table(sample: FileSample) -> bool:
    """Whether the file is delimited text, whose notes can contain links. A pipe table with links is an outline."""
    header = find_header(sample.lines, sample.context.options.columns)
    if header is None or len(header.names) == 1:
        return False
    lines_through_header = "\n".join(sample.lines[: header.line])
    has_links = "](" in sample.head or "[[" in sample.head
    return "://" not in lines_through_header and not (header.delimiter == "|" and has_links)


def truncate_tags(tags: list[str]) -> list[str]:
    """Truncates tags that many links inherit. One tag over the limit remains, so that those links are still skipped."""
    return tags[: limits.MAX_TAGS_PER_POST + 1]


def remove_emoji(name: str) -> str:
    """Returns the heading `name` without emoji, shortcodes such as :bread:, and surrounding punctuation."""
    name = _EMOJI_SHORTCODE.sub(" ", name)
    if not name.isascii():
        name = emoji.replace_emoji(name, " ")
    return " ".join(name.split()).strip(" -–—:|,.")


def find_date_in_name(name: str, allows_prefix: bool = False) -> str:
    """Returns the ISO date in the path `name`, as in 2024-03-01-links.md or 2024/03/01.md, or "" if it has none."""
    match = (_ANY_DATE if allows_prefix else _LEADING_DATE).search(name)
    return "-".join(match.groups()) if match else ""


def is_project_document(name: str) -> bool:
    return _PROJECT_DOCUMENT_NAME.fullmatch(PurePath(name).name) is not None


def reject_readme(context: ReadContext) -> None:
    """Raises for a README or similar file found in a directory: it has links, but is not a bookmark list."""
    if context.dump.is_optional and is_project_document(context.dump.name):
        raise context.make_error("it seems to describe its directory. If it is a list of bookmarks, load it by itself.")
