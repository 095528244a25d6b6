"""Variants of CSV files and spreadsheets, and the assignment of their columns to roles."""

import io
from datetime import datetime

import openpyxl
import pytest
from reader_helpers import CLEAN_CSV, load_column, load_content, make_link, make_netscape_html, read_case

import isid_tui
from isid_tui.readers import decoding


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace("\n", "\r"),
        CLEAN_CSV.encode("utf-8-sig"),
        CLEAN_CSV.encode("utf-16"),
        CLEAN_CSV.encode("cp1252"),
        CLEAN_CSV.rstrip(),
        "My links,,,,\n\n" + CLEAN_CSV,
        "sep=,\n" + CLEAN_CSV,
        CLEAN_CSV.replace("\nbo", "\n\n,,,,\nbo") + "\n\n",
        CLEAN_CSV.replace("\n", ",,\n"),
        CLEAN_CSV.replace("user,url,title,tags,time", " User Name , URL,TITLE,Tags,Created At"),
        "time;tags;title;url;user\n14.03.2020;007,no;Café, twice;http://a;zoë\n01.04.2020;null,x;null;http://b;bo\n",
        (
            'user, url, title, tags, time\nzoë, http://a, "Café, twice", "007; no", 3/14/2020\nbo, http://b, null, '
            "null; x, 4/1/2020\n"
        ),
        CLEAN_CSV.replace('"007,no"', "\"['007', 'no']\"").replace('"null,x"', "\"['null', 'x']\""),
    ],
)
def test_csv_variants_give_the_same_posts_as_the_clean_file(saved):
    posts, report = load_content(saved, "my links [1].txt")
    assert (posts, report.rows, report.warnings) == (load_content(CLEAN_CSV)[0], 2, [])
    assert [post["tags"] for post in posts] == [["007", "no"], ["null", "x"]]


def test_columns_are_matched_by_name_and_cells_can_span_lines():
    content = 'title,url,time_added,cursor,tags,status\n"two\nlines",http://a,1584198000,x,b c|d,unread\n'
    [post], _ = load_content(content)
    assert (post["title"], post["tags"]) == ("two\nlines", ["b c", "d"])


@pytest.mark.parametrize("block", [40, 1 << 22])
def test_malformed_row_does_not_affect_other_rows(block, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_SIZE", block)
    lines = [
        "user,url,title,tags",
        "u,http://1,t,b",
        'u,http://2,"unclosed,b',
        "u,http://3,t,b,extra",
        "u,,t,b",
        'u,http://4,"Quoted" start,b',
        'u,http://5,12",b',
        'u,http://6,"over\nthree\nlines",b',
        "user,url,title,tags",
        "u,http://7",
    ]
    posts, report = load_content("\n".join(lines))
    titles = {post["url"][-1]: post["title"] for post in posts}
    assert titles == {"1": "t", "2": '"unclosed', "4": '"Quoted" start', "5": '12"', "6": "over\nthree\nlines", "7": ""}
    assert (sorted(report.skipped.values()), report.rows) == ([[4], [5], [11]], 9)


def test_two_stray_quotes_do_not_merge_rows():
    assert len(load_content('user,url,title,tags\nu,http://1,"open,b\nu,http://2,t,b\nu,http://3,12",b\n')[0]) == 3


def test_multiline_cell_with_commas_is_one_cell():
    content = 'url,title,tags\nhttp://a,"one, two\nthree, four",b\n'
    assert load_column(content, "title") == ["one, two\nthree, four"]


def test_unbalanced_quotes_are_parsed_in_linear_time():
    assert load_content("url,title\n" + 'x","y\n' * 50_000)[1].rows == 50_000
    assert (
        load_content(make_netscape_html(make_link("http://a", 'x="y ' * 200_000) + make_link("http://b")))[1].loaded
        == 2
    )


def test_similar_column_names_get_the_expected_roles():
    assert load_column("url,tags,date,time\nhttp://a,b,2020-03-14,15:00\n", "time")[0][:10] == "2020-03-14"
    assert load_column("url,keywords,tag\nhttp://a,x y,b c\n", "tags") == [["b c"]]
    load_content("url,tags,description,notes\nhttp://a,b,walrus,violin\n")
    assert set(isid_tui.open("l.duckdb").insights.keywords("http://a").column("keyword")) == {"walrus", "violin"}


def test_repeated_url_merges_tags_and_keeps_the_earliest_date():
    [post], report = load_content(
        "url,tags,time,private\nhttp://a,Python,2021-01-01,no\n http://a "
        ',"web,Python",2020-01-01,yes\nhttp://a,python,,\n'
    )
    assert (sorted(post["tags"]), post["time"], post["private"]) == (
        ["Python", "python", "web"],
        "2020-01-01T00:00:00Z",
        True,
    )
    assert (report.loaded, report.merged, isid_tui.open("l.duckdb").stats()["tags"]) == (1, 2, 2)


def test_table_without_tags_loads_and_reports_unread_columns():
    posts, report = load_content("Link,stuff,Created\nhttp://a,b,2020-01-01\n")
    assert [(post["url"], post["tags"]) for post in posts] == [("http://a", [])]
    assert (report.columns, report.unread_columns) == ({"url": ["Link"], "time": ["Created"]}, ["stuff"])
    assert "--column tags=NAME" in report.warnings[0]
    assert load_content("url,title\nhttp://a,b\n")[1].warnings == []


def test_summary_and_report_table_list_the_columns():
    from isid_tui.output.terminal.load_report import iter_summary_lines, make_report_table

    _, report = load_content("Link,stuff,Labels\nhttp://a,b,c\n")
    assert list(iter_summary_lines(report))[2:] == ["  columns: url=Link, tags=Labels", "  columns not read: stuff"]
    [row] = make_report_table([report])
    assert (row["columns"], row["unread_columns"]) == (["url=Link", "tags=Labels"], ["stuff"])


def test_column_option_accepts_names_and_numbers():
    expected = load_content("user,url,tags\nme,http://a,b\n")[0]
    assert (
        load_content("wer,wo,was\nme,http://a,b\n", columns={"user": "wer", "url": "wo", "tags": "was"})[0] == expected
    )
    assert load_content("me,http://a,b\n", columns={"user": "1", "url": "2", "tags": "3"})[0] == expected
    assert load_content("me,http://a,b\n", columns={"user": "1", "tags": "3"})[0] == expected


def test_author_is_the_user_only_with_the_column_option():
    posts, report = read_case("author-as-user.json")
    assert ({post["user"] for post in posts}, report.unread_columns) == ({"author-as-user"}, ["author"])
    assert load_column("url,author\n1,Knuth", "user", columns={"user": "author"}) == ["Knuth"]
    assert load_column("author,link,title,updated\nKnuth,http://a,t,2020-01-01", "user") == ["dump"]


def test_categories_and_lists_serve_as_folders():
    assert [post["tags"] for post in read_case("category-and-tags.json")[0]] == [["review", "Games"], ["News"]]
    content = 'url,tags,category,lists\nhttp://a,b,"AC/DC, live","to read, work"\n'
    assert load_column(content, "tags") == [["b", "AC/DC, live", "to read", "work"]]
    assert load_column(content, "tags", folders=False) == [["b"]]
    assert load_column("url,category\nhttp://a,b\n", "tags") == [["b"]]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_headerless_table_reports_inferred_columns(delimiter):
    lines = [
        "My links",
        "7,2020-03-14,Green tea,http://a,drink,private",
        "8,2020-03-15,On rye bread,http://b,food,public",
    ]
    posts, report = load_content("\n".join(lines).replace(",", delimiter))
    assert [(post["title"], post["tags"], post["time"][:10], post["private"]) for post in posts] == [
        ("Green tea", ["drink"], "2020-03-14", True),
        ("On rye bread", ["food"], "2020-03-15", False),
    ]
    assert "guessed" in report.warnings[0]
    assert report.unread_columns == ["1"]


def test_no_role_is_inferred_for_several_single_word_columns():
    [post], report = load_content("bank,http://a,ann,hunter2\n")
    assert (post["title"], post["tags"], report.unread_columns) == ("", [], ["1", "3", "4"])
    assert [post["tags"] for post in read_case("headerless.csv")[0]] == [["Tools"], ["News"]]


def serialize_workbook(workbook):
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def test_spreadsheet_with_typed_cells_and_an_offset_table_is_read():
    workbook = openpyxl.Workbook()
    for row in [[], [None, "My links"], [None, "URL", "Tags", "Added", "Private"]]:
        workbook.active.append(row)
    workbook.active.append([None, "http://a", 2020, datetime(2020, 3, 4, 15), True])
    workbook.active.append([])
    workbook.active.append([None, None, "b"])
    [post], report = load_content(serialize_workbook(workbook), "ann.xlsx")
    assert list(post.values()) == ["ann", "http://a", "", ["2020"], "2020-03-04T15:00:00Z", True]
    assert report.skipped == {"no address": [6]}


def test_each_sheet_is_a_table_of_the_same_user():
    workbook = openpyxl.Workbook()
    sheets = {
        "Old": [["url", "tags"], ["http://a", "b"]],
        "Bare": [["http://b"]],
        "Linked": [["Link", "Tags"], ["Green tea", "c"]],
        "Logins": [["url", "password"], ["http://bank", "x"]],
    }
    for name, cells in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in cells:
            sheet.append(row)
    workbook["Linked"]["A2"].hyperlink = "http://c"
    workbook.save("ann.xlsx")
    reports = isid_tui.load("ann.xlsx", db="l.duckdb")
    assert [report.status for report in reports] == ["passed over", "read", "read", "read", "passed over"]
    assert [(post["user"], post["url"], post["title"], post["tags"]) for post in isid_tui.open("l.duckdb").posts()] == [
        ("ann", "http://a", "", ["b"]),
        ("ann", "http://b", "", []),
        ("ann", "http://c", "Green tea", ["c"]),
    ]
