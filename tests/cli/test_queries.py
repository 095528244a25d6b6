"""The query language on the command line."""

import json

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from query_strategies import build_mixed_rows, configure_fuzzing, queries

from isid_tui.cli.main import isid as root_command
from isid_tui.cli.main import run
from isid_tui.runtime.files import SAMPLE_PATH

QUERY_COMMANDS = ["links", "search", "stories"]
FILTER_COMMANDS = [
    name
    for name, command in root_command.commands.items()
    # `push` needs a remote, and has its own tests.
    if name != "push" and any("--filter" in parameter.opts for parameter in command.params)
]
REQUIRED_ARGUMENTS = {
    "related": ["b"],
    "similar": ["u1"],
    "recommend": ["u1"],
    "search": ["c"],
    "why": ["2021-02", "quill"],
    "keywords": ["http://s1.example/1"],
    "experts": ["b"],
    "misfits": ["b"],
    "plot": ["b"],
    "compare": ["b", "c"],
    "prune": ["--max-tags", "3"],
}


@pytest.mark.parametrize("query", ["site:pynotes.example.com", "-js", "-python web", "is:untagged", "\u0301"])
@pytest.mark.parametrize("command", QUERY_COMMANDS)
def test_arguments_are_parsed_as_a_query(isid, sample, command, query):
    expected = sample.stories().filter(query) if command == "stories" else getattr(sample, command)(query)
    output = isid(f"{command} --limit 5 {query} --output json --from", SAMPLE_PATH).out
    first_column = expected.columns[0]
    assert [row[first_column] for row in json.loads(output)] == expected[:5].column(first_column)


def test_options_are_parsed_alongside_query_terms(isid):
    assert "Usage:" in isid("search -js -h").out
    assert "--limt" in isid("search -js --limt 3", status=2).err
    assert "requires an argument" in isid("search -js --limit", status=2).err
    assert (
        isid("links web --filter -js --from", SAMPLE_PATH).out
        == isid("links --from", SAMPLE_PATH, "web", "--", "-js").out
    )


def assert_no_crash(arguments, capsys):
    status = run(arguments)
    stderr = capsys.readouterr().err
    is_invalid_term = any(message in stderr for message in ("is:", "date:", "cannot be filtered by"))
    assert status == 0 or (status == 1 and is_invalid_term), stderr


def test_every_filter_option_accepts_any_query(capsys):
    path = str(reference.write_jsonl(build_mixed_rows()))

    @configure_fuzzing(12)
    @given(queries, st.sampled_from(["table", "csv", "json"]))
    def check_query(query, output_format):
        for command in FILTER_COMMANDS:
            options = [f"--filter={query}", f"--output={output_format}", "--limit=5", "--from", path]
            assert_no_crash([command, *REQUIRED_ARGUMENTS.get(command, []), *options], capsys)

    check_query()


def test_query_commands_accept_any_query(capsys):
    path = str(reference.write_jsonl(build_mixed_rows()))

    @configure_fuzzing(50)
    @given(queries.filter(lambda query: not query.startswith("--") and query != "-h"))
    def check_query(query):
        for command in QUERY_COMMANDS:
            assert_no_crash([command, query, "--limit=5", "--from", path], capsys)

    check_query()
