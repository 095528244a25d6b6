"""A team's common ground, on a synthetic team."""

import json

import pytest
import reference
from driver import Driver
from reference import make_row

import isid_tui

VOLUMES = {"ann": 1_000, "bob": 300, "cy": 100, "di": 100}
POST_COUNTS = {
    "lopsided": {"ann": 498, "bob": 141, "cy": 2, "di": 1},
    "proportional": {"ann": 200, "bob": 60, "cy": 20, "di": 20},
    "stray": {"ann": 1, "bob": 1},
    "solo": {"cy": 50},
}


@pytest.fixture
def team_path():
    rows = []
    for user, volume in VOLUMES.items():
        tags = [tag for tag, counts in POST_COUNTS.items() for _ in range(counts.get(user, 0))]
        tags += [f"only-{user}"] * (volume - len(tags))
        rows += [make_row(user, f"http://x/{user}/{index}", tag) for index, tag in enumerate(tags)]
    path = reference.write_jsonl(rows)
    isid_tui.open(path)  # The explorer would start a process to load it.
    return path


def compute_effective_users(counts):
    shares = [count / (VOLUMES[user] + 20) for user, count in counts.items()]
    other_posts = sum(counts.values()) - max(counts.values())
    return 1 + (sum(shares) ** 2 / sum(share**2 for share in shares) - 1) * other_posts / (other_posts + 10)


def test_tags_are_ranked_by_effective_users_and_not_by_user_count(team_path, isid):
    table = isid_tui.open(team_path).find_common_ground()
    assert table.column("tag") == ["proportional", "lopsided"]
    for row in table:
        counts = POST_COUNTS[row["tag"]]
        assert row["effective_users"] == pytest.approx(compute_effective_users(counts))
        assert (row["users"], row["posts"]) == (4, sum(counts.values()))
        assert list(zip(row["members"], row["member_posts"], strict=True)) == list(counts.items())
    assert json.loads(isid("themes --common --output json --from", team_path).out) == list(table)


def test_the_overview_of_a_team_shows_each_members_count(team_path):
    text = Driver(team_path, screen="overview").wait_until_idle()
    assert "Common ground" in text
    assert "498/141/2/1" in text


@pytest.mark.parametrize("tags", ["a", ""])
def test_one_user_has_no_common_ground(tags):
    table = reference.open_collection([make_row("ann", "http://x/", tags)]).find_common_ground()
    assert (len(table), table.note) == (0, "No tag has enough posts from several users.")
