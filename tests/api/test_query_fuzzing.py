"""No query raises anything but an IsidError, on any table of the API."""

import pytest
import reference
from hypothesis import given
from query_strategies import build_mixed_rows, configure_fuzzing, queries
from synthetic import LIBRARIES

from isid_tui import IsidError
from isid_tui.engine.search.syntax import parse_filter
from isid_tui.text.matching import find_match_ranges

ROW_BUILDERS = {"mixed": build_mixed_rows} | {name: LIBRARIES[name] for name in ("empty", "one user", "untagged")}


def build_tables(collection):
    """One table from each method that returns a table."""
    cluster, insights, curator = collection.cluster("b"), collection.insights, collection.curate
    curator.hide("d")
    url = collection.urls()[0]["url"]
    return [
        *(collection.topics(), collection.topics(user="u1"), collection.themes(), collection.tags()),
        *(collection.urls(), collection.users(), collection.posts(), collection.links(), collection.list_changes()),
        *(collection.links("quill"), collection.links(forgiving=True), collection.sources(), collection.stories()),
        *(collection.spellings("b"), collection.similar_users("u1"), collection.similar_links(url)),
        *(collection.search("c", kind) for kind in (None, "tags", "urls", "users")),
        *(collection.trends(of=kind) for kind in ("tags", "topics", "urls", "words")),
        *(cluster.best(), cluster.tags(), cluster.sites(), cluster.narrower(), cluster.related()),
        *(collection.cluster("c", "e").broader(), cluster.notes(), cluster.bookmarks()),
        *(curator.decisions(), curator.duplicates(), curator.tags_on(url), curator.chores()),
        *(insights.figures(), insights.keywords(url), insights.misfits("b"), insights.suggestions()),
        *(insights.review(), insights.ratings(), collection.using(subjects="words").topics()),
    ]


def read_rows(run_query, *arguments, **options):
    """Rows are lazy, so errors surface only when they are read. Returns None after an IsidError."""
    try:
        table = run_query(*arguments, **options)
    except IsidError as error:
        assert str(error).startswith(("is:", "date:", "These rows cannot be filtered by"))
        return None
    for row in table[:15]:
        title = row.get("title") or ""
        assert all(0 <= span.start < span.stop <= len(title) for span in find_match_ranges(title, table.search_terms))
    return table


def test_a_filter_selects_a_subset_of_any_table():
    tables = build_tables(reference.open_collection(build_mixed_rows(), support=2))

    @configure_fuzzing(60)
    @given(queries)
    def check_query(query):
        for table in tables:
            if filtered := read_rows(table.filter, query):
                assert set(filtered.order) <= set(table.order)

    check_query()


@pytest.mark.parametrize("library", ROW_BUILDERS)
def test_search_accepts_any_query(library):
    collection = reference.open_collection(ROW_BUILDERS[library]())

    @configure_fuzzing(150 if library == "mixed" else 40)
    @given(queries)
    def check_query(query):
        results = read_rows(collection.search, query)
        links = read_rows(collection.links, query)
        read_rows(collection.links, query, forgiving=True)
        read_rows(collection.trends, filter=query)
        if results is not None:
            assert results.column("kind").count("url") <= len(links)
            assert ("url" in results.column("kind")) == bool(links)

    check_query()


@pytest.mark.parametrize("library", ROW_BUILDERS)
def test_every_completion_is_a_valid_query(library):
    collection = reference.open_collection(ROW_BUILDERS[library]())

    @configure_fuzzing(150 if library == "mixed" else 40)
    @given(queries)
    def check_query(query):
        for name, completed_query in collection.complete_filter(query, limit=2):
            assert parse_filter(completed_query)[-1].text == name
            assert collection.complete_filter(completed_query) == []
            read_rows(collection.links, completed_query)

    check_query()
