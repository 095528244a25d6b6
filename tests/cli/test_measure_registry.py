"""The command line takes its measures from the `MEASURES` registry."""

import json
import subprocess
import sys

from isid_tui.engine.trends.measures import MEASURES, Measure, TrendScores
from isid_tui.runtime.files import SAMPLE_PATH


def test_registered_measure_appears_in_choices_help_and_comparison(isid, monkeypatch):
    def compute_gain(change):
        return TrendScores(change.f1 - change.f0, is_listed=change.f1 > change.f0)

    monkeypatch.setitem(MEASURES, "plain-gain", Measure("subtraction", compute_gain))
    trends = f"trends --from {SAMPLE_PATH} --month 2025-03 --output json"
    rows = json.loads(isid(f"{trends} --measure plain-gain").out)
    gains = [row["f1"] - row["f0"] for row in rows]
    assert [row["score"] for row in rows] == gains == sorted(gains, reverse=True)
    assert min(gains) > 0
    assert "subtraction" in isid("trends --help").out
    assert json.loads(isid(f"{trends} --compare measure").out)[0]["plain-gain"].startswith(rows[0]["tag"])


def test_the_main_help_imports_no_numpy():
    script = "import sys; from isid_tui.cli.main import run; run(['--help']); sys.exit('numpy' in sys.modules)"
    assert "trends" in subprocess.check_output([sys.executable, "-c", script], text=True)
