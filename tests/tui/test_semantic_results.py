"""Approximate matches in Links and Find."""

import pytest
import reference
from driver import Driver, block_calls
from reference import make_row

from isid_tui.engine.embeddings import link_vectors
from isid_tui.model.errors import Cancelled

TITLES = {"dog": "Dog training basics", "terrier": "Terrier and poodle obedience", "puppy": "Teaching a puppy to sit"}
ROWS = [make_row("me", f"http://a/{name}", "pets", "2020-01-01", title=title) for name, title in TITLES.items()]
URLS = [f"http://a/{name}" for name in TITLES]


@pytest.fixture
def driver(model):
    return Driver(reference.write_jsonl(ROWS), screen=None)


def test_exact_matches_do_not_wait_for_the_vectors(driver):
    driver.press("6")
    with block_calls(link_vectors, "_build_link_vectors"):
        driver.send("/ 'dog' enter")
        driver.wait_for(lambda: driver.table.column("url") == URLS[:1])
    driver.wait_until_idle()
    assert driver.table.column("url") == URLS and "≈ Teaching" in driver.get_screen_text()


def test_the_next_key_cancels_a_search_by_meaning(driver):
    driver.press("6 / 'dog'")
    view = driver.get_table_view("Links")
    with block_calls(link_vectors.LinkVectors, "find_nearest_posts") as is_blocked:
        driver.send("space")
        driver.wait_for(is_blocked.is_set)
        job = view._semantic_search._runner.job
        driver.send("backspace")
        driver.wait_for(lambda: view.rows.request.view_state.filter == "dog")
    driver.wait_until_idle()
    assert isinstance(job.future.exception(), Cancelled)
    assert view.table.column("url") == URLS


@pytest.mark.parametrize(("keys", "title"), [("6 / 'dog' enter", "Links"), ("f 'dog' enter", "URLs")])
def test_mark_all_and_export_omit_approximate_matches(driver, keys, title):
    driver.press(keys)
    view = driver.get_table_view(title)
    assert view.table.column("url") == URLS
    assert view.export.rows(driver.session.collection).column("url") == URLS[:1]
    assert "are not marked" in driver.press("*")
    assert (view.marked_count, view.marked_links.get_urls()) == (1, URLS[:1])
    driver.press("down space")
    assert (view.marked_count, view.marked_links.get_urls()) == (2, URLS[:2])


def test_the_cursor_stays_on_an_approximate_match_after_a_decision(driver):
    driver.press("6 / 'dog' enter")
    driver.press("down down")
    driver.press("# 'breeds' enter")
    assert driver.row["url"] == URLS[2] and "breeds" in driver.row["tags"]
