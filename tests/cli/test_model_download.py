import errno
import socket

import pytest
from huggingface_hub import file_download
from mock_hub import MockHub

import isid_tui
from isid_tui.runtime.model_files import DEFAULT_MODEL, MODEL_VARIABLE, WEIGHTS_FILE, find_model_directory

FILES = {
    "config.json": b'{"model_type": "model2vec"}',
    "tokenizer.json": b"{}",
    "README.md": b"card",
    WEIGHTS_FILE: b"weights" * 150_000,
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with MockHub(dict(FILES), tmp_path / "hub", monkeypatch) as server:
        yield server


def read_model_files():
    return {path.name: path.read_bytes() for path in find_model_directory().iterdir()}


def list_downloads(hub):
    return [file_name for method, file_name, _ in hub.requests if method == "GET"]


def test_the_weights_are_last_and_no_token_or_telemetry_is_sent(hub, isid, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "synthetic-token")
    assert "export" not in isid("model download").err
    assert read_model_files() == FILES
    assert list_downloads(hub) == list(FILES)
    assert not [headers for *_, headers in hub.requests if "synthetic-token" in headers or "agent/" in headers]
    hub.requests.clear()
    isid("model download")
    assert hub.requests == []


def test_a_cancelled_download_leaves_no_model_and_can_be_repeated(hub, tmp_path):
    task = isid_tui.Task(lambda step, fraction: fraction and task.cancel())
    with pytest.raises(isid_tui.Cancelled), task:
        isid_tui.download_model()
    assert find_model_directory() is None
    assert not list(tmp_path.rglob("*.incomplete"))
    fractions = []
    with isid_tui.Task(lambda step, fraction: fractions.append(fraction)):
        isid_tui.download_model()
    assert 0 < fractions[-2] < fractions[-1] == 1
    assert read_model_files() == FILES


@pytest.mark.parametrize("file_name", FILES)
def test_only_a_damaged_file_is_downloaded_again(hub, file_name):
    (isid_tui.download_model() / file_name).write_bytes(bytes(len(FILES[file_name])))
    hub.requests.clear()
    isid_tui.download_model()
    assert read_model_files() == FILES
    assert list_downloads(hub) == [file_name]


def test_weights_with_a_wrong_checksum_are_rejected(hub, isid):
    hub.corrupts_weights = True
    assert "checksum" in isid("model download", status=1).err
    assert find_model_directory() is None


def test_the_model_card_is_optional(hub):
    del hub.files["README.md"]
    assert isid_tui.download_model() == find_model_directory()


def test_another_model_is_not_selected_implicitly(hub, isid, monkeypatch):
    monkeypatch.setenv(MODEL_VARIABLE, "other/model")
    assert f"export ISID_MODEL={DEFAULT_MODEL}" in isid("model download", DEFAULT_MODEL).err


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("no/such-model", "no public model"),
        ("bad name/x", "no public model"),
        ("./absent", "neither a model directory"),
    ],
)
def test_an_unknown_name_is_reported(hub, isid, name, expected):
    assert expected in isid("model download", name, status=1).err


@pytest.mark.parametrize("config", [b'{"model_type": "bert"}', b"[", b""])
def test_another_kind_of_model_is_rejected_before_its_weights(hub, isid, config):
    hub.files["config.json"] = config
    assert "not a model2vec model" in isid("model download", status=1).err
    assert WEIGHTS_FILE not in list_downloads(hub)


@pytest.mark.parametrize(
    ("target", "attribute", "error", "expected"),
    [
        (socket.socket, "connect", OSError(errno.ENETUNREACH, "Network is unreachable"), "Check the network"),
        (file_download, "http_get", OSError(errno.ENOSPC, "No space left on device"), "Free some space"),
    ],
)
def test_a_system_error_names_the_fix(hub, isid, monkeypatch, target, attribute, error, expected):
    def raise_error(*arguments, **keywords):
        raise error

    monkeypatch.setattr(target, attribute, raise_error)
    assert expected in isid("model download", status=1).err
    assert find_model_directory() is None
