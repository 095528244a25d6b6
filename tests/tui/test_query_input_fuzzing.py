"""No query crashes the explorer, in any input that takes one. The driver raises what the app raised."""

import pytest
import reference
from driver import Driver
from hypothesis import given
from query_strategies import build_mixed_rows, configure_fuzzing, queries

from isid_tui.text.escaping import sanitize_line

# The keys that open each input.
INPUT_KEYS = {
    "find": "f",
    "topics": "1 /",
    "urls": "1 tab /",
    "trends": "2 /",
    "tags": "3 /",
    "timeline": "5 /",
    "links": "6 /",
    "themes": "1 t /",
    "decisions": "3 p E /",
    "duplicates": "3 D /",
    "suggestions": "6 U /",
    "merge": "3 m",
    "split": "3 K",
    "within": "2 W",
    "plot": "3 %",
    "compare": "3 V",
    "add tags": "6 #",
    "remove tags": "3 !",
}


@pytest.mark.parametrize("name", INPUT_KEYS)
def test_an_input_accepts_any_query(name):
    driver = Driver(reference.write_jsonl(build_mixed_rows()))
    driver.press(INPUT_KEYS[name])
    text_input = driver.app.focused

    @configure_fuzzing(30 if name in ("find", "links") else 8)
    @given(queries)
    def check_query(query):
        driver.send("end ctrl+u")
        driver.paste(query)
        assert text_input.value == sanitize_line(" ".join(query.splitlines()))[:1000]
        driver.press("tab")
        assert driver.app.focused is text_input

    check_query()
