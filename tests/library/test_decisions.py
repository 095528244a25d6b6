"""The curation file under undo, redo and manual edits."""

import json
import random

import pytest
from driver import Driver
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError
from isid_tui.model.decision_parsing import DECISION_TYPES


@pytest.fixture
def collection():
    collection = open_collection([make_row("me", f"http://x/{n}", "b c d"[: 1 + n % 3 * 2]) for n in range(6)])
    collection.curate.pin(["b"], "Bees")
    return collection


def list_decisions(collection):
    return collection.curate.decisions().column("decision")[::-1]


def test_redo_restores_each_decision_at_its_original_index(collection, isid):
    collection.curate.merge("c", "b")
    collection.curate.hide("d")
    expected = list_decisions(collection)
    for command in ("undo 1", "undo", "redo"):
        isid(command, "--from", "posts.jsonl")
    assert "Redone: pin b as Bees" in isid("redo --from posts.jsonl").err
    assert list_decisions(isid_tui.open("posts.jsonl")) == expected
    assert "nothing to redo" in isid("redo --from posts.jsonl", status=1).err


def test_new_decision_clears_redo_stack(collection):
    collection.curate.undo()
    collection.curate.hide("d")
    with pytest.raises(IsidError, match="nothing to redo"):
        collection.curate.redo()


def test_explorer_redo_key_restores_undone_pin(collection):
    driver = Driver("posts.jsonl")
    assert "Press R to redo" in driver.press("u")
    assert "★ Bees" in driver.press("R")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"do": "hide", "tag": "b",}', "invalid at column"),
        (b'{"do": "hied", "tag": "b"}', "one of merge"),
        (b'{"do": "merge", "tag": "b"}', 'needs "into"'),
        (b'{"do": "rename", "tag": "b", "to": " "}', "not be empty"),
        (b'{"do": "pin", "tags": "b"}', "a list"),
        (b'{"do": "rate", "tags": ["b"], "url": "x", "score": 9}', "1 to 5"),
        (b'{"do": "hide", "tag": "caf\xe9"}', "UTF-8"),
        (b'{"isid-curation": "one"}', "it must be"),
        (b"[" * 100_000, "not a decision"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_curation_line_is_reported_with_line_number(collection, isid, line, problem):
    path = collection.library.curation.path
    path.write_bytes(path.read_bytes() + line)
    message = isid("topics --from posts.jsonl", status=1).err
    assert f"{path}, line 3: " in message
    assert problem in message


def test_manually_edited_line_is_preserved_verbatim(collection):
    path, line = collection.library.curation.path, '{"tag":"c",  "do":"hide", "why": "noise", "tags": 5}'
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + line.encode())
    collection.curate.hide("d")
    assert line in path.read_text().splitlines()
    assert collection.tags().column("tag") == ["b"]


def test_random_curation_lines_are_accepted_or_raise_isid_error(collection):
    rng, path = random.Random(5), collection.library.curation.path
    edge_values = [None, True, 3, 10**400, 2.5, "", "\ud800", "a\0", "zzz", [], [1], ["b", "zzz"], {}]
    valid_fields = {
        "tag": "b",
        "into": "c",
        "to": "x",
        "from": "c",
        "user": "me",
        "tags": ["b"],
        "name": "n",
        "score": 4,
    }
    valid_fields["url"] = "http://x/1"
    accepted_count = 0
    for _ in range(150):
        decision = {
            "do": rng.choice(list(DECISION_TYPES)),
            **valid_fields,
            rng.choice([*valid_fields, "private"]): rng.choice(edge_values),
        }
        path.write_text(json.dumps(decision))
        try:
            collection.refresh()
        except IsidError as error:
            assert "line 1" in str(error)
            continue
        accepted_count += 1
        for each in (collection, collection.public()):
            list(each.tags()), list(each.curate.decisions()), list(each.insights.ratings()), each.cluster("c").pin_name
    assert 50 < accepted_count < 150
