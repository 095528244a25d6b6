"""Each screen as plain text, at two sizes. After a change of look, run `pytest tests/tui --update-snapshots`."""

import re
import shutil
import tempfile
from itertools import product
from pathlib import Path

import pytest
from driver import Driver

from isid_tui.runtime.files import SAMPLE_PATH

SNAPSHOTS = Path(__file__).with_name("snapshots")
SIZES = [(80, 24), (140, 40)]
ON_THE_SAMPLE = {
    "overview": "0",
    "timeline": "5",
    "story": "5 enter",
    "topics": "1",
    "themes": "t",
    "trends": "2",
    "compared-epsilons": "2 v",
    "compared-measures": "2 v v",
    "why": "2 enter",
    "tags": "3",
    "merge": "3 m 'p'",
    "duplicates": "D",
    "insights": "4",
    "links": "6",
    "links-found": "6 / 'heron' enter space",
    "add-tags": "6 # 'py'",
    "suggestions": "4 G k enter",
    "coherence": "4 G k k k k k enter",
    "review": "4 G enter",
    "find": "f 'heron' enter",
    "decisions": "3 j p P 'Mine' enter E",
    "tag": "3 enter",
    "topic": "j j j enter",
    "url": "tab enter",
    "user": "tab tab enter",
    "site": "f 'heron' enter enter shift+tab l l enter",
    "help": "?",
    "palette": ": 'pin'",
}
# These have a snapshot only at the first size.
ON_THE_SAMPLE_AT_ONE_SIZE = {
    "topic-tree": "v l j",
    "growth": "2 T",
    "communities": "7",
    "experts": "7 @ 'bread' enter",
    "spam": "7 h",
    "prune": "3 Z j",
    "more-like": "6 space space ~",
    "plot": "3 % tab 'web␣recipes' enter",
    "comparison": "3 V enter 'web' enter",
}
# These show paths, so they start from an empty library in a directory whose name has a known length.
ON_A_NEW_LIBRARY = {
    "welcome": "",
    "report": "a 'sample' enter",
    "sources": "a 'sample' enter",
}


@pytest.fixture
def data_directory(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="isid-", dir="/tmp") as name:
        monkeypatch.setenv("XDG_DATA_HOME", name)
        monkeypatch.chdir(name)
        shutil.copy(SAMPLE_PATH, name)
        yield Path(name)


def render_screen(name, size, request):
    if keys := (ON_THE_SAMPLE | ON_THE_SAMPLE_AT_ONE_SIZE).get(name):
        driver = Driver(SAMPLE_PATH, size=size)
        driver.press(keys)
        return driver.press("f12")  # Any key clears the notices.
    data_directory = request.getfixturevalue("data_directory")
    driver = Driver(size=size)
    driver.press(ON_A_NEW_LIBRARY[name])
    text = driver.press("escape A" if name == "sources" else "f12")
    driver.close()
    return re.sub(r"\d{4}-\d\d-\d\d", "YYYY-MM-DD", text).replace(data_directory.name, "isid-snapshot")


@pytest.mark.parametrize(
    ("name", "size"),
    [*product([*ON_THE_SAMPLE, *ON_A_NEW_LIBRARY], SIZES), *product(ON_THE_SAMPLE_AT_ONE_SIZE, SIZES[:1])],
    ids=lambda value: value if isinstance(value, str) else f"{value[0]}x{value[1]}",
)
def test_screen_matches_its_snapshot(name, size, request):
    text = "".join(f"{line.rstrip()}\n" for line in render_screen(name, size, request).split("\n"))
    path = SNAPSHOTS / f"{name}-{size[0]}x{size[1]}.txt"
    if request.config.getoption("--update-snapshots"):
        path.write_text(text, "utf-8")
    assert text == path.read_text("utf-8")
