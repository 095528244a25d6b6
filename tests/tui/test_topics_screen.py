"""Topics and Themes, and the threads that lead on from them."""

import pytest
from driver import Driver

from isid_tui.runtime.files import SAMPLE_PATH


def test_topics_screen_shows_urls_and_users_of_the_first_topic(demo, sample):
    text, topics = demo.press("g"), sample.topics()
    assert f"Topics {len(topics):,}" in text
    assert f"support ≥ {sample.support}" in text
    for line, topic in zip(text.split("\n")[3:], topics[:8], strict=False):
        counts = [f"{topic[name]:,}" for name in ("users", "urls", "posts")]
        assert " ".join([" + ".join(topic["tags"]), *counts]) in " ".join(line.split())
    assert list(demo.get_table_view("URLs").table) == list(sample.urls(*topics[0]["tags"]))
    assert list(demo.get_table_view("Users").table) == list(sample.users(*topics[0]["tags"]))


def test_topics_filter_sort_and_panes_follow_the_cursor(demo, sample):
    text = demo.press("/ 'sourd' tab enter")
    assert demo.row["tags"] == ["sourdough"]
    assert sample.urls("sourdough")[0]["title"][:25] in text
    assert sample.users("sourdough")[0]["user"] in text
    demo.press("s s")
    assert demo.table.sorted_by == ("posts", True)
    assert "Posts▲" in demo.press("S")
    assert f"Topics {len(sample.topics()):,}" in demo.press("escape")


def test_support_steps_and_takes_an_exact_value(demo, sample):
    assert "support ≥ 20" in demo.press("+")
    assert f"Topics {len(sample.using(support=7).topics()):,}" in demo.press("e 7 enter")
    assert "whole number" in demo.press("e x enter")
    assert "Lower the support" in demo.press("backspace '99999' enter")


def test_the_minimum_users_and_tags_can_be_typed(demo, sample):
    assert "users ≥ 50 · tags ≥ 3" in demo.press("U '50' enter T 3 enter")
    assert list(demo.table) == list(sample.topics(min_users=50, min_tags=3))


def test_topic_list_has_no_row_limit(demo, sample):
    topics = sample.topics()
    assert " + ".join(topics[-1]["tags"])[:20] in demo.press("G")
    assert demo.row == topics[-1]
    demo.press("g pagedown")
    rows_in_view = demo.screen.main_view.size.height - 1
    assert demo.row == topics[rows_in_view]


def test_back_navigation_restores_the_cursor_row(demo):
    demo.press("j j j")
    topic = demo.row
    demo.press("enter j")
    url = demo.row["url"]
    assert url[:60] in demo.press("enter")
    user = demo.row["user"]
    assert "Similar people" in demo.press("enter")
    demo.press("escape escape")
    assert demo.row["url"] == url
    demo.press("> >")
    assert demo.screen.heading == user
    demo.press("escape escape escape")
    assert demo.row == topic


def test_themes_screen_shows_topics_of_the_first_theme(demo, sample):
    themes = sample.themes()
    text = demo.press("t")
    assert "Together they cover" in text
    assert themes.note in text
    assert list(demo.table) == list(themes)
    assert list(demo.get_table_view("Topics").table) == list(sample.topics(themes[0]["tag"]))
    assert "Topics" in demo.press("enter")
    assert demo.screen.heading == themes[0]["tag"]


def test_date_range_filters_all_screens(demo, sample):
    posts = sample.using(since="2024-03", until="2024-05").stats()["posts"]
    for typed in ("2024-03..2024-05", "2024-03␣to␣2024-05", "2024-03␣2024-05"):
        assert "Topics 1,452" in demo.press("d enter")
        assert f"{posts:,} posts" in demo.press(f"d '{typed}' enter")
    assert "not a period" in demo.press("d 'soon' enter")


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
def test_zoom_maximizes_and_restores_a_pane(size):
    demo = Driver(SAMPLE_PATH, size=size)
    before = demo.press("tab")
    assert "Topics 1,452" not in demo.press("z")
    assert demo.screen.panes.active_table.size.width >= size[0] - 4
    assert demo.press("z") == before
