"""The cursor follows its item, a key that opens a prompt always opens it, and no logic reads what is displayed."""

import pytest
import reference
from driver import Driver, block_calls
from reference import make_row

import isid_tui
from isid_tui.api.curation.curator import Curator
from isid_tui.api.queries import listings
from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.tui.screens.help import HelpScreen


def list_decisions(collection):
    collection.refresh()
    return collection.curate.decisions().column("decision")[::-1]


def list_pinned(collection):
    collection.refresh()
    return [topic["tags"] for topic in collection.topics() if topic.get("pinned") is not None]


@pytest.mark.parametrize("typing", [Driver.press, Driver.press_one_by_one])
def test_p_twice_pins_and_unpins_one_topic(demo, sample, typing):
    demo.press("j j j")
    tags = demo.row["tags"]
    assert "★" not in typing(demo, "p p")
    assert (demo.row["tags"], list_pinned(sample)) == (tags, [])
    assert f"★ {' + '.join(tags)}" in typing(demo, "p p p")
    assert (demo.row["tags"], list_pinned(sample)) == (tags, [tags])


@pytest.mark.parametrize("keys", ["s", "S", "+", "-", "c", "d '2025' enter"])
def test_the_cursor_stays_on_its_topic_when_the_list_changes(demo, keys):
    demo.press("j j j")
    demo.press(keys)
    assert demo.row["tags"] == ["python", "programming"]


@pytest.mark.parametrize("is_seen_first", [True, False])
def test_external_decision_keeps_the_cursor_on_its_tag(demo, sample, is_seen_first):
    demo.press("3 j j")
    tag, count = demo.row["tag"], len(demo.table)
    isid_tui.open(SAMPLE_PATH).curate.hide("python")
    if is_seen_first:
        demo.wait_for_text(f"Tags {count - 1}")
        assert demo.row["tag"] == tag
    demo.press("H")
    assert list_decisions(sample) == ["hide python", f"hide {tag}"]


def test_external_decision_keeps_the_cursor_on_its_decision(demo, sample):
    demo.press_one_by_one("3 H H E")
    colleague = isid_tui.open(SAMPLE_PATH)
    colleague.curate.undo(colleague.curate.decisions()[-1]["number"])
    colleague.curate.hide("linux")
    demo.press("X")
    assert list_decisions(sample) == ["hide linux"]


def test_merge_opens_its_prompt_while_another_merge_is_being_applied(sample):
    demo = Driver(SAMPLE_PATH, key_timeout=0.05)
    demo.press_one_by_one("3 G H g j")
    [earlier] = list_decisions(sample)
    with block_calls(Curator, "merge") as is_waiting:
        demo.send("m 'design' enter")
        demo.wait_for(is_waiting.is_set)
        demo.send("j m 'linux'")
        demo.wait_for_text("Merge programming into: linux")
        demo.send("enter")
        demo.wait_for(lambda: demo.app.key_queue.is_idle)
    demo.wait_until_idle()
    assert list_decisions(sample) == [earlier, "merge web into design", "merge programming into linux"]


def test_a_name_typed_ahead_of_a_slow_list_waits_for_its_prompt(demo, sample):
    sample.curate.hide("diy")
    with block_calls(listings, "list_tags") as is_waiting:
        demo.send("3 n 'uuq' enter")
        demo.wait_for(is_waiting.is_set)
    demo.wait_until_idle()
    assert list_decisions(sample) == ["hide diy", "rename python to uuq"]


def test_a_key_that_waits_for_a_blocked_list_is_released_by_the_default_timeout(sample):
    demo = Driver(SAMPLE_PATH, key_timeout=None)
    with block_calls(listings, "list_tags") as is_waiting:
        demo.send("3 j 2")
        demo.wait_for(is_waiting.is_set)
        assert "rising tags" in demo.wait_for_text("rising tags")


def test_a_name_typed_for_a_prompt_that_does_not_apply_never_runs_as_commands(demo, sample):
    demo.press("G p g j j j j")
    before = list_decisions(sample)
    assert "does not apply here" in demo.press("m 'ubuntu' enter")
    assert list_decisions(sample) == before != []


@pytest.mark.parametrize("name", ["Help", "Find", "Themes", "Decisions"])
def test_tag_with_a_screen_name_opens_as_a_tag(name):
    driver = Driver(reference.write_jsonl([make_row(f"u{n}", f"http://x/{n}", [name]) for n in range(3)]))
    driver.press("3 enter ?")
    assert isinstance(driver.screen, HelpScreen)
    for key, heading in (("f", "Find"), ("t", "Themes"), ("E", "Decisions")):
        driver.press(f"escape {key} enter" if key == "f" else f"escape {key}")
        assert driver.screen.breadcrumbs.titles == (name, heading)
