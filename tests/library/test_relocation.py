"""Decisions migrate when their collection is renamed, moved, copied or re-exported."""

import os
import shutil
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row

import isid_tui
from isid_tui.runtime import files

MERGE_DECISIONS = ["merge js into javascript"]


def make_links(numbers, year=2020, **rest):
    return [
        {
            "url": f"http://x/{n}",
            "tags": [["js", "javascript", "web"][n % 3]],
            "time": f"{year}-01-01T{n // 60 % 24:02}:{n % 60:02}",
            **rest,
        }
        for n in numbers
    ]


def list_decisions(path):
    return isid_tui.open(path).curate.decisions().column("decision")[::-1]


@pytest.fixture
def dump():
    path = reference.write_jsonl(make_links(range(300)), "mine.jsonl")
    isid_tui.open(path).curate.merge("js", "javascript")
    return path


@pytest.fixture
def library():
    Path("old").mkdir()
    isid_tui.load(reference.write_jsonl(make_links(range(300))), db="old/l.duckdb")
    isid_tui.open("old/l.duckdb").curate.merge("js", "javascript")
    return Path("old/l.duckdb")


def test_renamed_file_keeps_decisions_and_notice_is_shown_once(dump, isid):
    dump.rename("other.jsonl")
    assert "Carried over 1 decision from mine.jsonl" in isid("tags --from other.jsonl").err
    assert isid("tags --from other.jsonl").err == ""
    assert list_decisions("other.jsonl") == MERGE_DECISIONS


def test_explorer_shows_migration_notice(dump):
    assert "Carried over 1 decision" in Driver(dump.rename("other.jsonl")).wait_until_idle()


@pytest.mark.parametrize(
    "newer",
    [
        make_links(range(40, 900)),
        [each | {"time": None} for each in make_links(range(310))],
        [each | {"tags": ["javascript", "js", "tidied"]} for each in make_links(range(310))],
    ],
    ids=["grown and pruned", "undated", "tagged anew"],
)
def test_newer_export_under_another_name_inherits_decisions(dump, newer):
    assert list_decisions(reference.write_jsonl(newer, "newer.jsonl")) == MERGE_DECISIONS


def test_decisions_on_newer_export_survive_overwriting_older_file(dump):
    newer = reference.write_jsonl(make_links(range(400)), "newer.jsonl")
    isid_tui.open(newer).curate.hide("web")
    assert list_decisions(newer.rename(dump)) == [*MERGE_DECISIONS, "hide web"]


@pytest.mark.parametrize(
    "other",
    [
        make_links(range(1000, 1300)),
        make_links([*range(20), *range(1000, 1280)]),
        make_links(range(300), year=2021),
        [each | {"user": f"u{n % 9}"} for n, each in enumerate(make_links(range(900)))],
    ],
    ids=["different links", "a few links in common", "another person's saves of them", "a community"],
)
def test_unrelated_collection_inherits_no_decisions(dump, other):
    assert list_decisions(reference.write_jsonl(other, "other.jsonl")) == []


def test_content_takes_precedence_over_path(dump):
    other_path = reference.write_jsonl(make_links(range(1000, 1300)), "theirs.jsonl")
    isid_tui.open(other_path).curate.hide("web")
    dump.rename("moved.jsonl")
    assert list_decisions(other_path.rename(dump)) == ["hide web"]
    assert list_decisions("moved.jsonl") == MERGE_DECISIONS


def test_decisions_migrate_from_file_to_library_but_not_back(dump):
    isid_tui.load(dump, db="l.duckdb")
    assert list_decisions("l.duckdb") == MERGE_DECISIONS
    isid_tui.load(reference.write_jsonl(make_links(range(1000, 1300)), "other.jsonl"), db="other.duckdb")
    isid_tui.open("other.duckdb").curate.hide("web")
    assert list_decisions("other.jsonl") == []


def test_private_decisions_are_not_copied_to_world_readable_library():
    collection = isid_tui.open(
        reference.write_jsonl([*make_links(range(30)), make_row(None, "http://s", "secret", private=True)])
    )
    collection.curate.merge("js", "javascript")
    collection.curate.hide("secret")
    isid_tui.load(reference.write_jsonl(make_links(range(30)), "public.jsonl"), db="l.duckdb")
    Path("l.duckdb").chmod(0o644)
    assert list_decisions("l.duckdb") == MERGE_DECISIONS


def test_path_keyed_decisions_of_first_release_are_found_and_migrated():
    path = reference.write_jsonl(make_links(range(30)))
    directory = files.make_private_directory(files.get_data_directory() / "curation")
    stored_path = directory / f"posts.jsonl-{files.compute_short_hash([path.resolve()])}.curation.jsonl"
    stored_path.write_text('{"isid-curation": 1}\n{"do": "merge", "tag": "js", "into": "javascript"}\n')
    assert list_decisions(path) == MERGE_DECISIONS
    assert list_decisions(path.rename("other.jsonl")) == MERGE_DECISIONS


def test_renaming_library_moves_curation_and_pages_files(library):
    Path("old/l.pages.sqlite").touch()
    collection = isid_tui.open(library.rename("old/m.duckdb"))
    assert "Carried over 1 decision" in collection.notice
    assert sorted(os.listdir("old")) == ["m.curation.jsonl", "m.duckdb", "m.pages.sqlite"]
    collection.curate.hide("web")
    assert list_decisions(Path("old/m.duckdb").rename(library)) == [*MERGE_DECISIONS, "hide web"]


def test_moved_library_keeps_decisions_after_old_directory_is_deleted(library):
    library.rename("new.duckdb")
    shutil.rmtree("old")
    assert list_decisions("new.duckdb") == MERGE_DECISIONS


def test_moving_library_directory_needs_no_migration(library):
    Path("old/l.curation.jsonl").write_text('{"do": "hide", "tag": "web"}\n')
    Path("old").rename("new")
    assert isid_tui.open("new/l.duckdb").notice == ""
    assert list_decisions("new/l.duckdb") == ["hide web"]


def test_copied_library_gets_independent_copy_of_decisions(library):
    isid_tui.open(shutil.copy(library, "copy.duckdb")).curate.hide("web")
    assert (list_decisions(library), list_decisions("copy.duckdb")) == (MERGE_DECISIONS, [*MERGE_DECISIONS, "hide web"])


def test_migration_merges_with_existing_curation_file(library):
    library.rename("old/m.duckdb")
    Path("old/m.curation.jsonl").write_text('{"do": "hide", "tag": "web"}\n')
    assert list_decisions("old/m.duckdb") == [*MERGE_DECISIONS, "hide web"]


def test_deleted_curation_file_is_not_restored(library):
    Path("old/l.curation.jsonl").unlink()
    assert list_decisions(library) == []


@pytest.fixture
def read_only(monkeypatch):
    """Returns a list of directory names that `os.access` reports as inaccessible, since root ignores permissions."""
    directories, access = [], os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name not in directories and access(path, mode))
    return directories


def test_decisions_on_read_only_mount_merge_into_shared_file(library, read_only):
    shared_path = Path("old/l.curation.jsonl")
    isid_tui.open(library).curate.pin(["web"])
    read_only.append("old")
    collection = isid_tui.open(library)
    collection.curate.rename("web", "WWW")
    collection.curate.undo(2)
    shared_path.write_text(shared_path.read_text() + '{"do": "rename", "tag": "javascript", "to": "JS"}\n')
    expected = [*MERGE_DECISIONS, "rename javascript to JS", "rename web to WWW"]
    assert collection.refresh()
    assert list_decisions(library) == expected
    assert "WWW" not in shared_path.read_text()

    read_only.clear()
    assert "1 decision that you made while it was read-only" in isid_tui.open(library).notice
    assert "WWW" in shared_path.read_text()
    assert list_decisions(library) == expected


def test_local_decisions_migrate_when_read_only_mount_moves(library, read_only):
    read_only += ["old", "new"]
    isid_tui.open(library).curate.hide("web")
    Path("old").rename("new")
    assert list_decisions("new/l.duckdb") == [*MERGE_DECISIONS, "hide web"]


def test_local_decisions_of_first_release_merge_into_shared_file(library):
    shared_path = Path("old/l.curation.jsonl")
    local_path = (
        files.get_data_directory() / "curation" / f"l-{files.compute_short_hash(library.resolve())}.curation.jsonl"
    )
    local_path.write_text(shared_path.read_text() + '{"do": "hide", "tag": "web"}\n')
    shared_path.write_text(shared_path.read_text() + '{"do": "mute", "user": "x"}\n')
    assert list_decisions(library) == [*MERGE_DECISIONS, "mute x", "hide web"]


def test_decisions_never_migrate_from_copy_to_original_library(cases):
    isid_tui.load(cases / "export" / "library-copy.csv", db="original.duckdb")
    isid_tui.open(shutil.copy("original.duckdb", "copy.duckdb")).curate.merge("loaf", "bread")
    assert list_decisions("original.duckdb") == list_decisions(cases / "export" / "library-copy.csv") == []
    isid_tui.load(reference.write_jsonl(make_links(range(1))), db="original.duckdb")
    os.remove("copy.duckdb")
    assert list_decisions("original.duckdb") == []
    assert Path("copy.curation.jsonl").exists()


def test_decisions_never_migrate_from_copy_to_original_file(dump):
    isid_tui.open(shutil.copy(dump, "copy.jsonl")).curate.hide("web")
    dump.touch()
    assert (list_decisions(dump), list_decisions("copy.jsonl")) == (MERGE_DECISIONS, [*MERGE_DECISIONS, "hide web"])
    assert list_decisions(reference.write_jsonl(make_links(range(320)), dump.name)) == MERGE_DECISIONS


def test_older_export_does_not_inherit_decisions_from_newer():
    older, newer = (reference.write_jsonl(make_links(range(count)), f"{count}.jsonl") for count in (200, 300))
    isid_tui.open(newer).curate.hide("web")
    assert list_decisions(older) == []


def test_newer_export_inherits_decisions_made_after_its_download():
    older, newer = (reference.write_jsonl(make_links(range(count)), f"{count}.jsonl") for count in (200, 300))
    isid_tui.open(older).curate.hide("web")
    assert list_decisions(newer) == ["hide web"]


def test_file_renamed_and_renamed_back_keeps_all_decisions(dump):
    isid_tui.open(dump.rename("other.jsonl")).curate.hide("web")
    isid_tui.open(Path("other.jsonl").rename(dump)).curate.pin(["javascript"])
    dump.touch()
    assert list_decisions(dump) == [*MERGE_DECISIONS, "hide web", "pin javascript"]


def test_decisions_are_retained_but_not_applied_to_unrelated_file_at_same_path(dump):
    reference.write_jsonl(make_links(range(1000, 1300)), dump.name)
    assert "1 decision about the old ones will not be applied" in isid_tui.open(dump).notice
    assert (list_decisions(dump), isid_tui.open(dump).notice) == ([], "")
    assert list_decisions(reference.write_jsonl(make_links(range(300)), dump.name)) == MERGE_DECISIONS


def test_team_directory_does_not_inherit_decisions_from_member_file(dump):
    Path("team").mkdir()
    shutil.copy(dump, "team")
    reference.write_jsonl(make_links(range(1000, 1010)), "team/bob.jsonl")
    assert list_decisions("team") == []


@pytest.mark.parametrize("own_count", [3, 40])
def test_shared_default_bookmarks_do_not_trigger_migration(own_count):
    defaults = [make_row(None, f"http://start.example/{n}", "work", "2019-01-01T00:00:00") for n in range(5)]
    defaults += [make_row(None, f"https://www.mozilla.org/{n}", "work", f"2019-01-01T00:00:0{n}") for n in range(5)]
    isid_tui.open(reference.write_jsonl([*defaults, *make_links(range(own_count))], "ann.jsonl")).curate.remove("work")
    assert (
        list_decisions(reference.write_jsonl([*defaults, *make_links(range(100, 100 + own_count))], "bob.jsonl")) == []
    )


def test_edits_migrated_to_library_apply_only_to_their_user(dump):
    isid_tui.open(dump).curate.drop("http://x/0")
    isid_tui.load(dump, db="l.duckdb", user="ann")
    assert len(isid_tui.open("l.duckdb").links()) == 299
    [report] = isid_tui.load(reference.write_jsonl(make_links(range(5), year=2021), "bob.jsonl"), db="l.duckdb")
    assert isid_tui.open("l.duckdb").users(url="http://x/0").column("user") == ["bob"]
    assert "1 rule for merging" in report.warnings[-1]
