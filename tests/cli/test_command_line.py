import csv
import html.parser
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import reference
from markdown_it import MarkdownIt
from reference import make_row
from synthetic import HOSTILE_STRINGS, LIBRARIES

import isid_tui
from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.text.escaping import UNSAFE_CHARACTERS, sanitize_line

ISID = f"{sys.executable} -m isid_tui"
QUERIES = """topics; topics b --coherence; topics --user u1; themes; urls b; users b; tags; tags b; sites; related b
related b c --broader; search b; trends; trends --of topics --falling; trends --of urls --by week
trends --compare measure; why 2021-01 b; posts; duplicates; decisions; misfits b
suggest; review; review --averages""".replace("\n", ";").split(";")


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_query_gives_consistent_rows_in_every_output_format(isid, library):
    isid("load", reference.write_jsonl(LIBRARIES[library]()))
    for query in QUERIES:
        texts = {
            output_format: isid(query, "--output", output_format, "--limit", 0).out
            for output_format in ("table", "csv", "json", "jsonl")
        }
        rows, cells = json.loads(texts["json"]), list(csv.reader(io.StringIO(texts["csv"])))
        assert rows == list(map(json.loads, texts["jsonl"].splitlines()))
        assert len(cells) == len(rows) + 1 == max(1, len(texts["table"].splitlines()))
        assert not UNSAFE_CHARACTERS.search("".join(texts.values()).replace("\n", ""))
        assert not [cell for line in cells for cell in line if cell.startswith(("=", "+", "@"))]
    for query in ("stats", "evaluate"):
        assert all(isid(query, "--output", output_format).out for output_format in ("table", "csv"))
        assert json.loads(isid(query, "--output", "json").out).keys() & {"posts", "user_coverage"}


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("topics python", "tags posts users urls"),
        ("urls python async", "url title users"),
        ("users python", "user urls"),
        ("trends --month 2025-11", "period tag f0 f1 score"),
        ("trends --of topics", "period tags f0 f1 score"),
        ("trends --of urls", "period url f0 f1 score"),
        ("posts", "user url title tags time private"),
    ],
)
def test_json_output_has_the_documented_keys(isid, query, keys):
    assert json.loads(isid(query, "--from", SAMPLE_PATH, "--output", "json", "--limit", 1).out)[0].keys() >= set(
        keys.split()
    )


def test_only_table_output_is_truncated_and_prints_a_note(isid, sample):
    result = isid("topics --from", SAMPLE_PATH)
    assert len(result.out.splitlines()) == 21
    assert "--limit 0" in result.err
    assert len(isid("topics --output jsonl --from", SAMPLE_PATH).out.splitlines()) == len(sample.topics())
    assert "Did you mean python?" in isid("urls pyhton --from", SAMPLE_PATH).err


@pytest.mark.parametrize(
    ("command_line", "status", "message"),
    [
        ("topics", 1, "isid load"),
        ("load missing.csv", 1, "missing.csv: no such file"),
        ("topcs", 2, "Did you mean isid topics"),
        ("--db x topics", 2, "Options follow"),
        ("topics --support 0", 2, "--support"),
        ("demo", 1, "needs a terminal"),
        ("trends --month 2020-13 --from SAMPLE", 1, "not a period"),
        ("topics --sort x --from SAMPLE", 1, "users, urls"),
        ("trends --month 2025-11 --by year --from SAMPLE", 1, "by year"),
        ("load SAMPLE --column x", 2, "ROLE=NAME"),
        ("load SAMPLE --encoding rot13", 1, "not known"),
        ("hide nothing --from SAMPLE", 1, "no tag nothing"),
    ],
)
def test_error_message_has_at_most_two_lines_and_a_hint(isid, command_line, status, message):
    result = isid("", *(SAMPLE_PATH if word == "SAMPLE" else word for word in command_line.split()), status=status)
    assert (result.out, message in result.err) == ("", True)
    assert len(result.err.splitlines()) <= 2


def test_pipes_and_completion_work_in_the_c_locale():
    def run_shell(command):
        return subprocess.run(
            command,
            shell=True,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        )

    result = run_shell(f"{ISID} posts --from {SAMPLE_PATH} --output jsonl | head -1")
    assert (len(result.stdout.splitlines()), result.stderr) == (1, "")
    path = reference.write_jsonl([make_row("me", "http://a", "日本語")])
    assert "日本語" in run_shell(f"gzip < {path} | {ISID} load - && {ISID} posts").stdout
    assert "trends" in run_shell(f"_ISID_COMPLETE=bash_complete COMP_WORDS='isid tre' COMP_CWORD=1 {ISID}").stdout
    assert "_ISID_COMPLETE" in run_shell(f"{ISID} completion zsh").stdout


@pytest.mark.parametrize("output_format", ["csv", "json", "jsonl"])
def test_exported_posts_round_trip(isid, output_format):
    rows = [
        make_row("me", "http://a", ["machine learning"], "2020-01-01"),
        make_row("me", "http://b", ["b, c", "d"], private=True),
        make_row("me", "http://c", []),
    ]
    Path("again").write_text(isid("posts --output", output_format, "--from", reference.write_jsonl(rows)).out)
    assert list(isid_tui.open("again").posts()) == list(isid_tui.open("posts.jsonl").posts())


def test_curation_commands_change_tags_and_topics(isid):
    isid(
        "load",
        reference.write_jsonl(
            [
                make_row("me", f"http://{n}", tag)
                for n, tag in enumerate(["js", "js", "javascript", "cat", "cats", "junk"])
            ]
        ),
    )
    for command_line in (
        "merge js javascript",
        "rename js JS",
        "apart cats cat",
        "hide junk",
        "pin js --name Web",
        "rate 5 http://0 js",
        "mute me",
        "undo",
        "undo 4",
    ):
        isid(command_line)
    assert {tag_row["tag"]: tag_row["posts"] for tag_row in json.loads(isid("tags --output json").out)} == {
        "JS": 3,
        "cat": 1,
        "cats": 1,
        "junk": 1,
    }
    assert "Web" in isid("topics").out


def write_private_and_public_files():
    rows = [
        make_row(f"u{n}", f"http://open/{n % 3}", "b c e"[: 3 + n % 2 * 2], f"2020-0{1 + (n > 2)}-01", title="Open")
        for n in range(9)
    ]
    rows += [make_row("u0", f"http://old/{n}", "d", "2020-01-01") for n in range(9)]
    rows += [make_row("u0", f"http://alone/{n}", "c", "2020-01-01") for n in range(2)]
    private_rows = [
        make_row(f"secret{n}", url, "B b c secret", "2020-02-01", title="Secret", private=True)
        for n in range(7)
        for url in ("http://secret", "http://open/1")
    ]
    return reference.write_jsonl(rows + private_rows), reference.write_jsonl(rows, "public.jsonl")


@pytest.mark.parametrize(
    "command_line",
    ["topics", "urls b", "users b", "tags", "trends", "posts", "themes", "related b", "review", "digest"],
)
def test_public_export_equals_export_without_private_bookmarks(isid, command_line):
    full_path, public_path = write_private_and_public_files()
    assert "left out" in isid(command_line, "--from", full_path, "--export", "whole.md").err
    isid(command_line, "--from", public_path, "--export", "public.md")
    assert [line for line in Path("whole.md").read_text().split("\n") if line and "left out" not in line] == list(
        filter(None, Path("public.md").read_text().split("\n"))
    )
    isid(command_line, "--from", full_path, "--export", "all.md", "--private")
    assert "included" in Path("all.md").read_text()
    assert Path("all.md").stat().st_mode & 0o077 == 0


def test_export_overwrites_only_with_force(isid):
    Path("out.md").write_text("mine")
    for command_line in ("topics", "digest"):
        assert "--force" in isid(command_line, "--from", SAMPLE_PATH, "--export", "out.md", status=1).err
    assert Path("out.md").read_text() == "mine"
    isid("digest --force --export out.md --from", SAMPLE_PATH)
    text = Path("out.md").read_text()
    assert text.startswith("# November 2025\n")
    assert "## open-source" not in text
    assert os.listdir() == ["out.md"]


class ParsedPage(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.add(tag)
        self.links += [value for name, value in attributes if name == "href" or name.startswith("on")]

    def handle_data(self, data):
        self.text += data


def test_hostile_text_is_escaped_in_markdown_html_and_bookmarks(isid):
    texts = [*HOSTILE_STRINGS, "<script>x</script>", "![a](http://b)", "a|b", "*b* `c`", '"><img onerror=x>', "&amp;"]
    rows = [
        make_row("me", url, ["b", text], "2020-02-01", title=text)
        for text in texts
        for url in (f"http://x/{text}", f"javascript&colon;{text}", f"ftp://{text}")
    ]
    path = reference.write_jsonl(rows + [make_row("me", f"http://old/{n}", "old", "2020-01-01") for n in range(9)])
    for command_line, name in [
        ("urls b", "a.md"),
        ("urls b", "a.html"),
        ("digest --month 2020-02 --links 99", "b.md"),
        ("digest --month 2020-02 --links 99", "b.html"),
    ]:
        isid(command_line, "--from", path, "--export", name)
        exported_text = Path(name).read_text()
        page = ParsedPage(
            MarkdownIt("commonmark").enable("table").render(exported_text) if name.endswith(".md") else exported_text
        )
        assert not UNSAFE_CHARACTERS.search(exported_text.replace("\n", ""))
        assert page.elements.isdisjoint({"script", "img", "em", "code"})
        links = [link for link in page.links if link != "data:,"]  # A page's empty icon.
        assert len(links) == len(texts)
        assert all(link.startswith("http://x/") for link in links)
        assert all(sanitize_line(text) in page.text for text in texts)


def test_exported_decisions_omit_private_names(isid):
    full_path, _ = write_private_and_public_files()
    for command_line in ("hide secret", "mute secret1", "rate 5 http://secret b", "merge d c"):
        isid(command_line, "--from", full_path)
    isid("decisions --export out.json --from", full_path)
    assert json.loads(Path("out.json").read_text()) == [{"number": 4, "decision": "merge d into c"}]
    assert "nothing to write" in isid("urls --user secret2 --export out.html --from", full_path, status=1).err


def test_private_bookmarks_stay_private_after_export_and_merge(isid):
    full_path, _ = write_private_and_public_files()
    isid("urls secret --private --export all.html --from", full_path)
    assert isid_tui.open("all.html").posts().column("private") == [True, True]
    isid("merge c secret --from", full_path)
    isid("topics --export out.md --from", full_path)
    assert "secret" not in Path("out.md").read_text()


def test_topic_label_is_accepted_as_an_argument(isid):
    assert isid("urls --from", SAMPLE_PATH, "python + async").out == isid("urls python async --from", SAMPLE_PATH).out
