"""If the default support gives too many topics, a feasible support replaces it."""

import pytest
import reference
from driver import Driver
from synthetic import generate_exponential_rows

import isid_tui
from isid_tui import TooManyTopics
from isid_tui.engine.mining import miner
from isid_tui.model import limits


@pytest.fixture
def dense(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOPICS", 400)
    return reference.write_jsonl(
        [row | {"time": f"2020-0{1 + n % 7 // 5}-01"} for n, row in enumerate(generate_exponential_rows(10))]
    )


def test_infeasible_default_support_is_raised_and_noted_in_topic_tables(dense, monkeypatch):
    collection = isid_tui.open(dense)
    topics = collection.topics()
    expected_note = f"Support 2 makes too many topics, so these are at {collection.support}."
    assert 0 < len(topics) <= 400
    assert list(topics) == list(collection.using(support=collection.support).topics())
    assert [topics.note, collection.cluster("t1").related().note] == [expected_note] * 2
    assert collection.trends(of="topics").note.startswith(expected_note)
    assert f"support ≥ {collection.support}" in Driver(dense).wait_until_idle()

    monkeypatch.setattr(miner, "build_topics", lambda *_: pytest.fail("mined again"))
    assert isid_tui.open(dense).stats()["support"] == collection.support
    with pytest.raises(TooManyTopics, match=f"--support {collection.support}"):
        isid_tui.open(dense, support=2).topics()
