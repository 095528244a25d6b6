import socket

import pytest
from reference import make_row, write_jsonl

from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.runtime.model_files import MODEL_VARIABLE, MULTILINGUAL_MODEL

HINT = "Run isid model download to get it"
COMMANDS = ["links qqqq", "search qqqq", "duplicates", "prune --max-tags 1"]


@pytest.fixture
def small_file():
    return write_jsonl([make_row("me", f"http://x/{n}", f"food tag{n % 2}", title=f"Bread {n}") for n in range(8)])


@pytest.mark.parametrize("command", COMMANDS)
def test_the_hint_is_printed_once_and_only_with_a_table(model_hint, isid, small_file, command):
    assert HINT not in isid(f"{command} --output json --from", small_file).err
    output = isid(f"{command} --from", small_file)
    assert HINT in output.err.splitlines()[-1]
    assert HINT not in output.out
    assert HINT not in isid("duplicates --from", small_file).err


@pytest.mark.parametrize("command", ["links bread", "links", "links is:dead", "links qqqq --no-semantic", "tags"])
def test_there_is_no_hint_where_the_model_would_not_help(model_hint, isid, small_file, command):
    assert HINT not in isid(f"{command} --from", small_file).err


def test_a_japanese_collection_is_pointed_to_the_multilingual_model(model_hint, isid):
    path = write_jsonl([make_row("me", f"http://x/{n}", "料理", title="おいしいパンの作り方") for n in range(8)])
    stderr = isid("duplicates --from", path).err
    assert MULTILINGUAL_MODEL in stderr
    assert HINT not in stderr


@pytest.mark.parametrize("directory", ["./absent", "absent", "models/potion/absent"])
def test_a_missing_model_directory_is_always_reported(isid, monkeypatch, directory):
    monkeypatch.setenv(MODEL_VARIABLE, directory)
    for _ in range(2):
        assert (
            f"ISID_MODEL is {directory}, which is not a directory" in isid("tags --output json --from", SAMPLE_PATH).err
        )


def test_a_downloaded_model_needs_no_network(model, isid, small_file, monkeypatch):
    attempts = []

    def refuse_connection(*arguments, **keywords):
        attempts.append(arguments)
        raise OSError("The network is disabled.")

    monkeypatch.setattr(socket.socket, "connect", refuse_connection)
    monkeypatch.setattr(socket, "getaddrinfo", refuse_connection)
    # The hub name, rather than the directory, is the case in which a client could check for updates.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(model.parents[2]))
    monkeypatch.delenv(MODEL_VARIABLE)
    assert "Bread" in isid("links loaf --semantic --from", small_file).out
    for command in COMMANDS:
        assert HINT not in isid(f"{command} --from", small_file).err
    isid("model download")
    assert attempts == []
