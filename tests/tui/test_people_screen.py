"""The People screen, sorting by expertise, and similar links."""

import json
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row

from isid_tui.api import cluster


def test_communities_follow_the_cursor_and_open(demo, sample):
    top_bar = demo.press("7 j").split("\n")[0]
    assert "0 Overview" in top_bar and top_bar.endswith("7 People")
    row = sample.find_communities()[1]
    community = sample.get_community(row["name"])
    assert f"Why: {row['reason']}" in demo.unwrapped_text
    assert sample.find_communities().note in demo.unwrapped_text
    assert demo.get_table_view("Members").table.column("user") == community.members.column("user")
    assert demo.get_table_view("URLs").table.column("url") == community.cluster.urls().column("url")
    assert f"Experts on {row['tags'][0]}" in demo.press("l")
    assert f"› {row['name']}" in demo.press("h enter")
    assert f"Why: {community.members[0]['reason']}" in demo.unwrapped_text
    assert f"› {community.members[0]['user']}" in demo.press("enter")


def test_experts_prompt_starts_from_the_cursor_and_completes(demo, sample):
    assert "Experts on web" in demo.press("@ enter")
    assert demo.table.column("user") == sample.rank_experts("web").column("user")
    assert "Experts on bread + sourdough" in demo.press("@ 'bread␣+␣sourd' tab enter")
    expert = sample.rank_experts("bread", "sourdough")[0]
    assert f"Why: {expert['reason']}" in demo.unwrapped_text
    assert len(demo.get_table_view("Links").table) == len(sample.cluster("bread", "sourdough", user=expert["user"]))
    demo.press("@ 'nosuchtag' enter")
    assert sample.rank_experts("nosuchtag").note in demo.unwrapped_text
    assert "Topics 1," in demo.press("escape")


def test_likely_spam_is_muted_from_its_evidence_and_restored(demo, sample):
    finding = sample.detect_spam()[0]
    demo.press("7 h tab")
    assert demo.table.column("url") == sample.list_spam_evidence(finding["user"], finding["kind"]).column("url")
    assert f"Why: {finding['reason']}" in demo.unwrapped_text
    assert "Press u to undo" in demo.press("M")
    assert finding["user"] not in demo.get_table_view("Likely spam").table.column("user")
    demo.press("u")
    assert finding["user"] in demo.get_table_view("Likely spam").table.column("user")


def test_expertise_is_computed_only_while_it_is_the_sort_column(demo, sample, monkeypatch):
    calls, compute_expertise = [], cluster.compute_expertise
    monkeypatch.setattr(
        cluster, "compute_expertise", lambda *arguments: calls.append(1) or compute_expertise(*arguments)
    )
    assert "Expertise" not in demo.press("j tab tab")
    assert not calls
    assert "Expertise▼" in demo.press("s")
    assert demo.row["user"] == sample.rank_experts("python")[0]["user"]
    assert "Expertise" not in demo.press("s")


@pytest.mark.parametrize("keys", ["1 j tab tab", "3 / 'python' enter enter tab"])
def test_users_pane_gives_a_reason_only_while_sorted_by_expertise(demo, sample, keys):
    assert "Why:" not in demo.press(keys)
    demo.press("s j")
    assert f"Why: {sample.rank_experts('python')[1]['reason']}" in demo.unwrapped_text
    assert "Why:" not in demo.press("s")


def test_one_person_collection_has_similar_links_and_no_people():
    tags = ["chess", "bread", "linux"]
    rows = [make_row("me", f"http://x{n}.example/", [tags[n // 2]], title=f"T{n}") for n in range(6)]
    driver = Driver(reference.write_jsonl(rows))
    for key in "7@":
        text = driver.press(key)
        assert "one person's collection" in text and "People" not in text.split("\n")[0]
    assert "More like 2 marked links" in driver.press("6 / 'T0' enter space escape / 'T2' enter space ~")
    assert set(driver.table.column("title")[:2]) == {"T1", "T3"}
    assert f"Why: {driver.row['reason']}" in driver.unwrapped_text


def test_exports_omit_private_posts():
    rows = [
        make_row(f"user{user}", f"http://x{user}.example/{n}", ["topic" if n < 4 else "other"], "2020-01-01")
        for user in range(3)
        for n in range(6)
    ]
    rows += [make_row("secret", f"http://secret.example/{n}", ["topic"], private=True) for n in range(5)]
    driver = Driver(reference.write_jsonl(rows))
    routes = {"experts": "7 @ 'topic' enter", "similar": "6 / 'x0.example/0' enter ~"}
    routes["recommended"] = "f 'user0' enter enter tab tab"
    for name, keys in routes.items():
        driver.press(keys)
        assert "secret" in json.dumps(list(driver.table))
        assert "Wrote" in driver.press(f"x '{name}.json' enter")
        assert "secret" not in Path(f"{name}.json").read_text()
