"""Directories of one person's notes, and their distinction from a team's exports."""

import shutil
from pathlib import Path

import pytest
from reader_helpers import CASES, make_link, make_netscape_html, write_directory

import isid_tui
from isid_tui.output.terminal.load_report import iter_summary_lines
from isid_tui.readers.sources.archives import find_dumps


def make_note(number, title="t"):
    return f"---\nlink: http://a/{number}\ntitle: {title}\ndate: 2020-01-{number + 1:02d}\n---\n"


def make_list(*numbers):
    return "".join(f"- [t](http://a/{number})\n" for number in numbers)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("front-matter", [("a.example/beans", "2022-06-01"), ("a.example/rye", "2021-05-04")]),
        (
            "daily-posts",
            [(f"{host}.example/{n}", f"2024-03-0{day}") for day, host in [(1, "a"), (2, "b")] for n in "12"],
        ),
        ("one-link-per-file", [(f"a.example/{n}", "") for n in "123"]),
    ],
)
def test_case_directories_are_one_user_with_one_report(name, expected):
    [report] = isid_tui.load(CASES / "readers" / name, db="l.duckdb")
    posts = isid_tui.open("l.duckdb").posts()
    assert [(post["url"].removeprefix("https://"), (post["time"] or "")[:10]) for post in posts] == expected
    assert (set(posts.column("user")), report.warnings) == ({name}, [])


@pytest.mark.parametrize(
    ("files", "owners"),
    [
        ({"ann.md": make_list(1), "bo.md": make_list(2), "README.md": "Ours."}, ["ann", "bo"]),
        ({"user1.md": make_list(1), "user2.md": make_list(2)}, ["user1", "user2"]),
        ({f"{n}.md": f"---\nauthor: {n}\ndate: 2020-01-01\n---\n{make_list(n)}" for n in "ab"}, ["a", "b"]),
        ({"ann.txt": "http://a", "bo.txt": "http://b"}, ["ann", "bo"]),
        ({"ann.yml": "- url: http://a", "bo.json": '{"items": [{"url": "http://b"}]}'}, ["ann", "bo"]),
        ({"2024-01-01.md": make_list(1, 2), "2024-02-01.md": make_list(1, 2, 3)}, ["2024-01-01", "2024-02-01"]),
        ({"issue-1.md": make_list(1), "issue-2.md": make_list(2)}, ["team"]),
        ({"2024/03/01.yml": "- url: http://a", "2024/03/02.yml": "- url: http://b"}, ["team"]),
        ({"rye.md": make_list(1), "oats.md": "Soak.", "spelt.md": "Mill."}, ["team"]),
        ({"rye.md": make_list(1), "oats.md": make_list(2), ".obsidian/app.json": "{}"}, ["team"]),
        (
            {"a.md": make_note(1), "b.md": make_note(2), "bo.html": make_netscape_html(make_link("http://b"))},
            ["team", "bo"],
        ),
    ],
    ids=range(11),
)
def test_directory_has_several_users_only_for_several_collections(files, owners):
    dumps = find_dumps([Path(write_directory(files))], Path.cwd() / "temporary")
    assert [dump.owner for dump in dumps if "README" not in dump.name] == owners


def test_zip_of_a_site_has_one_short_report_that_names_broken_notes():
    files = {f"_posts/{n}.md": make_note(n) for n in range(5)} | {
        "_posts/2024-03-01-links.md": "# Links of the day\n## Bread\n" + make_list(9),
        "_posts/broken.md": make_note(8, title="a: b"),
        "_posts/4.md": '{\n"link": "http://a/4"\n}\n[x](http://no)',
        "_config.yml": "url: http://own\ntitle: Mine\n",
        "_layouts/post.html": "<html><a href='http://own'>",
        "logo.png": b"\x89PNG\0\0\0\0\0",
    }
    [report] = isid_tui.load(shutil.make_archive("blog", "zip", write_directory(files)), db="l.duckdb")
    assert list(iter_summary_lines(report))[1:] == [
        "  6 rows read: 6 new posts, 0 merged, 0 skipped",
        "  2 files without links",
    ]
    assert [warning[:34] for warning in report.warnings] == ["Skipped _posts/broken.md, line 3: "]
    posts = isid_tui.open("l.duckdb").posts()
    assert (set(posts.column("user")), max(posts.column("tags"))) == ({"blog"}, ["Bread"])


def test_one_link_files_may_have_different_field_names():
    files = {
        "a.json": '{"url": "http://a", "owner": "x"}',
        "b.yml": "link: http://b\nname: B\nprivate: yes",
        "c.json": '{"url": "http://c", "password": "x"}',
    }
    [report] = isid_tui.load(write_directory(files), db="l.duckdb")
    posts = isid_tui.open("l.duckdb").posts()
    assert [(post["user"], post["url"], post["private"]) for post in posts] == [
        ("team", "http://a", False),
        ("team", "http://b", True),
    ]
    assert "c.json: it holds passwords" in report.warnings[0]


def test_reload_gives_the_current_links_of_the_directory():
    initial = {f"{n}.md": make_note(n) for n in range(20)}
    isid_tui.load(Path(write_directory(initial), "0.md"), db="l.duckdb")
    for files in [initial, {"0.md": make_note(0, "edited")}, {"x.md": make_note(25)}, initial]:
        shutil.rmtree("team")
        isid_tui.load(write_directory(files), db="l.duckdb")
        posts = isid_tui.open("l.duckdb").posts()
        assert set(posts.column("user")) == {"team"}
        assert sorted(make_note(int(post["url"][9:]), post["title"]) for post in posts) == sorted(files.values())
    assert isid_tui.load("team", db="l.duckdb")[0].status == "already loaded"


def load_posts(directory, *columns, **options):
    """Returns the sorted `columns` of the library's posts, and the warnings of the load."""
    reports = isid_tui.load(directory, db="l.duckdb", **options)
    posts = isid_tui.open("l.duckdb").posts()
    warnings = " ".join(warning for report in reports for warning in report.warnings)
    return sorted(tuple(post[column] for column in columns) for post in posts), warnings


@pytest.mark.parametrize(
    ("files", "owners"),
    [
        ({"python.md": make_list(1), "cooking.md": make_list(2), "zig.md": make_list(3)}, ["team"]),
        ({f"{n}.md": f"- [On {n}](http://{n}/1)\n- [{n} 2](http://{n}/2)" for n in ("zig", "rye")}, ["team"]),
        ({"topics/zig.yml": "- url: http://a", "topics/rye.yml": "- url: http://b"}, ["team"]),
        ({"ann.md": make_list(1), "ruby.md": make_list(2), "tools.md": make_list(3)}, ["ann", "ruby", "tools"]),
        ({"ann-tools.md": make_list(1), "bo-tools.md": make_list(2)}, ["ann-tools", "bo-tools"]),
        ({f"{n}.md": f"# {n}'s links\n{make_list(n)}" for n in ("ai", "art")}, ["ai", "art"]),
    ],
    ids=range(6),
)
def test_lists_are_one_user_only_on_evidence_of_subjects(files, owners):
    dumps = find_dumps([Path(write_directory(files))], Path.cwd() / "temporary")
    assert [dump.owner for dump in dumps] == owners


def test_report_names_the_option_for_the_other_interpretation_of_lists():
    write_directory({"python.md": f"# Python\n## Web\n{make_list(1)}", "cooking.yml": "- url: http://a/2"})
    as_subjects = [("team", ["Python", "Web"]), ("team", ["cooking"])]

    def fold_tags(posts):
        return sorted((user, sorted(map(str.lower, tags))) for user, tags in posts)

    posts, warnings = load_posts("team", "user", "tags")
    assert (fold_tags(posts), warnings.endswith("add --lists users")) == (fold_tags(as_subjects), True)
    assert load_posts("team", "user", lists="users")[0] == [("cooking",), ("python",)]
    assert fold_tags(load_posts("team", "user", "tags", lists="subjects")[0]) == fold_tags(as_subjects)
    write_directory({"ann.md": make_list(3), "bo.md": make_list(4)}, "people")
    assert load_posts("people")[1].endswith("add --lists subjects")


@pytest.mark.parametrize("remaining_files", [{}, {"0.md": "No link."}])
def test_reload_without_links_removes_the_earlier_links(remaining_files):
    initial = {f"{n}.md": make_note(n) for n in range(2)}
    for files, expected in [(initial, 2), (remaining_files, 0), (initial, 2)]:
        shutil.rmtree("team", ignore_errors=True)
        Path("team").mkdir()
        assert load_posts(write_directory(files), "user")[0] == [("team",)] * expected


def test_site_omits_build_output_themes_dependencies_and_templates():
    unread_names = "public/a.md themes/x/content/a.md node_modules/x/a.md _site/a.md".split()
    files = dict.fromkeys(unread_names, make_note(9)) | {
        "hugo.toml": "",
        "content/resources/a.md": make_note(1),
        "data/menu.yml": "- url: http://own",
        "Templates/link.md": "# {{title}}\nhttp://help",
    }
    assert load_posts(write_directory(files), "url") == ([("http://a/1",)], "")


def test_obsidian_fields_tags_and_comments():
    files = {
        "a.md": '---\nurl: http://a\ncreated: "[[2024-03-05]]"\n---\n#oats #rye\nSee #no. %%secret%%\n```\n#endif\n```',
        "b.md": "# B\nurl:: http://b\ntags:: #spelt\ndg-publish:: false\n\nText",
        "2024-03-06.md": "- [C](http://c)\n%%\n- [D](http://secret)\n%%\n",
    }
    posts, warnings = load_posts(write_directory(files), "url", "tags", "time", "private")
    assert posts == [
        ("http://a", ["oats", "rye"], "2024-03-05T00:00:00Z", False),
        ("http://b", ["spelt"], None, True),
        ("http://c", [], "2024-03-06T00:00:00Z", False),
    ]
    assert (warnings, "secret" in str(list(isid_tui.open("l.duckdb").links()))) == ("", False)
