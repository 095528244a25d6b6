import asyncio

import pytest
from textual import events
from textual._compositor import LayoutUpdate
from textual.driver import Driver as TerminalDriver


def test_a_click_sorts_selects_and_opens(demo):
    assert "Posts▼" in demo.click("Posts")
    assert "Posts▲" in demo.click("Posts")
    demo.click("Posts")
    demo.click(" recipes ")
    assert demo.row["tags"] == ["recipes"]
    assert "› design" in demo.click(" design ", times=2)


def test_the_wheel_moves_the_cursor(demo, sample):
    demo.post_mouse_events(5, 5, events.MouseScrollDown)
    demo.wait_until_idle()
    assert demo.row == sample.topics()[3]
    demo.post_mouse_events(5, 5, events.MouseScrollUp)
    demo.wait_until_idle()
    assert demo.row == sample.topics()[0]


def test_screen_tabs_periods_and_trend_options_are_clickable(demo):
    demo.click("2 Trends")
    demo.click("halloween")
    assert demo.row["tag"] == "halloween"
    assert "falling tags" in demo.click("rising")


def test_panes_tabs_footer_keys_and_choices_can_be_clicked(demo, sample):
    demo.click("Related")
    assert list(demo.table) == list(sample.cluster("web").related())
    link = sample.urls("web")[1]
    demo.click(link["title"][:20])
    assert demo.row == link
    assert "› Help" in demo.click("? help")
    demo.press(": 'theme' enter")
    demo.click("light")
    assert demo.app.theme == "light"


def test_a_double_click_on_a_choice_closes_only_its_prompt(demo):
    demo.press("? : 'theme' enter")
    assert "› Help" in demo.click("light", times=2)
    assert demo.app.theme == "light"


def test_double_click_outside_the_palette_closes_only_the_palette(demo):
    before = demo.press("g")
    demo.press(": 'quit'")
    demo.click_at(40, 22, times=2)
    assert demo.wait_for(lambda: not demo.app.screen.is_modal and not demo.app.screen.message_queue_size) == before


def test_a_larger_terminal_shows_more_panes_and_the_cursor_stays(demo, sample):
    before = demo.press("g j j j")
    counts = []
    for size in ((140, 40), (200, 50), (20, 5), (80, 24)):
        demo.resize(*size)
        counts.append(len(demo.tables))
        assert demo.row == sample.topics()[3]
        assert list(demo.get_table_view("URLs").table) == list(sample.urls("python", "programming"))
    assert counts == [4, 5, 3, 3]
    demo.press("g")
    assert demo.press("j j j") == before


@pytest.mark.parametrize("route", ["2", "2 v v", "enter", "4", "?"])
def test_a_screen_is_the_same_after_growing_and_shrinking(demo, route):
    before = demo.press(route)
    demo.resize(180, 50)
    assert demo.resize(80, 24) == before


def test_background_screen_fits_the_new_size(demo):
    demo.press("2")
    demo.resize(140, 40)
    demo.press("1")
    assert len(demo.tables) == 4


def test_text_input_survives_a_resize(demo):
    demo.press("/ 'her'")
    demo.resize(140, 40)
    demo.press("'on' enter")
    assert demo.screen.main_view.table_state.filter == "heron"


def test_resume_after_suspend_repaints_the_full_screen(demo, monkeypatch):
    painted = []
    monkeypatch.setattr(demo.app, "_display", lambda _, update: painted.append(update))
    demo.run(lambda: demo.app.post_message(TerminalDriver.SignalResume()))
    demo.wait_for(lambda: painted)
    assert isinstance(painted[0], LayoutUpdate)


def test_repaint_requested_in_a_batch_runs_after_the_batch(demo, monkeypatch):
    painted = []
    monkeypatch.setattr(demo.app, "_display", lambda _, update: painted.append(update))

    async def change_in_a_batch():
        with demo.app.batch_update():
            demo.screen.main_view.refresh()
            await asyncio.sleep(0.05)

    demo.run(change_in_a_batch)
    demo.wait_for(lambda: painted)
    assert painted[0] is not None
