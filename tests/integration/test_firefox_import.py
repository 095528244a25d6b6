"""Exports bookmarks from Firefox, edits the export with isid, imports it, and compares Firefox's own state."""

import json
import shutil

import pytest
from export_editing import edit_export
from external_tools import require_tool
from firefox_driver import run_firefox

MAIL = "https://example.org/mail"
RYE = "https://example.org/rye?a=1&region=eu"
SEARCH = "https://example.org/find?q=%s"
OLD = "https://example.org/old"
WHEAT = "https://example.org/wheat"
NEWS = "https://example.org/news"
SEPARATOR = {"type": 3}


def create_folder(title, *children):
    return {"type": 2, "title": title, "children": children}


ROOTS = {
    "toolbar_____": [
        {"url": MAIL, "title": "Mail"},
        {"url": OLD, "title": "To delete", "tags": ["misc"]},
        SEPARATOR,
        {"url": "javascript:alert(%22a%22)&&1", "title": "Bookmarklet", "tags": ["breads"]},
        {"url": SEARCH, "title": "Find", "keyword": "f", "tags": ["misc", "Tools"]},
        create_folder(
            "Cooking & more",
            create_folder("Bread", {"url": RYE, "title": 'Rye & "caraway" <b>', "tags": ["breads", "Q&A"]}),
            {"url": WHEAT, "title": "Wheat, café 🙂", "tags": ["bread", "slow food"]},
            create_folder("Empty"),
        ),
    ],
    "menu________": [
        {"url": "place:sort=8&maxResults=10", "title": "Most visited"},
        {"url": RYE, "title": "Rye again"},
    ],
    "unfiled_____": [{"url": NEWS, "title": "News", "tags": ["misc"]}],
}
COMMANDS = [
    ["merge", "breads", "bread"],
    ["tag", MAIL, "R&D", "two words", "日本語"],
    ["untag", SEARCH, "misc"],
    ["untag", NEWS, "misc"],
    ["drop", OLD],
]
EXPECTED_TAGS = {MAIL: ["R&D", "two words", "日本語"], RYE: ["Q&A", "bread"], SEARCH: ["Tools"], NEWS: [], OLD: None}

CREATE_BOOKMARKS = """
await PlacesUtils.bookmarks.eraseEverything();
let seconds = 1700000000;
async function insertNodes(parentGuid, nodes) {
  for (const {children, tags, keyword, ...fields} of nodes) {
    const {guid} = await PlacesUtils.bookmarks.insert({parentGuid, dateAdded: new Date(1000 * seconds++), ...fields});
    if (tags) PlacesUtils.tagging.tagURI(Services.io.newURI(fields.url), tags);
    if (keyword) await PlacesUtils.keywords.insert({keyword, url: fields.url});
    await insertNodes(guid, children ?? []);
  }
}
for (const [guid, nodes] of Object.entries(argument)) await insertNodes(guid, nodes);
"""
WAIT_FOR_DEFAULT_BOOKMARKS = """
await new Promise(resolve => {
  Services.obs.addObserver(() => resolve(), "places-browser-init-complete");
  // Repeats the notification if it has already been sent.
  Cc["@mozilla.org/browser/browserglue;1"].getService(Ci.nsIObserver)
    .observe(null, "browser-glue-test", "places-browser-init-complete");
});
"""
# As Import and Backup > Restore, and Import Bookmarks from HTML, in the Library window.
RESTORE_BACKUP = "await BookmarkJSONUtils.importFromFile(argument, {replace: true});"
IMPORT_HTML = "await BookmarkHTMLUtils.importFromFile(argument);"
READ_TREE = "return JSON.stringify(await PlacesUtils.promiseBookmarksTree());"


@pytest.fixture(scope="module")
def firefox_process(tmp_path_factory):
    executable = shutil.which("firefox-esr")
    require_tool(executable, "firefox-esr")
    with run_firefox(executable, tmp_path_factory.mktemp("firefox")) as firefox:
        firefox.run_script(WAIT_FOR_DEFAULT_BOOKMARKS)
        yield firefox


@pytest.fixture
def firefox(firefox_process):
    firefox_process.run_script(CREATE_BOOKMARKS, ROOTS)
    return firefox_process


def export_bookmarks(firefox, path):
    module = "BookmarkJSONUtils" if path.suffix == ".json" else "BookmarkHTMLUtils"
    firefox.run_script(f"await {module}.exportToFile(argument);", str(path))
    return path


def read_roots(firefox, ignored_fields=()):
    """The children of each root, by its GUID. Database ids are omitted."""

    def convert_nodes(nodes):
        assert [node["index"] for node in nodes] == list(range(len(nodes)))
        return list(map(convert_node, nodes))

    def convert_node(node):
        fields = node | {"children": convert_nodes(node.get("children", []))}
        fields["tags"] = sorted(filter(None, node.get("tags", "").split(",")))
        return {name: value for name, value in fields.items() if name not in ("id", "index", *ignored_fields)}

    roots = json.loads(firefox.run_script(READ_TREE))["children"]
    return {root["guid"]: convert_nodes(root.get("children", [])) for root in roots}


def apply_expected_tags(nodes):
    retained = [node for node in nodes if EXPECTED_TAGS.get(node.get("uri"), []) is not None]
    return [
        node
        | {"tags": EXPECTED_TAGS.get(node.get("uri"), node["tags"]), "children": apply_expected_tags(node["children"])}
        for node in retained
    ]


def walk_bookmarks(nodes):
    for node in nodes:
        if "uri" in node:
            yield node
        yield from walk_bookmarks(node["children"])


def list_dates(firefox):
    roots = read_roots(firefox).values()
    return [(node["uri"], node["dateAdded"]) for nodes in roots for node in walk_bookmarks(nodes)]


def test_restoring_an_edited_backup_changes_only_the_edits(firefox, isid, tmp_path):
    original = read_roots(firefox)
    edited_path = edit_export(isid, export_bookmarks(firefox, tmp_path / "bookmarks.json"), COMMANDS)

    firefox.run_script(RESTORE_BACKUP, str(edited_path))

    assert [node.get("keyword") for node in original["toolbar_____"]] == [None, None, None, None, "f", None]
    assert read_roots(firefox) == {guid: apply_expected_tags(nodes) for guid, nodes in original.items()}


def test_importing_edited_html_into_an_empty_profile_changes_only_the_edits(firefox, isid, tmp_path):
    # HTML holds no GUIDs, and no dates for a separator.
    ignored_fields = ("guid", "dateAdded", "lastModified")
    expected = {guid: apply_expected_tags(nodes) for guid, nodes in read_roots(firefox, ignored_fields).items()}
    expected_dates = list_dates(firefox)
    edited_path = edit_export(isid, export_bookmarks(firefox, tmp_path / "bookmarks.html"), COMMANDS)

    firefox.run_script("await PlacesUtils.bookmarks.eraseEverything();")
    firefox.run_script(IMPORT_HTML, str(edited_path))

    # Firefox imports its other roots as folders of the menu.
    *menu, toolbar, unfiled = read_roots(firefox, ignored_fields)["menu________"]
    assert menu == expected["menu________"]
    assert (toolbar["title"], toolbar["children"]) == ("Bookmarks Toolbar", expected["toolbar_____"])
    assert (unfiled["title"], unfiled["children"]) == ("Other Bookmarks", expected["unfiled_____"])
    assert list_dates(firefox) == [(url, date) for url, date in expected_dates if url != OLD]


def test_importing_html_into_the_same_profile_removes_nothing(firefox, isid, tmp_path):
    """This is why the manual advises the JSON backup."""
    edited_path = edit_export(isid, export_bookmarks(firefox, tmp_path / "bookmarks.html"), COMMANDS)

    firefox.run_script(IMPORT_HTML, str(edited_path))

    bookmarks = [node for nodes in read_roots(firefox).values() for node in walk_bookmarks(nodes)]
    assert [node["tags"] for node in bookmarks if node["uri"] == RYE] == [["Q&A", "bread", "breads"]] * 4
    assert [node["title"] for node in bookmarks if node["uri"] == OLD] == ["To delete"]
