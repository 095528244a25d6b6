"""Trends, their comparisons, and why something rose."""

import pytest

from isid_tui.api import MEASURES


def test_trends_open_on_the_latest_complete_month_between_its_neighbours(demo, sample):
    text = demo.press("2")
    for word in ("2025-10", "halloween", "2025-11", "lantern", "2025-12", "christmas", "ε = 1 "):
        assert word in text
    assert list(demo.table) == list(sample.trends("2025-11"))
    assert demo.get_table_view("2025-10").table[0] == sample.trends("2025-10")[0]
    assert "2025-12 (incomplete)" in demo.press("]")
    assert "ε = 5 " in demo.press("[ [ + =")
    demo.press("e '0.03' enter")
    assert demo.row == sample.trends("2025-10", epsilon=0.03)[0]
    assert "positive number" in demo.press("e 0 enter")


def test_comparisons_show_several_epsilons_and_then_every_measure(demo, sample):
    assert "ε = 0.2" in demo.press("2 v")
    for epsilon in (0.2, 1, 100):
        assert list(demo.get_table_view(f"ε = {epsilon}").table) == list(sample.trends("2025-11", epsilon=epsilon))
    text = demo.press("v")
    for measure in MEASURES:
        assert measure in text
        assert list(demo.get_table_view(measure).table) == list(sample.trends("2025-11", measure=measure))
    assert "2025-10" in demo.press("v")


def test_rows_can_be_pinned_to_the_plot(demo):
    assert "1 lantern  2 open-source" in demo.press("2 space j")
    assert "1 lantern" not in demo.press("k space j")


def test_trend_detail_screen_shows_the_period_links_and_users(demo, sample):
    text, why = demo.press("2 enter"), sample.cluster("lantern").counted_in("2025-11")
    trend = sample.trends("2025-11")[0]
    assert why.urls()[0]["title"][:20] in text
    assert why.users()[0]["user"] in text
    assert (
        f"{trend['f0']} before, {trend['f1']} now, {trend['sigmas']:.1f} standard deviations above"
        in demo.unwrapped_text
    )
    assert "lantern + ai" in text or "ai + lantern" in text
    assert list(demo.get_table_view("URLs").table) == list(why.urls())
    assert len(demo.get_table_view("New users").table) == trend["f1"]


def test_falling_topics_are_limited_to_the_scope_topic(demo, sample):
    assert "falling topics in python" in demo.press("2 F w W 'python' enter")
    assert list(demo.table) == list(sample.trending("topics", within=["python"]).table("2025-11", falling=True))


@pytest.mark.parametrize(("period", "by"), [("2024-03", "month"), ("2024-Q2", "quarter"), ("2024", "year")])
def test_a_period_can_be_typed_to_jump_to_it(demo, sample, period, by):
    assert f"a {by}" in demo.press(f"2 J '{period}' enter")
    assert demo.screen.main_view.title == period
    assert list(demo.table) == list(sample.trends(period))


def test_a_jump_past_the_data_stops_at_its_end_and_invalid_input_can_be_corrected(demo):
    demo.press("2 J '1999-01' enter")
    assert "There is no 1999-01 here" in demo.unwrapped_text
    assert demo.screen.period == demo.screen.calendar.periods[0]
    demo.press("J '2024-13' enter")
    assert demo.app.screen.is_modal
    demo.press("backspace 2 enter")
    assert demo.screen.period == "2024-12"
