"""The YAML or TOML front matter of a Markdown note, as Obsidian, Hugo, Jekyll, Eleventy and Zola write it."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
lazy import tomllib

from isid_tui.readers.cells.flags import FALSE_VALUES, PUBLIC_VALUES, TRUE_VALUES
from isid_tui.readers.cells.url_detection import extract_urls, is_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import make_nesting_error
from isid_tui.readers.formats.hashtags import split_tag_cell
from isid_tui.readers.formats.yaml_values import parse_yaml
from isid_tui.readers.layouts import DEFAULT_COLUMN_NAMES, normalize_name
from isid_tui.readers.raw_rows import Record, to_text

# A delimiter that no key follows is a horizontal rule.
_OPENING = re.compile(
    r"""\s*+(---|\+\+\+)(yaml|toml|json)?[ \t]*+\n(?=(?:\s*+#.*+)*+\s*+"""
    r"""(?:["']?\w[\w .-]*+["']?(?::(?!//)|=| =)|\[[\w.]++\]\n|\{))"""
)
_CLOSINGS = {"---": re.compile(r"^(?:---++|\.\.\.)[ \t]*+$", re.M), "+++": re.compile(r"^\+\+\+[ \t]*+$", re.M)}
# Hugo's JSON front matter, which is also YAML.
_JSON_OBJECT = re.compile(r'\{[ \t]*+\n\s*+".*?^\}[ \t]*+$', re.M | re.S)
# Obsidian's comments, which it neither renders nor publishes.
_COMMENT = re.compile(r"(?<!\S)%%(?:[^\n]*?|[ \t]*+\n.*?)%%", re.S)
# The fields of Dataview and Logseq, at the start of the body or under its title.
_INLINE_FIELD = re.compile(r"(\w[\w -]*+):: ++(.*+)")
_INLINE_FIELD_BLOCK = re.compile(r"\s*+(?:# .*+\s*+)?(?P<fields>(?:\w[\w -]*+::(?: .*+)?(?:\n|$))++)")
# Tables whose keys count as top-level keys.
_NESTED_TABLES = ("params", "extra", "taxonomies", "bookmark", "link")
# Each list of keys is in order of priority. Site generators use `url` for the page's own path.
_BOOKMARK_URL_KEYS = "bookmarkof bookmarkurl bookmark externalurl externallink linkurl link href likeof repostof"
_OTHER_URL_KEYS = "targeturl sourceurl originalurl articleurl pageurl source url uri website external"
_KEYS_BY_ROLE = {
    "url": f"{_BOOKMARK_URL_KEYS} {_OTHER_URL_KEYS}",
    "title": "title name linktitle headline",
    "time": "savedat saved datesaved clipped dateadded added created createdat datecreated date pubdate publishdate "
    "pubdatetime publishedat datepublished published time timestamp",
    "tags": "tags tag keywords labels topics",
    "category": "categories category",
    "notes": "description summary excerpt note notes comment",
    "private": f"{DEFAULT_COLUMN_NAMES['private']} draft isdraft password",
    "shared": f"{DEFAULT_COLUMN_NAMES['shared']} share dgpublish",
    **{role: DEFAULT_COLUMN_NAMES[role] for role in ("unread", "archived", "favorite", "deleted")},
}
_PRIVATE_STATUSES = ("draft", "private", "hidden", "unlisted")
_IMAGE_URL = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:[?#].*)?$", re.I)


def find_body(text: str) -> str | None:
    """Returns the text after the front matter, or None if `text` has no complete front matter."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSINGS[opening[1]].search(text, opening.end())
    return text[closing.end() :] if closing else None


def _parse_toml(context: ReadContext, text: str, first_line: int) -> Record:
    try:
        return tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError as error:
        message = f"the TOML front matter is invalid ({error.msg}). Correct it there."
        raise context.make_error(message, first_line + error.lineno - 1) from None
    except RecursionError:
        raise make_nesting_error(context, first_line) from None


def _to_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else (to_text(value) or "").strip()


def _to_list(value: Any) -> list[Any]:
    """Flattens nested lists, since YAML parses Obsidian's [[name]] as one."""
    return [item for element in value for item in _to_list(element)] if isinstance(value, list) else [value]


def _extract_url(value: Any) -> str:
    text = _to_text(next(iter(_to_list(value)), None))
    if is_url(text):
        return text
    is_link = text.startswith(("[", "<", "http"))
    return next(iter(extract_urls(text)[0]), "") if is_link else ""


@dataclass
class FrontMatter:
    # By normalized key.
    values: Record
    # The --column options.
    overrides: dict[str, str]
    body: str
    body_line: int = 1

    def _list_keys(self, role: str) -> list[str]:
        keys = _KEYS_BY_ROLE[role].split()
        if role in self.overrides:
            keys = [normalize_name(self.overrides[role]), *keys] if self.overrides[role] else []
        return [key for key in keys if self.values.get(key) is not None]

    def _list_texts(self, role: str) -> list[str]:
        return [text for key in self._list_keys(role) if (text := _to_text(self.values[key]))]

    def get_text(self, role: str) -> str:
        return next(iter(self._list_texts(role)), "")

    def get_url(self) -> str:
        """Returns the absolute URL that the note is about, or "" if it has none."""
        for key in self._list_keys("url"):
            url = _extract_url(self.values[key])
            if url and (key.startswith("bookmark") or not _IMAGE_URL.search(url)):
                return url
        return ""

    def get_time(self) -> str:
        """`published` is either a date or a boolean."""
        # Obsidian links a date to its daily note, as in [[2024-03-05]].
        texts = (_to_text(item).strip("[]") for key in self._list_keys("time") for item in _to_list(self.values[key]))
        return next((text for text in texts if text and text.lower() not in FALSE_VALUES + TRUE_VALUES), "")

    def list_labels(self, role: str) -> list[str]:
        """Returns the tags or categories. As in Jekyll, a string of tags without commas is split on spaces."""
        labels: list[str] = []
        for key in self._list_keys(role):
            value = self.values[key]
            if isinstance(value, list):
                labels += map(_to_text, _to_list(value))
            else:
                labels += split_tag_cell(_to_text(value), splits_on_spaces=key == "tags")
        return [label.strip().removeprefix("#").removeprefix("[[").removesuffix("]]") for label in labels]

    def is_private(self) -> bool:
        """As in a table, an unknown value counts as private."""
        states = {key: _to_text(self.values.get(key)).lower() for key in ("published", "publish", "status")}
        return (
            any(text.lower() not in FALSE_VALUES + PUBLIC_VALUES for text in self._list_texts("private"))
            or any(text.lower() not in TRUE_VALUES + PUBLIC_VALUES for text in self._list_texts("shared"))
            or not {"false", "no"}.isdisjoint([states["published"], states["publish"]])
            or states["status"] in _PRIVATE_STATUSES
        )


def _normalize_keys(fields: Record) -> Record:
    values = {normalize_name(key): value for key, value in fields.items()}
    for name in _NESTED_TABLES:
        if isinstance(table := values.get(name), dict):
            del values[name]
            values = {normalize_name(key): value for key, value in table.items()} | values
    return values


def parse_front_matter(context: ReadContext, text: str) -> FrontMatter:
    """Splits `text` into its fields and its body. Raises if the front matter is invalid."""
    front_matter = _parse_header(context, text)
    body = front_matter.body
    if "%%" in body:
        body = _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), body)
    if block := _INLINE_FIELD_BLOCK.match(body):
        fields = _normalize_keys(dict(_INLINE_FIELD.findall(block["fields"])))
        front_matter.values = fields | front_matter.values
        if front_matter.get_url():
            body = body[: block.start("fields")] + body[block.end() :]
    return replace(front_matter, body=body)


def _parse_header(context: ReadContext, text: str) -> FrontMatter:
    """Splits `text` into its front matter, which may be absent, and its body. Raises if the former is invalid."""
    if json_object := _JSON_OBJECT.match(text):
        fields = parse_yaml(context, json_object[0])[0]
        body_line = json_object[0].count("\n") + 1
        return FrontMatter(_normalize_keys(fields), context.options.columns, text[json_object.end() :], body_line)
    opening = _OPENING.match(text)
    if opening is None:
        return FrontMatter({}, context.options.columns, text)
    first_line = text.count("\n", 0, opening.end()) + 1
    closing = _CLOSINGS[opening[1]].search(text, opening.end())
    if closing is None:
        raise context.make_error(f"the front matter is not closed. End it with {opening[1]}", first_line - 1)
    source = text[opening.end() : closing.start()]
    if opening[1] == "+++" or opening[2] == "toml":
        fields = _parse_toml(context, source, first_line)
    else:
        fields = next(iter(parse_yaml(context, source, first_line)), {})
    if not isinstance(fields, dict):
        raise context.make_error("the front matter is not a mapping. Write each line as key: value.", first_line)
    body_line = first_line + source.count("\n")
    return FrontMatter(_normalize_keys(fields), context.options.columns, text[closing.end() :], body_line)
