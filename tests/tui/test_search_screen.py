"""The Find screen: which result gets the focus, and what a second query starts from."""

import pytest
import reference
from driver import Driver
from reference import make_row


@pytest.fixture
def driver():
    rows = [make_row("annabel", f"http://a.example/{n}", "js annual", title="Ann on bo") for n in range(3)]
    rows += [
        make_row("Ann", "http://b.example/", "java", title="Beans"),
        make_row("bo", "http://c.example/", [], title="Bare"),
    ]
    return Driver(reference.write_jsonl(rows))


@pytest.mark.parametrize(
    ("query", "expected_titles"),
    [("site:b.example", {"Beans"}), ("-js", {"Beans", "Bare"}), ("is:untagged", {"Bare"})],
)
def test_a_query_without_a_search_term_focuses_its_links(driver, query, expected_titles):
    driver.press(f"f '{query}' enter")
    assert set(driver.table.column("title")) == expected_titles


@pytest.mark.parametrize(("query", "expected_user"), [("ann", "Ann"), ("bo", "bo"), ('"Ann"', "Ann")])
def test_an_exact_user_name_opens_the_user(driver, query, expected_user):
    driver.press(f"f '{query}' enter enter")
    assert driver.screen.breadcrumbs.titles == ("Find", expected_user)


def test_arrow_keys_move_in_the_list_that_enter_focuses(driver):
    driver.press("f 'ann'")
    driver.press("down enter")
    assert driver.row["user"] == "annabel"


def test_typing_replaces_the_previous_query_and_its_filter(driver):
    driver.press("f 'js' enter / 'js' enter")
    assert "Find: js" in driver.press("f")
    assert "Find: java " in driver.press("'java'")
    driver.press("enter")
    assert driver.row["tag"] == "java"


def test_the_previous_query_can_be_extended(driver):
    assert "Find: java " in driver.press("f 'ja' enter f end 'va'")


def test_a_click_ends_the_query_so_that_a_filter_does_not_replace_it(driver):
    driver.press("f 'example'")
    driver.click("Beans")
    driver.press("/ 'bare' enter")
    assert (driver.table.column("title"), driver.screen.panes.active_table.table_state.filter) == (["Bare"], "bare")
