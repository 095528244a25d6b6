import json
import random
from pathlib import Path
from unittest import mock

import pytest
from fakes.server import FakeResponse
from push_harness import PushedAccount, list_statuses, make_url

import isid_tui
from isid_tui import IsidError
from isid_tui.model.remotes import PushStatus
from isid_tui.sync import compaction
from isid_tui.sync.journal import Journal, WriteIntent
from isid_tui.sync.writer import LinkWriter, WriteOutcome

TAGS = {"a": "js", "b": "js web", "c": "javascript"}


def create_merged_account(server, tags=TAGS):
    account = PushedAccount(server, tags)
    account.curate.merge("js", "javascript")
    return account


def test_a_plan_writes_nothing_and_ignores_view_settings(fake_linkding):
    account = create_merged_account(fake_linkding, TAGS | {"d": "recipe", "e": "Recipes"})
    account.curate.hide("javascript")
    account.curate.mute("home")

    plan = account.collection.using(since="2030", private=False, stemming="porter").plan_push()

    assert [(row["add_tags"], row["remove_tags"]) for row in plan] == [(["javascript"], ["js"])] * 2
    assert not fake_linkding.list_writes()
    assert not account.journal_path.exists()


def test_an_unreachable_server_still_gives_a_plan(fake_linkding):
    account = create_merged_account(fake_linkding)
    fake_linkding.close()

    plan = account.plan()

    assert plan.pending_count == 2
    assert "were not checked" in plan.warnings[0]


def test_further_decisions_and_undos_are_pushed_without_a_pull(fake_karakeep):
    account = create_merged_account(fake_karakeep)
    account.push()
    assert not account.plan()
    assert account.journal_path.stat().st_mode & 0o777 == 0o600

    account.curate.rename("javascript", "scripting")
    assert set(account.push().column("status")) == {"written"}
    assert account.read_tags() == {"a": "scripting", "b": "scripting web", "c": "scripting"}

    account.curate.undo()
    account.curate.undo()
    account.push()
    assert account.read_tags() == TAGS


def test_an_unchanged_pull_supersedes_the_journal(fake_linkding):
    account = create_merged_account(fake_linkding, {"a": "js", "c": "javascript"})
    account.push()
    account.get_link("a").tags = ["js"]

    account.pull()

    assert list_statuses(account.push()) == {"a": "written"}


def test_conflicts_are_listed_and_a_pull_resolves_them(fake_shaarli):
    account = create_merged_account(fake_shaarli, {"kept": "javascript", "a": "js", "b": "js", "c": "js"})
    account.get_link("a").tags.append("manual")
    del fake_shaarli.links[account.get_link("b").id]
    account.get_link("c").url = make_url("reused")

    reasons = sorted(row["reason"] for row in account.push())

    assert reasons == ["its id now names another URL", "its tags changed since the pull", "the link no longer exists"]
    assert not fake_shaarli.list_writes()
    account.pull()
    assert list_statuses(account.push()) == {"a": "written", "reused": "written"}


def test_a_change_of_another_field_stops_the_push(fake_linkding):
    account = create_merged_account(fake_linkding)

    def erase_notes(request, response):
        if request.method == "PATCH":
            fake_linkding.links[str(response.body["id"])].notes = ""

    fake_linkding.after_request = erase_notes

    with pytest.raises(IsidError, match=r"was stopped.*notes was 'Notes on"):
        account.push()
    assert len(fake_linkding.list_writes()) == 1


def test_names_are_planned_as_the_server_stores_them(fake_linkding):
    account = PushedAccount(fake_linkding, {"a": "ml", "b": "ai", "c": "python", "d": "misc"})
    for tag, name in (("ml", "deep learning"), ("ai", "deep,learning"), ("python", "Python"), ("misc", ",")):
        account.curate.rename(tag, name)

    plan = account.plan()

    assert list_statuses(plan) == {"a": "pending", "b": "pending", "d": "skipped"}
    assert '"Python" as "python"' in plan.warnings[0]
    account.collection.apply_push(plan)
    assert account.read_tags() == {"a": "deep-learning", "b": "deep-learning", "c": "python", "d": "misc"}
    account.pull()
    assert list_statuses(account.plan()) == {"d": "skipped"}


def test_a_tag_that_the_server_adds_again_is_listed_once(fake_linkding):
    account = create_merged_account(fake_linkding)
    fake_linkding.auto_tags = {make_url("a"): "js", make_url("b"): "automatic"}

    assert sorted(account.push().column("reason")) == ["the server added automatic", "the server added js"]

    assert not account.plan()
    account.pull()
    assert not account.plan()
    assert list_statuses(account.plan(redo=True)) == {"a": "pending"}


def test_shaarli_hazards_and_private_tags_are_reported(fake_shaarli):
    account = PushedAccount(fake_shaarli, {"a": ".secret", "b?utm_source=x": ".secret", "c": "public"})
    account.curate.merge(".secret", "public")

    plan = account.plan()

    assert list_statuses(plan) == {"a": "pending", "b?utm_source=x": "skipped"}
    assert "A private tag becomes visible" in plan.warnings[0]


def test_a_drop_is_spent_once_the_link_is_archived(fake_server):
    account = PushedAccount(fake_server, TAGS)
    account.curate.drop(make_url("a"))
    account.push()
    link = account.get_link("a")
    assert link.archived or link.tags == ["js", "isid-dropped"]
    assert not account.plan()

    link.archived = False
    link.tags = ["js"]
    account.pull()

    assert not account.plan()
    assert len(account.collection.links()) == 3


def test_only_tags_that_this_push_leaves_unused_are_deleted(fake_linkding):
    account = PushedAccount(fake_linkding, {"a": "js", "b": "bundled", "c": "javascript", "d": "conflicting"})
    fake_linkding.register_tags(["unrelated"])
    fake_linkding.bundles = [{"id": 1, "name": "Reading", "any_tags": "bundled"}]
    account.curate.merge_all((tag, "javascript") for tag in ("js", "bundled", "conflicting"))
    account.get_link("d").tags.append("manual")

    plan = account.plan()
    result = account.collection.apply_push(plan, delete_unused_tags=True)

    assert plan.unused_tags == ["conflicting", "js"]
    assert '"Reading" names the tag bundled' in plan.warnings[0]
    assert result.deleted_tags == ["js"]
    assert {"unrelated", "bundled", "conflicting"} <= fake_linkding.tag_ids.keys()


def test_a_rollback_is_neither_redone_nor_repeated(fake_linkding):
    tags = TAGS | {"untagged": "rare web", "dropped": "web"}
    account = create_merged_account(fake_linkding, tags)
    account.curate.untag([make_url("untagged")], "rare")
    account.curate.drop(make_url("dropped"))
    changed_names = ["a", "b", "untagged", "dropped"]
    account.push()
    pushed_tags = account.read_tags()
    account.pull()

    account.push(rollback=True)

    assert "rolled back already" in account.plan(rollback=True).note
    assert list_statuses(account.push()) == dict.fromkeys(changed_names, "held")
    account.pull()
    assert list_statuses(account.push()) == dict.fromkeys(changed_names, "held")
    assert (account.read_tags(), account.get_link("dropped").archived) == (tags, False)
    assert list_statuses(account.push(redo=True)) == dict.fromkeys(changed_names, "written")
    assert (account.read_tags(), account.get_link("dropped").archived) == (pushed_tags, True)


def test_a_rollback_does_not_restore_an_edit_that_was_spent_before_its_push(fake_karakeep):
    account = PushedAccount(fake_karakeep, {"a": "js rare", "b": "javascript"})
    account.curate.untag([make_url("a")], "rare")
    account.get_link("a").tags = ["js"]
    account.pull()
    account.get_link("a").tags = ["js", "rare"]
    account.get_link("a").ai_tags = {"js"}
    account.pull()
    account.curate.merge("js", "javascript")
    account.push()

    account.push(rollback=True)

    assert account.plan(redo=True).column("remove_tags") == [["js"]]
    assert account.get_link("a").ai_tags == {"js"}


def test_compaction_and_a_new_remote_name_retain_held_changes_and_the_rollback(fake_linkding, monkeypatch):
    account = create_merged_account(fake_linkding, TAGS | {"d": "old"})
    account.push()
    account.push(rollback=True)
    fake_linkding.add_link(make_url("later"))
    account.pull()
    account.curate.rename("old", "new")
    monkeypatch.setattr(compaction, "MIN_COMPACTION_BYTES", 0)

    account.push()

    records = Journal(fake_linkding.create_remote()).read_records()
    assert [record.update.url for record in records if isinstance(record, WriteIntent)] == [make_url("d")]
    assert account.journal_path.stat().st_mode & 0o777 == 0o600
    isid_tui.remove_remote("home")
    isid_tui.add_remote("renamed", fake_linkding.url, "linkding", fake_linkding.token)
    account.pull()
    assert list_statuses(account.plan()) == {"a": "held", "b": "held"}
    assert list_statuses(account.push(rollback=True)) == {"d": "written"}


def test_linkding_never_splits_a_retained_or_restored_tag(fake_linkding):
    account = PushedAccount(fake_linkding, {"a": "js x,y", "b": "p,q web", "c": "javascript"})
    account.curate.merge_all((tag, "javascript") for tag in ("js", "p,q"))

    assert list_statuses(account.plan()) == {"a": "skipped", "b": "pending"}
    account.push()
    assert 'restores "p,q" as "p-q"' in account.push(rollback=True).warnings[-1]

    assert account.read_tags() == {"a": "js x,y", "b": "p-q web", "c": "javascript"}


def test_the_command_sorts_exports_and_reports_an_interrupt(fake_karakeep, isid, monkeypatch):
    account = create_merged_account(fake_karakeep)
    assert "Run isid pull home first" in isid("push", status=1).err
    monkeypatch.setenv("ISID_DB", str(account.library_path))
    assert "Add --private" in isid("push --export plan.json", status=1).err
    assert "--export writes the plan" in isid("push --apply --export plan.json", status=2).err

    result = isid("push --sort url --reverse --export plan.json --private")

    assert "Changes to 2 of 3 links on home: 2 pending." in result.err
    expected_urls = account.plan().sort("url").column("url")[::-1]
    assert [row["url"] for row in json.loads(Path("plan.json").read_text())] == expected_urls
    outcomes = [WriteOutcome(PushStatus.WRITTEN), KeyboardInterrupt]
    with mock.patch.object(LinkWriter, "write_update", side_effect=outcomes):
        assert "Stopped after 1 of 2 links" in isid("push --apply", status=130).err


def test_random_renames_are_applied_once(fake_karakeep):
    generator = random.Random(0)
    names = ["red", "green", "blue", "black", "white"]
    expected = {name: {name, generator.choice(names[:3])} for name in names[:3]}
    account = PushedAccount(fake_karakeep, {name: " ".join(sorted(tags)) for name, tags in expected.items()})

    for _ in range(3):
        for _ in range(generator.randint(1, 3)):
            used_names = sorted(set().union(*expected.values()))
            old_name = generator.choice(used_names)
            new_name = generator.choice([name for name in names if name not in used_names])
            account.curate.rename(old_name, new_name)
            expected = {name: {new_name if tag == old_name else tag for tag in tags} for name, tags in expected.items()}
        account.push()
        account.pull()

        assert account.read_tags() == {name: " ".join(sorted(tags)) for name, tags in expected.items()}
        assert not account.plan()


def test_rules_apply_to_new_links_in_singular_and_plural(fake_linkding):
    account = PushedAccount(fake_linkding, {"a": "recipe", "b": "cooking", "c": "glass", "d": "glasses", "e": "new"})
    account.curate.keep_apart("glass", "glasses")
    account.curate.merge_all((tag, "cooking") for tag in ("recipe", "glass", "new"))
    account.push()
    fake_linkding.add_link(make_url("plural"), ["recipes"])
    fake_linkding.add_link(make_url("unrelated"), ["news"])

    account.pull()

    assert list_statuses(account.plan()) == {"plural": "pending"}


def test_the_name_of_a_pushed_merge_can_be_reused(fake_linkding):
    account = create_merged_account(fake_linkding)
    account.push()
    account.pull()

    account.curate.rename("web", "js")
    account.push()
    account.pull()

    assert account.read_tags()["b"] == "javascript js"
    assert not account.plan()


def test_a_second_push_and_a_damaged_journal_are_refused(fake_linkding):
    account = create_merged_account(fake_linkding)
    with Journal(fake_linkding.create_remote()).lock(), pytest.raises(IsidError, match="Another push to home"):
        account.push()
    for content, message in (('{"isid-journal": 1}\n[]\n', "line 2"), ('{"isid-journal": 2}\n', "Upgrade isid")):
        account.journal_path.write_text(content)
        with pytest.raises(IsidError, match=message):
            account.plan()


def test_the_command_applies_a_whole_pruning_and_reports_failures(fake_linkding, isid, monkeypatch):
    tags = {f"page{index}": f"{('python', 'cooking')[index % 2]} rare{index}" for index in range(24)}
    account = PushedAccount(fake_linkding, tags)
    monkeypatch.setenv("ISID_DB", str(account.library_path))
    isid("prune", "--max-tags", "2", "--accept")
    rows = json.loads(isid("push", "--output", "json").out)
    assert [row["status"] for row in rows] == ["pending"] * 24
    fake_linkding.before_request = lambda request: (
        FakeResponse(400, {}) if (request.method, request.path) == ("PATCH", "/api/bookmarks/1/") else None
    )

    assert "23 written, 1 failed" in isid("push", "--apply", "--limit", "2", status=1).err

    fake_linkding.before_request = lambda request: None
    isid("push", "--apply")
    isid("pull")
    assert set(account.read_tags().values()) == {"python", "cooking"}
    assert "nothing to push" in isid("push").err
