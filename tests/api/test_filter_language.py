"""OR, #tag, is: and date: on each kind of table, checked against a plain evaluation on the input rows."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from query_strategies import configure_fuzzing
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError, Table
from isid_tui.api.queries.post_selection import select_posts
from isid_tui.engine.search.date_filters import trim_incomplete_dates

TAGS = ["rye", "ryegrass", "c#", "two words"]
PREDICATES = {
    "#rye": lambda row: "rye" in row["tags"],
    "#c#": lambda row: "c#" in row["tags"],
    '#"two words"': lambda row: "two words" in row["tags"],
    "#absent": lambda row: False,
    "walrus": lambda row: "Wálrus" in row["title"],
    "violin": lambda row: "violin" in row["title"],
    "user:ann": lambda row: row["user"] == "ann",
    "user:bo": lambda row: row["user"] == "bo",
    "site:s0.example": lambda row: "//s0." in row["url"],
    "site:s1.example": lambda row: "//s1." in row["url"],
    "date:2019": lambda row: (row["time"] or "").startswith("2019"),
    "date:2019-03": lambda row: (row["time"] or "").startswith("2019-03"),
    "date:2020-Q2": lambda row: "2020-04" <= (row["time"] or "") < "2020-07",
    "date:2019-04..2020-06": lambda row: "2019-04" <= (row["time"] or "") < "2020-07",
    "date:2020..": lambda row: (row["time"] or "") >= "2020",
    "date:..2019": lambda row: "0" < (row["time"] or "") < "2020",
}
_terms = st.builds(str.__add__, st.sampled_from(["", "", "-"]), st.sampled_from(list(PREDICATES)))
clause_lists = st.lists(st.lists(_terms, min_size=1, max_size=3), min_size=1, max_size=3)


def build_rows():
    """Each URL has one post, so that a list of URLs has the same reference result as a list of posts."""
    rng = random.Random(0)
    days = [None, *(f"{year}-{day}" for year in (2018, 2019, 2020) for day in ("01-01", "03-31", "04-01", "12-31"))]
    return [
        make_row(
            rng.choice(["ann", "bo", "cy"]),
            f"http://s{number % 3}.example/{number}",
            rng.sample(TAGS, rng.randrange(3)),
            rng.choice(days),
            title=rng.choice(["Wálrus", "violin", "Wálrus violin", "other"]),
        )
        for number in range(90)
    ]


def passes_filter(row, clauses):
    results = {}
    for index, clause in enumerate(clauses):
        fields = {term.partition(":")[0] for term in clause}
        key = fields.pop() if fields in ({"user"}, {"site"}, {"date"}) else index
        is_match = any(PREDICATES[term.removeprefix("-")](row) != term.startswith("-") for term in clause)
        results[key] = results.get(key, False) or is_match
    return all(results.values())


def list_selected_urls(collection, text):
    selection = select_posts(collection.snapshot, text)
    return sorted(selection.index.get_display_urls(selection.index.posts.url[selection.posts]))


@pytest.mark.parametrize("subjects", ["tags", "words"])
def test_filters_agree_with_the_reference(subjects):
    rows = build_rows()
    collection = open_collection(rows, subjects=subjects)
    plain_table = Table.from_rows(["user", "url", "title", "tags", "time"], rows)
    tables = [collection.links(), collection.posts(), collection.urls(), plain_table]

    @configure_fuzzing(30)
    @given(clause_lists, st.sampled_from(["{}", "{} ", "OR {} OR"]))
    def check_query(clauses, template):
        query = template.format(" ".join(map(" OR ".join, clauses)))
        expected = sorted(row["url"] for row in rows if passes_filter(row, clauses))
        for table in [*(table.filter(query) for table in tables), collection.search(query, "urls")]:
            assert sorted(table.column("url")) == expected
        assert list_selected_urls(collection, query) == expected

    check_query()


@pytest.mark.parametrize(
    ("query", "link_count"), [("#guide", 1), ("guide OR howto", 2), ("guide or howto", 0), ("guide OR # howto", 0)]
)
def test_search_syntax_case(cases, isid, query, link_count):
    result = isid(f"links {query} --output json --from", cases / "readers/search-syntax.csv")
    assert len(json.loads(result.out)) == link_count


@pytest.fixture
def collection():
    tags_by_name = {
        "java": ["java", "classic rock"],
        "script": ["javascript", "rock"],
        "hash": ["#hash", "rock", "java"],
        "parent": ["food"],
        "child": ["food/bread"],
    }
    rows = [
        make_row(name, f"http://{name}.example", tags, f"{2018 + index}-05-05", title=f"{name} rocket")
        for index, (name, tags) in enumerate(tags_by_name.items())
    ]
    return open_collection(rows, support=1)


def test_tag_terms_in_the_tag_list(collection):
    expected = {
        "#java": {"java"},
        "#jav": {"java", "javascript"},
        "#jav ": set(),
        "#Classic_Rock": {"classic rock"},
        "#hash OR #java": {"#hash", "java"},
        "##hash": {"#hash"},
        "#food": {"food", "food/bread"},
        "jav -#java": {"javascript"},
        "date:2019 OR #food/bread": {"javascript", "rock", "food/bread"},
    }
    assert {query: set(collection.tags().filter(query).column("tag")) for query in expected} == expected


def test_tag_terms_follow_decisions_and_literal_normalization(collection):
    assert collection.using(stemming="none").links("#hash").column("user") == ["hash"]
    assert collection.links("#food").column("user") == ["child", "parent"]
    collection.curate.keep_apart("food/bread", "food")
    collection.curate.rename("javascript", "js")
    assert collection.tags().filter("#food").column("tag") == ["food"]
    assert collection.links("#food OR #js").column("user") == ["parent", "script"]


def test_users_topics_and_words_accept_tag_terms(collection):
    assert set(collection.users().filter("#rock OR date:2018").column("user")) == {"java", "script", "hash"}
    assert set(collection.users().filter("-#rock -#food").column("user")) == {"java"}
    topics = collection.topics().filter("#rock -#java -#javascript")
    assert topics.column("tags") == [["rock"]]
    words = collection.using(subjects="words")
    assert 0 < len(words.tags().filter("#java")) < len(words.tags())
    assert (len(words.links("rocket")), len(words.links("#rocket"))) == (5, 0)
    assert words.complete_filter("x OR -#cla") == [("classic rock", 'x OR -#"classic rock" ')]


def test_completion_of_dates_and_after_or(collection):
    assert collection.complete_filter("date:201") == [("2019", "date:2019 "), ("2018", "date:2018 ")]
    assert collection.complete_filter("java OR") == []


def test_fuzzy_fallback_keeps_strict_clauses_and_counts_alternatives_once(collection):
    assert collection.links("rockit #java date:2018", forgiving=True).column("user") == ["java"]
    table = collection.links("parant OR chilt OR zzzz", forgiving=True)
    assert set(table.column("user")) == {"parent", "child"}
    assert {"parent", "child"} <= set(table.search_terms)


def test_a_user_with_an_alternative_does_not_limit_edits(collection):
    assert collection.find_filtered_user("user:hash #rock") == "hash"
    assert collection.find_filtered_user("user:hash OR #rock") is None


def test_select_posts_resolves_tag_names(collection):
    expected_names = {
        "rock": ["hash", "script"],
        "classic rock": ["java"],
        "java + rock": ["hash"],
        "classic rock + java": ["java"],
        "java -rock": ["java"],
        "rocket food": ["child", "parent"],
        "#jav": [],
    }
    for text, names in expected_names.items():
        assert list_selected_urls(collection, text) == [f"http://{name}.example" for name in names], text


def test_select_posts_keeps_every_post_of_a_url():
    collection = open_collection([make_row(user, "http://a.example", "x", title="walrus") for user in ("ann", "bo")])
    assert (len(select_posts(collection.snapshot, "walrus").posts), len(collection.links("walrus"))) == (2, 1)


def test_invalid_date_is_an_error(collection):
    for value in ("20", "2019-13", "2019-02-30", "march", "2019...2020", "2020..2019"):
        with pytest.raises(IsidError, match=f"date:{value} .* Write"):
            collection.links(f"date:{value}")


def test_every_prefix_of_a_date_is_valid_once_trimmed(collection):
    for value in ("2019-Q1..2020-W09", "2020-11-20..2020-11-30", "..1999-10", "2100.."):
        for length in range(len(value) + 1):
            assert len(collection.links(trim_incomplete_dates(f"-date:{value[:length]} #java"))) <= 2
        assert trim_incomplete_dates(f"date:{value}") == f"date:{value}"
    assert trim_incomplete_dates("date:2019-0 date:2019-13") == "date:2019 date:2019-13"


def test_unread_state_and_tags_filter_each_table(tmp_path):
    def write_export(name, link_count):
        links = [
            {"href": f"http://s{n}.example", "description": f"t{n}", "tags": f"all only{n}", "shared": "yes"}
            | {"time": f"202{n}-01-01T00:00:00Z", "toread": "yes" if n == 8 else "no"}
            for n in range(link_count)
        ]
        (tmp_path / name).write_text(json.dumps(links))
        isid_tui.load(tmp_path / name, db=tmp_path / "library.isid", user="me")

    write_export("older.json", 7)
    write_export("newer.json", 9)
    collection = isid_tui.open(tmp_path / "library.isid")
    for table in (collection.links(), collection.posts(), collection.urls(), collection.list_changes(suggest=False)):
        for query in ("is:unread", "#only8", "date:2028 OR site:absent.example"):
            assert table.filter(query).column("url") == ["http://s8.example"]
    assert set(collection.tags().filter("is:unread").column("tag")) == {"all", "only8"}
