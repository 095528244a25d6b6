"""Views that make a library readable in any DuckDB client. docs/storage.md describes them. isid itself uses none."""

lazy from duckdb import DuckDBPyConnection

from isid_tui.library.queries.bookmarks import has_bookmark_scores
from isid_tui.model import limits

# Views must not qualify tables with the database name, which depends on the file name or the ATTACH alias.
_VIEWS = frozendict(
    {
        "posts": f"""
        WITH merged AS (
            SELECT
                "user",
                url,
                arg_min(titles.text, saves.rowid) FILTER (titles.text != '') AS title,
                min(time) AS time,
                bool_or(private) AS private,
                arg_min(notes, saves.rowid) FILTER (notes IS NOT NULL) AS notes,
                max(score) AS score
            FROM saves JOIN titles ON titles.id = saves.title
            GROUP BY "user", url
        ),
        assignments AS (
            SELECT "user", url, rowid AS save, unnest(tags) AS tag, generate_subscripts(tags, 1) AS tag_index FROM saves
        ),
        first_assignments AS (
            SELECT "user", url, tag, min(save * {limits.MAX_TAGS_PER_POST} + tag_index) AS sort_key
            FROM assignments GROUP BY ALL
        ),
        tagged AS (
            SELECT "user", url, list(spellings.text ORDER BY sort_key) AS tags
            FROM first_assignments JOIN spellings ON spellings.id = tag
            GROUP BY "user", url
        )
        SELECT
            users.text AS "user",
            urls.text AS url,
            coalesce(merged.title, '') AS title,
            coalesce(tagged.tags, []) AS tags,
            merged.time,
            merged.private,
            merged.notes{{score_column}}
        FROM merged
        LEFT JOIN tagged USING ("user", url)
        JOIN users ON users.id = merged."user"
        JOIN urls ON urls.id = merged.url
    """,
        "post_tags": """
        WITH assignments AS (SELECT "user", url, unnest(tags) AS tag, time FROM saves),
        first_assignments AS (SELECT "user", url, tag, min(time) AS time FROM assignments GROUP BY ALL)
        SELECT users.text AS "user", urls.text AS url, spellings.text AS tag, first_assignments.time
        FROM first_assignments
        JOIN users ON users.id = first_assignments."user"
        JOIN urls ON urls.id = first_assignments.url
        JOIN spellings ON spellings.id = first_assignments.tag
    """,
        "tags": """
        WITH assignments AS (SELECT DISTINCT "user", url, unnest(tags) AS tag FROM saves)
        SELECT spellings.text AS tag, count(*) AS posts, count(DISTINCT "user") AS users, count(DISTINCT url) AS urls
        FROM assignments JOIN spellings ON spellings.id = assignments.tag
        GROUP BY spellings.text
        ORDER BY posts DESC, spellings.text
    """,
    }
)


def create_views(connection: DuckDBPyConnection) -> None:
    """As in `isid posts`, the `posts` view has a `score` column only if the library has scores."""
    score_column = ", merged.score" if has_bookmark_scores(connection) else ""
    for name, query in _VIEWS.items():
        connection.execute(f"CREATE OR REPLACE VIEW {name} AS {query.format(score_column=score_column)}")


def has_views(connection: DuckDBPyConnection) -> bool:
    """Whether all views exist. A library written by an earlier isid release has none."""
    result = connection.execute("SELECT view_name FROM duckdb_views() WHERE database_name = current_database()")
    return _VIEWS.keys() <= {name for (name,) in result.fetchall()}
