"""Hypothesis strategies for the query language, and the collections that the queries run on."""

import os

import reference
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from synthetic import HOSTILE_STRINGS, generate_burst_rows

# Multiplies the number of examples of each test.
EXAMPLE_FACTOR = int(os.environ.get("ISID_QUERY_ROUNDS", "1"))

_PREFIXES = ["", "", "", "-", "user:", "site:", "is:", "-user:", "-site:", "-is:", "--", "site:www."]
_PREFIXES += ["#", "-#", "##", "date:", "-date:", "date:2021..", "OR ", "OR #", "OR -"]
_QUOTINGS = ["{}", "{}", '"{}"', '"{}']
_KNOWN_VALUES = ["b", "c", "js", "café", "quill", "u1", "s1.example", "untagged", "dead", "twice", "priv", "日本語です"]
_KNOWN_VALUES += ["OR", "unread", "2021", "2020-Q1..2021-02", ".."]
# Text that is empty or changes its length after normalization, and syntax of the query language and of regexes.
_EDGE_VALUES = [
    *["", " ", "\u0301", "\u00b4", "\u00a8", "\u0345", "\u200b", "\u3000", "\u00ad", "\ufe0f", "\ufdfa", "İ", "ß", "ﬁ"],
    *["\0", "\x1c", "\x85", "\n", "\udc80", "\ud800", "\U0010ffff", "www.", "%", "%ff", "#", "_", "/"],
    *["\u0640", "\u064e", "\u05b8", "и\u0306", "\uff76\uff9e"],
    *['"', "+", "-", ":", ".", "\\", "(", "[", "*", "?", "$"],
]

_fragments = st.sampled_from(_KNOWN_VALUES) | st.sampled_from(_EDGE_VALUES + HOSTILE_STRINGS) | st.text(max_size=4)
_values = _fragments | st.lists(_fragments, max_size=3).map("".join)
_terms = st.builds(
    lambda prefix, quoting, value: prefix + quoting.format(value),
    st.sampled_from(_PREFIXES),
    st.sampled_from(_QUOTINGS),
    _values,
)
queries = st.builds(
    lambda terms, suffix: " ".join(terms) + suffix, st.lists(_terms, min_size=1, max_size=4), st.sampled_from(["", " "])
)


def configure_fuzzing(example_count):
    """Deterministic settings. The examples of one test share its fixtures."""
    return settings(
        max_examples=example_count * EXAMPLE_FACTOR,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


def build_mixed_rows():
    """Rows with every searchable field, a story, duplicate tags, and text that normalizes to nothing."""
    texts = ["Café js", "日本語です", "\u0301", "", "\ufdfa İß", "[/b] a\0b"]
    rows = [
        row | {"title": texts[index % 6], "notes": texts[index % 5], "private": index % 9 == 0}
        for index, row in enumerate(reference.generate_random_rows(3, 120))
    ]
    rows += [
        reference.make_row(text or "ada", f"http://www.x.example/%ff{text}", [text, "quills"], text=text)
        for text in texts
    ]
    return rows + generate_burst_rows("Quill released {}", "2021-02-01", 2, 25, "quill js")
