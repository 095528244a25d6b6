import gc
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

import isid_tui
from isid_tui.api import model_hints
from isid_tui.cli.main import run
from isid_tui.runtime import model_files, processes
from isid_tui.runtime.files import SAMPLE_PATH, get_cache_directory
from isid_tui.tui.screens import input_gate

REAL_DATA = Path(os.environ.get("ISID_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
CASES = Path(__file__).with_name("cases")
# Tests run without an embedding model, unless they use the `model` fixture.
ABSENT_MODEL = "isid-tests/absent-model"
# Located before any test changes XDG_CACHE_HOME. `make test` downloads it.
MODEL_DIRECTORY = model_files.find_model_directory(model_files.DEFAULT_MODEL)
RECORD_HINT = model_hints._record_hint
os.environ["TEXTUAL_FPS"] = "250"  # As the explorer sets it. Textual reads it once, as it is imported.
gc.set_threshold(50_000)  # Screens make many objects, and at the usual threshold a third of the time goes on them.


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="rewrite the files in tests/tui/snapshots")


@pytest.fixture(scope="session", autouse=True)
def session_directories(tmp_path_factory):
    """Keeps module-scoped fixtures, which run before `isolated_directories`, out of the developer's directories."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for kind in ("CACHE", "DATA", "CONFIG"):
            monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.getbasetemp() / kind.lower()))
        monkeypatch.setenv(model_files.MODEL_VARIABLE, ABSENT_MODEL)
        # The one-time hint would appear in every test, since each has its own data directory.
        monkeypatch.setattr(model_hints, "_record_hint", lambda model_name: False)
        monkeypatch.chdir(tmp_path_factory.mktemp("working-directory"))
        yield


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path_factory, tmp_path, monkeypatch):
    """Each test has its own decisions and settings. The cache is shared, so the sample is read once."""
    for kind in ("DATA", "CONFIG"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
    for name in (
        "ISID_DB",
        "TMUX",
        "STY",
        "TERM_PROGRAM",
        "VTE_VERSION",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "NO_COLOR",
        "SSH_CONNECTION",
        "SSH_CLIENT",
        "SSH_TTY",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")
    if sys.platform == "darwin":
        # A pbcopy that fails keeps the tests off the developer's clipboard.
        stub_directory = tmp_path_factory.mktemp("bin")
        (stub_directory / "pbcopy").symlink_to("/usr/bin/false")
        monkeypatch.setenv("PATH", str(stub_directory), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def cache_cleanup(isolated_directories):
    """Removes the test's libraries from the shared cache. Eviction would scan them all, and remove the sample."""
    sample_directory = isid_tui.Library.from_paths([SAMPLE_PATH]).path.parent
    yield
    for directory in sample_directory.parent.glob("*"):
        if directory != sample_directory:
            shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture(autouse=True)
def no_prewarmed_workers():
    """A prewarmed worker has the environment of the test that started it."""
    while processes._prewarmed_workers:
        processes._prewarmed_workers.pop().close()


@pytest.fixture(autouse=True)
def explorer_cleanup(cache_cleanup):
    """Closes the test's explorers, and restores the key timeouts that their drivers changed."""
    with mock.patch.dict(input_gate.TIMEOUT_SECONDS):
        yield
        if driver := sys.modules.get("driver"):
            for each in list(driver.OPEN_DRIVERS):
                each.close()


@pytest.fixture
def sample():
    return isid_tui.open(SAMPLE_PATH)


@pytest.fixture
def demo():
    """The explorer, open on the sample."""
    from driver import Driver

    return Driver(SAMPLE_PATH)


@pytest.fixture
def cases():
    return CASES


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    """A cache that no other test uses."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("own-cache")))
    return get_cache_directory()


@pytest.fixture
def isid(capsys):
    def call(words, *more, status=0):
        assert run([*words.split(), *map(str, more)]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return call


@pytest.fixture
def model(monkeypatch):
    """Configures the real default embedding model, and returns its directory."""
    if MODEL_DIRECTORY is None:
        pytest.skip(f"{model_files.DEFAULT_MODEL} could not be downloaded; run isid model download")
    monkeypatch.setenv(model_files.MODEL_VARIABLE, str(MODEL_DIRECTORY))
    return MODEL_DIRECTORY


@pytest.fixture
def model_hint(monkeypatch, tmp_path):
    """Enables the one-time hint, and configures the default model with an empty Hugging Face cache."""
    monkeypatch.setattr(model_hints, "_record_hint", RECORD_HINT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv(model_files.MODEL_VARIABLE, model_files.DEFAULT_MODEL)


@pytest.fixture
def real():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data sets may not be redistributed; set ISID_REAL_DATA to their directory")
    return REAL_DATA
