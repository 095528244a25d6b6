"""A newer export is a revision of its account."""

import json
import os
import stat
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row

import isid_tui
from isid_tui import Library
from isid_tui.runtime import files

LIBRARY = "l.duckdb"


def make_post(number, tags="bread", **fields):
    time = f"2024-01-01T{number // 60:02}:{number % 60:02}:07Z"
    post = {"href": f"https://a.example/{number}", "description": f"Loaf {number}", "extended": "", "time": time}
    return post | {"shared": "yes", "toread": "no", "tags": tags} | fields


def write_export(name, posts):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(list(posts)))
    return name


def load_export(name, posts, **options):
    [report] = isid_tui.load(write_export(name, posts), db=LIBRARY, **options)
    return report


def get_tags(path=LIBRARY):
    return {int(link["url"].rpartition("/")[2]): link["tags"] for link in isid_tui.open(path).links()}


def list_changes(path=LIBRARY):
    return [(each["change"], each["url"][-2:], each["details"]) for each in isid_tui.open(path).list_changes()]


OLDER = [make_post(number) for number in range(10, 20)]
NEWER = [
    make_post(10, "rye", description="Corrected"),
    make_post(11, shared="no"),
    *OLDER[3:],
    make_post(20, ""),
]
CHANGES = [
    ("removed", "12", ""),
    ("modified", "11", "now private"),
    ("modified", "10", "title, +rye, -bread"),
    ("added", "20", ""),
]


@pytest.mark.parametrize("order", [1, -1])
def test_the_newer_of_two_small_exports_is_current(cases, order):
    for name in ["export-older.csv", "export-newer.csv"][::order]:
        isid_tui.load(cases / "export" / name, db=LIBRARY, user="me")
    assert [(link["title"], link["tags"]) for link in isid_tui.open(LIBRARY).links()] == [
        ("Corrected title", ["bread"])
    ]


def test_renamed_export_joins_account_and_load_reports_changes(isid):
    load_export("first.json", OLDER)
    output = isid("load --db", LIBRARY, write_export("second.json", NEWER))
    assert "a newer export of first.json: 1 added, 1 removed, 2 modified" in output.out
    assert "Removed 1 link" in output.err
    collection = isid_tui.open(LIBRARY)
    assert collection.users().column("user") == ["first"]
    assert collection.sources().column("state") == ["earlier", "current"]
    assert collection.links("is:new").column("url") == ["https://a.example/20"]
    assert list_changes() == CHANGES
    assert json.loads(isid("changes --output json --db", LIBRARY).out)[-1]["suggested"][0] == "bread"


@pytest.mark.parametrize("order", [1, -1])
def test_a_link_that_was_made_private_is_not_published(order):
    exports = [("pinboard_2024.json", [make_post(1), make_post(2)])]
    exports += [("pinboard_2025.json", [make_post(1), make_post(2, shared="no")])]
    for name, posts in exports[::order]:
        load_export(name, posts)
    collection = isid_tui.open(LIBRARY)
    isid_tui.export_all(collection, "public.json", public=True)
    assert collection.stats()["users"] == 1
    assert [post["href"] for post in json.loads(Path("public.json").read_text())] == ["https://a.example/1"]


def test_exported_changes_contain_only_currently_public_links():
    load_export("first.json", OLDER)
    load_export("second.json", NEWER)
    isid_tui.export(isid_tui.open(LIBRARY), lambda collection: collection.list_changes(), "changes.json")
    rows = json.loads(Path("changes.json").read_text())
    assert [(each["url"][-2:], each["details"]) for each in rows] == [("10", ""), ("20", "")]


def test_removing_the_latest_source_restores_the_previous_state():
    load_export("first.json", OLDER)
    before = list(isid_tui.open(LIBRARY).links())
    load_export("second.json", NEWER)
    Library(LIBRARY).remove("second.json")
    assert list(isid_tui.open(LIBRARY).links()) == before
    assert not list_changes()


def test_loading_older_export_changes_nothing_and_warns():
    load_export("second.json", NEWER)
    before = get_tags()
    for _ in range(2):
        assert "earlier revision of second.json" in load_export("first.json", OLDER).warnings[0]
    assert get_tags() == before
    assert list_changes() == CHANGES


def test_a_library_stays_private_while_an_earlier_revision_has_a_private_link():
    load_export("a.json", OLDER)
    Path(LIBRARY).chmod(0o644)
    load_export("b.json", [make_post(1, shared="no"), *OLDER[:-1]])
    assert len(get_tags()) == len(OLDER)
    assert stat.S_IMODE(Path(LIBRARY).stat().st_mode) == 0o600


def test_file_mtime_distinguishes_deleted_links_from_older_export():
    os.utime(write_export("a.json", OLDER), (1e9, 1e9))
    isid_tui.load("a.json", db=LIBRARY)
    assert load_export("b.json", OLDER[:-2]).removed == 2


def test_append_adds_the_posts_of_a_revision():
    load_export("first.json", OLDER)
    load_export("second.json", NEWER)
    load_export("second.json", NEWER, append=True)
    assert get_tags().keys() == set(range(10, 21))
    assert isid_tui.open(LIBRARY).stats()["users"] == 1


def test_partial_export_removes_no_links_and_warns():
    load_export("all.json", map(make_post, range(100)))
    report = load_export("some.json", [make_post(5, description="Corrected"), *map(make_post, range(90, 103))])
    assert "partial export" in report.warnings[-1] and "--remove 1" in report.warnings[-1]
    assert (report.added, report.removed, len(get_tags())) == (3, 0, 103)
    assert isid_tui.open(LIBRARY).links("corrected").column("url") == ["https://a.example/5"]
    assert load_export("later.json", map(make_post, range(1, 110))).removed == 1
    assert isid_tui.open(LIBRARY).sources().column("state") == ["earlier", "earlier", "current"]


def test_a_feed_adds_to_its_account():
    for name, numbers in (("feed.xml", range(5)), ("feed (1).xml", range(2, 7))):
        item = "<item><link>https://a.example/{0}</link><pubDate>2024-01-0{1}T10:00:00Z</pubDate></item>"
        items = "".join(item.format(number, number + 1) for number in numbers)
        Path(name).write_text(f'<rss version="2.0"><channel>{items}</channel></rss>')
        isid_tui.load(name, db=LIBRARY)
    assert (len(get_tags()), isid_tui.open(LIBRARY).stats()["users"]) == (7, 1)


def test_a_newer_community_dump_is_additive():
    rows = [make_row(f"u{n % 3}", f"http://x/{n}", "b", f"2020-01-01T00:00:{n:02}") for n in range(30)]
    isid_tui.load(reference.write_jsonl(rows[:25], "a.jsonl"), reference.write_jsonl(rows[5:], "b.jsonl"), db=LIBRARY)
    assert len(get_tags()) == 30


def test_users_with_same_links_remain_separate_accounts():
    write_export("team/ann.json", OLDER[:3])
    write_export("team/bob.json", OLDER[:3])
    write_export("team/cy.json", [post | {"time": "2023" + post["time"][4:]} for post in OLDER])
    isid_tui.load("team", db=LIBRARY)
    load_export("mine.json", OLDER[:3], user="ann")
    assert sorted(isid_tui.open(LIBRARY).users().column("user")) == ["ann", "bob", "cy"]


def test_user_option_on_newer_export_renames_account_and_keeps_edits():
    load_export("first.json", OLDER)
    isid_tui.open(LIBRARY).curate.tag("https://a.example/13", "spelt")
    load_export("second.json", NEWER, user="ann")
    assert isid_tui.open(LIBRARY).users().column("user") == ["ann"]
    assert get_tags()[13] == ["bread", "spelt"]


def test_edits_persist_after_removing_source_and_loading_renamed_export():
    load_export("first.json", OLDER)
    isid_tui.open(LIBRARY).curate.tag("https://a.example/13", "spelt")
    Library(LIBRARY).remove(1)
    load_export("second.json", NEWER)
    assert get_tags()[13] == ["bread", "spelt"]


@pytest.mark.parametrize("newer_name", ["bookmarks.json", "download.json"])
def test_standalone_file_is_compared_with_previously_opened_export(isid, newer_name, tmp_path, monkeypatch):
    assert "nothing to compare" in isid("changes --from", write_export("bookmarks.json", OLDER)).err
    assert "1 added, 1 removed, 2 modified" in isid("tags --from", write_export(newer_name, NEWER)).err
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
    assert list_changes(newer_name) == CHANGES
    assert isid_tui.open(newer_name).links("is:new").column("url") == ["https://a.example/20"]


def test_two_revisions_opened_together_form_one_account():
    collection = isid_tui.open(write_export("b.json", OLDER), write_export("a.json", NEWER))
    assert (collection.stats()["users"], len(collection.links())) == (1, len(NEWER))


def test_browser_history_is_not_retained():
    Path("history.csv").write_text("url,visit_count\nhttp://clinic.example/,3\n")
    collection = isid_tui.open("history.csv")
    assert not list(files.get_data_directory().glob("revisions/*"))
    with collection.snapshot.tag_view.version.open_connection() as connection:
        assert not connection.sql("FROM documents").fetchall()


def test_the_overview_shows_the_changes_and_suggests_tags_for_the_new_links():
    isid_tui.open(write_export("bookmarks.json", [*OLDER, make_post(1, "")]))
    driver = Driver(write_export("bookmarks.json", [*NEWER, make_post(1, "")]))
    assert "1 added, 1 removed, 2 modified" in driver.press("0")
    assert "now private" in driver.press("tab tab enter")
    screen = driver.press("escape j j enter")
    assert "Loaf 20" in screen and "Loaf 1 " not in screen


@pytest.fixture(params=["library", "same path", "new paths"])
def open_next(request):
    """Opens each given export as the next one of an account, in one of the three ways that there are."""
    names = (f"export-{year}.json" for year in range(2020, 2030))

    def open_export(posts):
        name = write_export("bookmarks.json" if request.param == "same path" else next(names), posts)
        if request.param == "library":
            isid_tui.load(name, db=LIBRARY)
        return LIBRARY if request.param == "library" else name

    return open_export


def test_an_edit_that_an_export_reflects_is_never_applied_again(open_next):
    curate = isid_tui.open(open_next(OLDER)).curate
    curate.tag(["https://a.example/10", "https://a.example/11"], "rye")
    curate.untag("https://a.example/12", "bread")
    curate.drop("https://a.example/13")
    imported = [make_post(10, "bread rye"), make_post(11), make_post(12, ""), *OLDER[4:], make_post(30)]
    assert get_tags(open_next(imported))[11] == ["bread", "rye"]

    path = open_next([*OLDER, make_post(30), make_post(31)])
    assert [get_tags(path)[number] for number in range(10, 14)] == [["bread"], ["bread", "rye"], ["bread"], ["bread"]]
    curate = isid_tui.open(path).curate
    assert len(curate.decisions()) == 3
    assert curate.undo() == "drop https://a.example/13, except where a newer export already has it"


def test_a_removed_tag_stays_on_a_new_link_and_a_merge_applies_to_it(open_next):
    curate = isid_tui.open(open_next([make_post(1, "toread js"), make_post(2, "javascript"), *OLDER])).curate
    curate.remove("toread")
    curate.merge("js", "javascript")
    posts = [make_post(1, "toread js"), make_post(2, "javascript"), *OLDER, make_post(30, "toread js")]
    tags = get_tags(open_next(posts))
    assert (tags[1], tags[30]) == (["javascript"], ["toread", "javascript"])


def test_removing_revision_that_reflected_an_edit_reactivates_it():
    load_export("first.json", OLDER)
    isid_tui.open(LIBRARY).curate.tag("https://a.example/10", "rye")
    load_export("second.json", NEWER)
    Library(LIBRARY).remove("second.json")
    assert get_tags()[10] == ["bread", "rye"]


def test_opening_isid_export_leaves_edits_active():
    collection = isid_tui.open(write_export("first.json", OLDER))
    collection.curate.tag("https://a.example/13", "spelt")
    isid_tui.export_all(collection, "tidy.json")
    assert "isid's own export" in isid_tui.open("tidy.json").notice
    assert get_tags(write_export("second.json", NEWER))[13] == ["bread", "spelt"]
    assert list_changes("second.json") == CHANGES


@pytest.mark.parametrize("options", [{}, {"public": True}])
def test_isid_export_neither_supersedes_newer_revision_nor_removes_omitted_links(options):
    load_export("a.json", [make_post(1, shared="no"), *OLDER])
    collection = isid_tui.open(LIBRARY)
    collection.curate.rename("bread", "loaf")
    isid_tui.export_all(collection, "tidy.json", **options)
    load_export("b.json", [make_post(1, shared="no"), make_post(10, shared="no"), *OLDER[1:]])
    isid_tui.load("tidy.json", db=LIBRARY)
    assert isid_tui.open(LIBRARY).stats()["private"] == 2
    Library(LIBRARY).remove("b.json")
    assert isid_tui.open(LIBRARY).sources().column("state").index("current") == (0 if options else 1)
    assert len(get_tags()) == 11


@pytest.mark.parametrize(
    ("first_numbers", "second_numbers"), [(range(2), range(4)), (range(100), range(90, 115))], ids=["doubled", "latest"]
)
def test_larger_export_under_another_name_joins_account(first_numbers, second_numbers):
    load_export("a.json", map(make_post, first_numbers))
    load_export("b.json", map(make_post, second_numbers))
    assert isid_tui.open(LIBRARY).stats()["users"] == 1


def test_links_sharing_one_timestamp_do_not_merge_accounts():
    for name, unique_numbers in (("ann.json", [10, 11]), ("bob.json", [20, 21])):
        load_export(name, [make_post(number, time="2024-01-01T00:00:00Z") for number in [*range(5), *unique_numbers]])
    assert isid_tui.open(LIBRARY).stats()["users"] == 2


def test_edits_migrate_when_member_file_is_renamed():
    write_export("team/ann.json", OLDER)
    write_export("team/bob.json", [make_post(13, time="2020-01-01T00:00:00Z")])
    isid_tui.open("team").curate.drop("https://a.example/13", user="ann")
    Path("team/ann.json").rename("team/anna.json")
    assert isid_tui.open("team").users(url="https://a.example/13").column("user") == ["bob"]


def test_dropped_link_is_kept_when_saved_again(open_next):
    isid_tui.open(open_next(OLDER)).curate.drop("https://a.example/10")
    assert 10 in get_tags(open_next([make_post(10, time="2025-01-01T00:00:00Z"), *OLDER[1:]]))


def test_unmigrated_decisions_are_reported():
    for count, tag in ((0, "a"), (1, "b"), (0, "c")):
        path = write_export(f"{2020 + count}.json", [*OLDER, *[make_post(30)] * count])
        isid_tui.open(path).curate.tag("https://a.example/10", tag)
    notice = isid_tui.open(write_export("2022.json", [*OLDER, make_post(30), make_post(31)])).notice
    assert "Not carried over: 1 decision that only 2021.json has" in notice


def test_undo_of_exported_edit_reports_that_file_is_unchanged():
    collection = isid_tui.open(write_export("first.json", OLDER))
    collection.curate.drop("https://a.example/10")
    isid_tui.export_all(collection, "tidy.json")
    assert "stays as it is" in isid_tui.open("tidy.json").curate.undo()
