"""Finds the bookmarks in JSON of no known tool: in a list, keyed by id or URL, or grouped under names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from isid_tui.model import limits
from isid_tui.readers.cells.flags import FALSE_VALUES, PUBLIC_VALUES, TRUE_VALUES
from isid_tui.readers.cells.url_detection import is_url
from isid_tui.readers.formats import folders
from isid_tui.readers.layouts import DEFAULT_COLUMN_NAMES, GENERIC_LAYOUT, normalize_name
from isid_tui.readers.raw_rows import Record, filter_objects, flatten_record

# Generic keys of lists. They do not become folder names.
_CONTAINER_KEYS = frozenset(
    """items links bookmarks urls data results result list lists children entries posts records rows categories
    subcategories groups folders collections sections sites pages edges nodes tabs resources articles value
    hits docs content""".split()
)
# Fields that contain a URL other than the bookmark's.
_AUXILIARY_KEYS = frozenset(
    """user users author authors owner creator image images icon icons favicon thumbnail avatar logo cover media
    license tags meta metadata pagination paging feed channel info""".split()
)
_GROUP_NAMES = ("category", "name", "title", "folder", "group", "label", "section", "heading", "taxonomy", "term")
_INHERITED_ROLES = ("private", "shared", "deleted")


@dataclass(frozen=True)
class _GroupContext:
    """The folder path and the fields that a record inherits from its enclosing groups."""

    path: tuple[str, ...] = ()
    fields: Record = field(default_factory=dict)
    depth: int = 0

    def descend(self, name: str | None = None, fields: Record | None = None) -> _GroupContext:
        if self.depth > limits.MAX_NESTING_DEPTH:
            raise RecursionError
        path = (*self.path, name) if name else self.path
        return _GroupContext(path, self.fields | (fields or {}), self.depth + 1)

    def annotate_record(self, record: Record) -> Record:
        if not self.path and not self.fields:
            return record
        added: Record = {}
        if self.path:
            added["grouped under"] = folders.path_to_tags(list(self.path))
        if folders.is_in_trash(list(self.path)):
            added["in trash"] = True
        if "private" in map(normalize_name, self.path):
            added["group private"] = True
        return self.fields | record | added


class RecordFinder:
    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._url_override = normalize_name(overrides.get("url", ""))
        self._url_names = {*DEFAULT_COLUMN_NAMES["url"].split(), "doi", self._url_override} - {""}

    def find_records(self, document: Any) -> list[Any]:
        """Returns the records in `document`. Non-object items are included, so that they are reported as skipped."""
        if matches := list(self._search_value(document, _GroupContext(), is_root=True)):
            return matches
        # The likeliest list, so that the error can name its columns.
        if isinstance(document, dict):
            candidates = [_get_keyed_values(document), *document.values()]
            return max(map(filter_objects, candidates), key=len)
        return document if isinstance(document, list) else []

    def has_url(self, value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        if self._url_override and self._url_override in map(normalize_name, flatten_record(value)):
            return True
        return any(isinstance(item, str) and normalize_name(name) in self._url_names for name, item in value.items())

    def _search_value(self, value: Any, context: _GroupContext, is_root: bool = False) -> Iterator[Any]:
        if isinstance(value, list):
            yield from self._search_list(value, context.descend())
        elif isinstance(value, dict):
            nested_records = list(self._search_object(value, context, is_root))
            if nested_records:
                yield from nested_records
            elif self.has_url(value):
                yield context.annotate_record(value)

    def _search_list(self, items: list[Any], context: _GroupContext) -> Iterator[Any]:
        matches = [self._search_item(item, context) for item in items]
        if any(matches):
            # Items without a URL are kept, to be reported as skipped. Empty groups are dropped.
            for item, records in zip(items, matches, strict=True):
                yield from records or ([] if _is_empty_group(item) else [item])

    def _search_item(self, item: Any, context: _GroupContext) -> list[Any]:
        if isinstance(item, str):
            return [context.annotate_record({"url": item})] if is_url(item) else []
        if self.has_url(item):
            return [context.annotate_record(item), *self._search_children(item, context)]
        if isinstance(item, dict):
            if any(isinstance(value, str) and is_url(value) for value in _get_primary_values(item)):
                return []  # A record whose URL field has an unknown name.
            if unwrapped := self._unwrap_record(item):
                return [context.annotate_record(unwrapped)]
        return list(self._search_value(item, context))

    def _search_children(self, record: Record, context: _GroupContext) -> Iterator[Any]:
        """Searches the children of a group that also has a URL."""
        for key in ("children", "items", "bookmarks"):
            if key in record:
                yield from self._search_value(
                    record[key], context.descend(_get_group_name(record), _get_inherited_flags(record))
                )

    def _unwrap_record(self, item: Record) -> Record | None:
        """Merges a record whose URL is one level down, as in {"starred_at": ..., "repo": {"html_url": ...}}."""
        inner = [
            name for name, value in item.items() if normalize_name(name) not in _AUXILIARY_KEYS and self.has_url(value)
        ]
        if len(inner) != 1:
            return None
        [name] = inner
        outer = {key: value for key, value in item.items() if key != name}
        shadowed = {f"{name}.{key}": value for key, value in item[name].items() if key in outer}
        return item[name] | outer | shadowed

    def _search_object(self, group: Record, context: _GroupContext, is_root: bool) -> Iterator[Any]:
        if _is_keyed_by_url(group):
            for url, value in group.items():
                yield context.annotate_record({"url": url} | _to_fields(value))
            return
        if is_root:
            context = context.descend(fields=_get_inherited_flags(group))
        else:
            context = context.descend(_get_group_name(group), _get_inherited_flags(group) | _get_shared_fields(group))
        keyed = _get_keyed_values(group)
        if any(map(self._is_leaf_record, filter_objects(keyed))):
            yield from self._search_list(keyed, context)
            return
        containers = self._select_container_fields(group)
        for key, value in containers.items():
            # A single lowercase key, such as "saves", is not a category.
            is_category = len(containers) > 1 or not key.islower()
            is_folder = is_category and normalize_name(key) not in _CONTAINER_KEYS and not key.isdigit()
            yield from self._search_value(value, context.descend(key if is_folder else None))

    def _is_leaf_record(self, value: Record) -> bool:
        """Whether `value` has a URL and is not a wrapper around a list of records."""
        lists = (item for name, item in value.items() if normalize_name(name) in _CONTAINER_KEYS)
        return self.has_url(value) and not any(map(filter_objects, lists))

    def _select_container_fields(self, group: Record) -> Record:
        """The fields that may hold records."""
        keys_are_categories = _are_all_lists(group)
        may_be_a_record = self.has_url(group)
        containers = {}
        for key, value in group.items():
            if key in _AUXILIARY_KEYS and not keys_are_categories:
                continue
            if isinstance(value, dict):
                may_contain_records = not self._is_leaf_record(value) and any(map(_is_nested, value.values()))
            elif not isinstance(value, list):
                may_contain_records = False
            elif may_be_a_record and normalize_name(key) not in _CONTAINER_KEYS:
                may_contain_records = any(map(self.has_url, value[:50]))
            else:
                may_contain_records = any(_is_nested(item) or is_url(str(item)) for item in value[:50])
            if may_contain_records:
                containers[key] = value
        return containers


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _get_keyed_values(group: Record) -> list[Any]:
    """The values of an object that serves as a list, as one keyed by id does."""
    if 2 * len(filter_objects(list(group.values()))) <= len(group):
        return []
    return [value for key, value in group.items() if isinstance(value, dict | list) and key not in _AUXILIARY_KEYS]


def _are_all_lists(group: Record) -> bool:
    """Whether every key of `group` is a category. A category can have an auxiliary name such as "images"."""
    return all(isinstance(value, list) for value in group.values()) and _CONTAINER_KEYS.isdisjoint(
        map(normalize_name, group)
    )


def _is_empty_group(item: Any) -> bool:
    return isinstance(item, dict) and any(
        value == [] and normalize_name(key) in _CONTAINER_KEYS for key, value in item.items()
    )


def _get_primary_values(item: Record) -> list[Any]:
    is_group = any(isinstance(value, list) and normalize_name(key) in _CONTAINER_KEYS for key, value in item.items())
    return [] if is_group else [value for key, value in item.items() if normalize_name(key) not in _AUXILIARY_KEYS]


def _is_keyed_by_url(group: Record) -> bool:
    return 2 * sum(map(is_url, group)) > len(group)


def _to_fields(value: Any) -> Record:
    if isinstance(value, dict):
        return value
    return {"tags": value} if isinstance(value, list) else {"title": value}


def _get_group_name(group: Record) -> str | None:
    texts = {normalize_name(key): value for key, value in group.items() if isinstance(value, str)}
    return next((texts[key] for key in _GROUP_NAMES if key in texts), None)


def _assign_scalar_roles(group: Record) -> dict[str, list[str]]:
    return GENERIC_LAYOUT.assign_roles([key for key, value in group.items() if isinstance(value, str | bool)], {})


def _get_shared_fields(group: Record) -> Record:
    """Returns the user of `group`, and its `date`, as that of a daily post. Its creation time is not its links'."""
    roles = _assign_scalar_roles(group)
    date_keys = [key for key in roles.get("time", []) if normalize_name(key) == "date"]
    return {key: group[key] for key in roles.get("user", []) + date_keys}


def _get_inherited_flags(group: Record) -> Record:
    """Returns the private and deleted flags of `group`. They apply to its records regardless of their own flags."""
    roles = _assign_scalar_roles(group)
    values_by_role = {role: [str(group[key]).lower() for key in roles.get(role, [])] for role in _INHERITED_ROLES}
    fields = {}
    if set(values_by_role["private"]) - {*FALSE_VALUES, *PUBLIC_VALUES} or set(values_by_role["shared"]) - {
        *TRUE_VALUES,
        *PUBLIC_VALUES,
    }:
        fields["group private"] = True
    if set(values_by_role["deleted"]) & set(TRUE_VALUES):
        fields["in trash"] = True
    return fields
