from driver import Driver
from reference import make_row, write_jsonl

import isid_tui


def test_links_show_scores_and_dates_in_the_zone_from_the_palette():
    path = write_jsonl([make_row("me", "https://a.example/1", "x", "2024-04-01T06:30:00Z", title="Late", score=1234)])
    driver = Driver(path, screen=None)
    text = driver.press("6")
    assert "Score" in text and "2024-04-01 · score 1,234" in text
    driver.press(": 'time' space 'zone' enter 'los' space 'ang' enter")
    driver.wait_for_text("2024-03-31")
    text = driver.press("d")
    assert "time zone America/Los_Angeles" in text and "2024-04-01" not in text
    assert isid_tui.open(path).timezone == "America/Los_Angeles"
