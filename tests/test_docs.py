import re
from pathlib import Path

from isid_tui import api
from isid_tui.cli.main import isid
from isid_tui.evaluation.catalogue import FIGURES
from isid_tui.library.curation.store import read_decisions
from isid_tui.model.decision_parsing import DECISION_TYPES
from isid_tui.model.settings import Count, Stemming, TrendOf, Unit
from isid_tui.tui.input.actions import ACTIONS

ROOT = Path(__file__).parents[1]


def read_page(name):
    return (ROOT / "docs" / name).read_text()


def read_example(name, language):
    return read_page(name).partition(f"```{language}\n")[2].partition("```")[0]


def test_every_command_action_and_figure_is_documented():
    assert [name for name in isid.commands if f"`isid {name}" not in read_page("commands.md")] == []
    assert [name for name in FIGURES if f"`{name}`" not in read_page("papers.md")] == []
    for action in ACTIONS.values():
        keys = " ".join(f"`{key}`" for key in action.keys.split()) or "palette"
        assert f"| {keys} | {action.help} | `{action.id}` |" in read_page("keys.md")


def test_the_command_line_offers_the_engines_choices():
    offered = {option.name: tuple(getattr(option.type, "choices", ())) for option in isid.commands["trends"].params}
    expected = {
        "of": tuple(TrendOf),
        "by": tuple(Unit),
        "count": tuple(Count),
        "measure": tuple(api.MEASURES),
        "stemming": tuple(Stemming),
    }
    assert {name: offered[name] for name in expected} == expected


def test_every_link_target_exists():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        assert [
            link for link in re.findall(r"\]\(([^)#]+)", path.read_text()) if not (path.parent / link).exists()
        ] == []


def test_the_api_examples_run(capsys):
    script = "\n".join(re.findall(r"```python\n(.*?)```", read_page("api.md"), re.S))
    exec(script.replace('"sample_data', f'"{ROOT}/sample_data'), {})
    assert "lantern" in capsys.readouterr().out
    assert Path("reading.md").read_text().startswith("# Bookmarks")


def test_the_example_of_decisions_has_every_kind():
    Path("example").write_text(read_example("storage.md", "json"))
    assert {decision.verb for decision in read_decisions(Path("example"))} == DECISION_TYPES.keys()
