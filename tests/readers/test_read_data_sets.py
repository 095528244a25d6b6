"""Research data sets."""

from pathlib import Path

import pytest

import isid_tui

HEADERLESS = {
    "PINTS dump": "2006-01-05 10:00:00\t7\t42\tweb design\n2006-02-05 10:00:00\t7\t42\tcss\n",
    "CiteULike dump": "42|7|2006-01-05 11:00:00.5+01|web design\n42|7|2006-02-05 10:00:00+00|css\n",
    "MovieLens dump": "7::42::web design::1136455200\n7::42::css::1139133600\n",
}


@pytest.mark.parametrize("name", HEADERLESS)
def test_headerless_data_sets_are_detected_and_read(name):
    Path("dump").write_text(HEADERLESS[name])
    assert isid_tui.load("dump", db="l.duckdb")[0].format == name
    assert list(isid_tui.open("l.duckdb").posts()) == [
        {
            "user": "7",
            "url": "42",
            "title": "",
            "tags": ["web design", "css"],
            "time": "2006-01-05T10:00:00Z",
            "private": False,
        }
    ]


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("user_taggedbookmarks.dat", "day\tmonth\tyear\thour\tminute\tsecond\n{}\t5\t1\t2006\t9\t0\t0"),
        ("user_taggedbookmarks-timestamps.dat", "timestamp\n{}\t1136451600000"),
    ],
)
def test_hetrec_directory_resolves_ids_through_lookup_files(name, rest):
    header, line = rest.split("\n")
    Path("set").mkdir()
    Path("set", name).write_text(
        "\n".join(["userID\tbookmarkID\ttagID\t" + header, line.format("1\t10\t3"), line.format("1\t11\t3")])
    )
    Path("set/tags.dat").write_bytes("id\tvalue\n3\tcafé\n".encode("latin-1"))
    Path("set/bookmarks.dat").write_text('id\tmd5\ttitle\turl\n10\tx\t"Quoted" title\thttp://a\n')
    Path("set/user_contacts.dat").write_text("userID\tcontactID\n1\t2\n")
    actual = [(p["url"], p["title"], p["tags"], p["time"]) for p in isid_tui.open("set").posts()]
    assert actual == [
        ("http://a", '"Quoted" title', ["café"], "2006-01-05T09:00:00Z"),
        ("11", "", ["café"], "2006-01-05T09:00:00Z"),
    ]


def test_movielens_directory_adds_titles_and_ignores_ratings():
    Path("ml").mkdir()
    Path("ml/tags.csv").write_text("userId,movieId,tag,timestamp\n2,1,dark comedy,1445714994\n")
    Path("ml/movies.csv").write_text('movieId,title,genres\n1,"Title, The (1995)",Comedy\n')
    Path("ml/ratings.csv").write_text("userId,movieId,rating,timestamp\n3,1,4.0,1445714994\n")
    for path in ("ml", "ml/tags.csv"):
        assert [(p["title"], p["tags"]) for p in isid_tui.open(path).posts()] == [
            ("Title, The (1995)", ["dark comedy"])
        ]
