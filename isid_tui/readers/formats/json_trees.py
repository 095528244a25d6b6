"""Tools whose JSON keeps bookmarks in folders or beside other data, flattened into records."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from typing import Any

from isid_tui.model import limits
from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats import folders, pull_document
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import ON_TOOLBAR, Record, filter_objects, to_text


@dataclass(frozen=True)
class JsonTreeFormat:
    detect: Callable[[Record], bool]
    iter_records: Callable[[Record], Iterator[Record]]
    layout: Layout
    # Adds to `context.facts` what no record shows, such as separators and empty folders.
    collect_facts: Callable[[ReadContext, Record], None]
    document_format: DocumentFormat | None = None


def _is_folder(node: Record) -> bool:
    node_type = str(node.get("type"))
    return "children" in node or "folder" in node_type or "container" in node_type


def _iter_bookmarks(node: Record, name_field: str, path: tuple[str, ...] = ()) -> Iterator[Record]:
    """The bookmarks under a node, each with the names of the folders between."""
    if len(path) > limits.MAX_NESTING_DEPTH:
        raise RecursionError
    for child in filter_objects(node.get("children")):
        if _is_folder(child):
            yield from _iter_bookmarks(child, name_field, (*path, to_text(child.get(name_field)) or ""))
        elif "separator" not in str(child.get("type")):
            is_deleted = any(folders.is_trash(name, at_top=False) for name in path)
            yield child | {"folder": list(path), "deleted": is_deleted}


def _collect_folder_facts(context: ReadContext, node: Record, depth: int = 0) -> int:
    """Returns the number of bookmarks under `node`, which is a built-in root if `depth` is 0."""
    if depth > limits.MAX_NESTING_DEPTH:
        raise RecursionError
    context.modification_times += filter(None, (to_text(node.get(key)) for key in ("lastModified", "date_modified")))
    bookmark_count = 0
    for child in filter_objects(node.get("children")):
        if _is_folder(child):
            bookmark_count += _collect_folder_facts(context, child, depth + 1)
        elif "separator" in str(child.get("type")):
            context.count_unstored_entries(folders.SEPARATOR)
        else:
            bookmark_count += 1
    if depth and not bookmark_count:
        context.count_unstored_entries(folders.EMPTY_FOLDER)
    if depth and any(map(_is_description, filter_objects(node.get("annos")))):
        context.count_unstored_entries(folders.FOLDER_DESCRIPTION)
    return bookmark_count


def _get_chrome_roots(document: Record) -> dict[object, Record]:
    roots = document["roots"]
    roots_by_name: dict[object, Any] = (
        dict(roots) if isinstance(roots, dict) else dict(enumerate(filter_objects(roots)))
    )
    # Opera keeps its own roots one level further down.
    if isinstance(roots_by_name.get("custom_root"), dict):
        roots_by_name |= roots_by_name["custom_root"]
    return {name: root for name, root in roots_by_name.items() if isinstance(root, dict)}


def _iter_chrome_records(document: Record) -> Iterator[Record]:
    for name, root in _get_chrome_roots(document).items():
        for bookmark in _iter_bookmarks(root, "name"):
            yield {"url": None} | bookmark | {"deleted": name == "trash", ON_TOOLBAR: name == "bookmark_bar"}


def _collect_chrome_facts(context: ReadContext, document: Record) -> None:
    for root in _get_chrome_roots(document).values():
        _collect_folder_facts(context, root)


def _is_description(annotation: Record) -> bool:
    return "description" in str(annotation.get("name"))


def collect_firefox_facts(context: ReadContext, document: Record) -> None:
    context.modification_times += filter(None, [to_text(document.get("lastModified"))])
    for root in filter_objects(document.get("children")):
        if not is_firefox_tag_root(root):
            _collect_folder_facts(context, root)


def is_firefox_tag_root(node: Record) -> bool:
    return node.get("root") == "tagsFolder" or node.get("guid") == "tags________"


def iter_firefox_records(document: Record) -> Iterator[Record]:
    roots = filter_objects(document.get("children"))
    # The database and old backups keep each tag as a folder, which repeats its bookmarks.
    tags: dict[str | None, list[str]] = defaultdict(list)
    for root in filter(is_firefox_tag_root, roots):
        for tagged_bookmark in _iter_bookmarks(root, "title"):
            tags[to_text(tagged_bookmark.get("uri"))] += tagged_bookmark["folder"]
    for root in filterfalse(is_firefox_tag_root, roots):
        is_toolbar = root.get("root") == "toolbarFolder" or root.get("guid") == "toolbar_____"
        unnamed_root = root | {"title": None} if "children" in root else root
        for bookmark in _iter_bookmarks({"children": [unnamed_root]}, "title"):
            yield _build_firefox_record(bookmark, tags.get(to_text(bookmark.get("uri")), [])) | {ON_TOOLBAR: is_toolbar}


def _build_firefox_record(bookmark: Record, tag_folder_names: list[str]) -> Record:
    annotations = filter_objects(bookmark.get("annos"))
    notes = next((item.get("value") for item in filter(_is_description, annotations)), None)
    tags = (to_text(bookmark.get("tags")) or "").split(",") + tag_folder_names
    other_annotations = list(filterfalse(_is_description, annotations))
    return {"uri": None, "notes": notes} | bookmark | {"tags": tags, "annos": other_annotations}


def _build_ancestor_paths(folder_list: Any) -> dict[str | None, list[Record]]:
    """For folders that are linked by `parentId`: each one's ancestors and itself, by its id."""
    by_id = {to_text(folder["id"]): folder for folder in filter_objects(folder_list) if folder.get("id") is not None}
    ancestor_paths = {}
    for start in by_id:
        ids = [start]
        while (parent := to_text(by_id[ids[-1]].get("parentId"))) in by_id and parent not in ids:
            ids.append(parent)
            if len(ids) > limits.MAX_NESTING_DEPTH:
                raise RecursionError
        ancestor_paths[start] = [by_id[link] for link in reversed(ids)]
    return ancestor_paths


def _iter_linkwarden_records(document: Record) -> Iterator[Record]:
    ancestor_paths = _build_ancestor_paths(document["collections"])
    owner = {"user": document["username"]} if document.get("username") else {}
    for collection in filter_objects(document["collections"]):
        ancestor_path = ancestor_paths.get(to_text(collection.get("id")), [collection])
        is_public = collection.get("isPublic") is True
        if is_public:
            # Visitors see a public collection, but not the name of a private one above it.
            ancestor_path = [folder for folder in ancestor_path if folder.get("isPublic") is True]
        shared_fields = owner | {"folder": [folder.get("name") for folder in ancestor_path], "shared": is_public}
        for link in filter_objects(collection.get("links")):
            yield {"url": None} | link | shared_fields


def _iter_karakeep_records(document: Record) -> Iterator[Record]:
    ancestor_paths = _build_ancestor_paths(document.get("lists"))
    for bookmark in filter_objects(document["bookmarks"]):
        ids = bookmark["lists"] if isinstance(bookmark.get("lists"), list) else []
        paths = [
            [folder.get("name") for folder in ancestor_paths[key]] for key in map(to_text, ids) if key in ancestor_paths
        ]
        # A bookmark can be in several lists. The first is its folder, and the others are categories.
        other_names = [name for path in paths[1:] for name in path]
        lists = {"folder": paths[0] if paths else [], "grouped under": other_names, "lists": None}
        yield {"content.url": None} | bookmark | lists


def _collect_linkwarden_facts(context: ReadContext, document: Record) -> None:
    collections = filter_objects(document["collections"])
    _collect_collection_facts(
        context, collections, {to_text(item.get("id")) for item in collections if item.get("links")}
    )


def _collect_karakeep_facts(context: ReadContext, document: Record) -> None:
    id_lists = [bookmark.get("lists") for bookmark in filter_objects(document["bookmarks"])]
    used_ids = {to_text(list_id) for ids in id_lists if isinstance(ids, list) for list_id in ids}
    _collect_collection_facts(context, filter_objects(document.get("lists")), used_ids)
    if document.get("nextCursor"):  # One page of its API.
        context.facts.is_complete = False


def _collect_collection_facts(context: ReadContext, collections: list[Record], used_ids: set[str | None]) -> None:
    """`used_ids` are the ids of the `collections` that directly contain a bookmark."""
    ancestor_paths = _build_ancestor_paths(collections)
    non_empty_ids = {to_text(folder["id"]) for key in used_ids for folder in ancestor_paths.get(key, [])}
    context.count_unstored_entries(folders.EMPTY_FOLDER, len(ancestor_paths.keys() - non_empty_ids))
    context.count_unstored_entries(
        folders.FOLDER_DESCRIPTION, sum(bool(item.get("description")) for item in collections)
    )


def _is_firefox(document: Record) -> bool:
    return document.get("root") == "placesRoot" or document.get("guid") == "root________"


def _is_linkwarden(document: Record) -> bool:
    collections = filter_objects(document.get("collections"))
    return any("links" in item and ("id" in item or "isPublic" in item) for item in collections)


def _is_karakeep(document: Record) -> bool:
    return any(isinstance(bookmark.get("content"), dict) for bookmark in filter_objects(document.get("bookmarks")))


FIREFOX = Layout("Firefox", roles=build_tool_roles(url="uri", time="dateadded"), separator=",", is_internal=True)
_CHROME = Layout("Chrome", roles=build_tool_roles(), is_internal=True)
_LINKWARDEN = Layout(
    "Linkwarden",
    roles=build_tool_roles(time="importdate createdat", text="textcontent"),
    ignored_folders=("Unorganized",),
    is_private_unless_marked=True,
    is_internal=True,
)
_KARAKEEP = Layout(
    "Karakeep", roles=build_tool_roles(url="contenturl", text=""), is_private_unless_marked=True, is_internal=True
)
TREE_FORMATS = [
    *(
        JsonTreeFormat(
            partial(pull_document.is_pull_document, kind),
            pull_document.iter_records,
            layout,
            partial(pull_document.set_report_format, kind),
        )
        for kind, layout in pull_document.LAYOUTS.items()
    ),
    JsonTreeFormat(lambda document: "roots" in document, _iter_chrome_records, _CHROME, _collect_chrome_facts),
    JsonTreeFormat(_is_firefox, iter_firefox_records, FIREFOX, collect_firefox_facts, DocumentFormat.FIREFOX_JSON),
    JsonTreeFormat(_is_linkwarden, _iter_linkwarden_records, _LINKWARDEN, _collect_linkwarden_facts),
    JsonTreeFormat(
        _is_karakeep, _iter_karakeep_records, _KARAKEEP, _collect_karakeep_facts, DocumentFormat.KARAKEEP_JSON
    ),
]
