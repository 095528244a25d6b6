"""Runs the examples in docs/architecture.md, and checks the paths that it names."""

import json
import re
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest
import reference
from driver import Driver

import isid_tui
from isid_tui.api import ReadOptions
from isid_tui.api.collection import Settings
from isid_tui.cli import browsing, main
from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.mining.closed_sets import ClosedItemsets, MiningInput, MiningRequest, mine_stored_batch
from isid_tui.engine.numeric import chunks
from isid_tui.engine.trends import measures
from isid_tui.readers.formats import registry, text_tables
from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.runtime.processes import run_in_subprocess
from isid_tui.tui.input import actions
from isid_tui.tui.state.session import OpenRequest, Session

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text()


def get_code_block(language, substring):
    [code_block] = [text for text in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S) if substring in text]
    return code_block


def parse_table_rows(header):
    lines = PAGE.partition(header)[2].partition("\n\n")[0].splitlines()[2:]
    return [line.strip("| ").split(" | ") for line in lines]


@pytest.fixture
def example_collection():
    return reference.open_collection(
        [reference.make_row(f"u{post}", "http://x", tags) for post, tags in parse_table_rows("| post | tags |")],
        support=2,
    )


def test_every_documented_path_exists():
    paths = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", PAGE)
    directories = [ROOT, ROOT / "isid_tui", ROOT / "isid_tui" / "engine", ROOT / "isid_tui" / "tui"]
    assert len(paths) > 20
    assert [path for path in paths if not any((directory / path).exists() for directory in directories)] == []


def test_example_post_merges_with_its_url_and_tag_variants():
    variant_line = '<DT><A HREF="http://example.org/soup" TAGS="recipe">Soup</A>'
    Path("ann.html").write_text(get_code_block("html", "Soup") + variant_line)
    collection = isid_tui.open("ann.html")
    assert [(row["title"], row["users"]) for row in collection.urls("recipe")] == [("Soup", 1)]
    assert collection.posts().column("user") == ["ann", "ann"]


def test_example_arrays_equal_the_postings(example_collection):
    postings = example_collection.snapshot.view.get_index().postings
    for name, part, values in re.findall(r"(\w+)\.(\w+) = (.*)", get_code_block("text", "by_post")):
        assert getattr(getattr(postings, name), part).tolist() == json.loads(values)


def test_mining_example_matches_the_closed_sets_of_each_anchor(example_collection):
    index = example_collection.snapshot.view.get_index()
    EntryBuilder(Path()).write_entry(MiningInput(index.postings, index.posts.user, index.posts.url, index.span))
    request = MiningRequest(Path().absolute(), 2, 100, chunks.sizes)
    closed_set_labels = set()
    for anchor, posts, _, sets in parse_table_rows("| anchor | its posts |"):
        tag = index.find_tag(anchor)
        itemsets = ClosedItemsets.concatenate(run_in_subprocess(mine_stored_batch, request, np.array([tag])))
        labels = {
            f"{' + '.join(index.get_names(itemsets.sets[row]))} ({size})"
            for row, size in enumerate(itemsets.post_counts)
        }
        assert labels == set(sets.split(", "))
        assert index.postings.by_tag[tag].tolist() == list(map(int, posts.split()))
        closed_set_labels |= labels
    topics = {f"{' + '.join(row['tags'])} ({row['posts']})" for row in example_collection.topics()}
    assert topics == closed_set_labels - {"python + web (3)"}
    assert len(topics) == 4


def test_browsing_a_warm_cache_imports_neither_duckdb_nor_arrow():
    script = (
        "import sys, isid_tui; collection = isid_tui.open(sys.argv[1]);"
        "collection.topics()[0], collection.urls('python')[0]; print({'duckdb', 'pyarrow'} & sys.modules.keys())"
    )
    _, warm_output = (subprocess.check_output([sys.executable, "-c", script, SAMPLE_PATH], text=True) for _ in range(2))
    assert warm_output == "set()\n"


def test_listing_a_warm_cache_imports_no_module_that_it_does_not_use():
    script = (
        "import sys; from isid_tui.cli.main import run\n"
        "for command in sys.argv[2:]: assert run([command, '--from', sys.argv[1]]) == 0\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    path = reference.write_jsonl(reference.generate_random_rows(1))
    command = [sys.executable, "-c", script, path, "topics", "stats"]
    _, warm_run = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    modules = set(warm_run.stderr.splitlines()[-1].split())
    libraries = {"asyncio", "duckdb", "fim", "multiprocessing", "pyarrow", "scipy", "sqlite3", "textual"}
    packages = {"api.curation", "engine.embeddings", "engine.search", "readers.formats", "sync"}
    assert "isid_tui.engine.mining.topics" in modules
    assert modules & (libraries | {f"isid_tui.{name}" for name in packages}) == set()


def test_stemming_and_tokenizing_neither_import_all_of_nltk_nor_leave_part_of_it():
    script = (
        "import sys; from isid_tui.engine.text import tag_normalization, tokens;"
        "print(tag_normalization.stem_words(['recipes']), tokens._get_tokenizer()('a c++'),"
        "[name for name in sys.modules if name.startswith(('nltk', 'scipy'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['recip'] ['a', 'c++'] []\n"


def test_example_measure_scores_the_smoothed_count_ratio(sample, monkeypatch):
    namespace = vars(measures).copy()
    exec(get_code_block("python", "def _score_growth"), namespace)
    monkeypatch.setitem(measures.MEASURES, "growth", namespace["MEASURES"]["growth"])
    top_row = sample.trends("2025-03", measure="growth")[0]
    assert top_row["score"] == (top_row["f1"] + 1) / (top_row["f0"] + 1) > 1


def test_every_measure_has_a_formula_in_the_method_page():
    method = (ROOT / "docs" / "method.md").read_text()
    assert [name for name in measures.MEASURES if f"\n| `{name}`" not in method] == []


def test_example_reader_loads_links_and_reports_skipped_lines(monkeypatch):
    namespace = {}
    exec(get_code_block("python", "LINK_LINES"), namespace)
    formats = registry.FORMATS.copy()
    formats.insert(formats.index(text_tables.WITH_HEADER), namespace["LINK_LINES"])
    monkeypatch.setattr(registry, "FORMATS", formats)
    Path("ann.txt").write_text("link: https://example.org/ python web\n\nsomething else\nlink: https://example.com/\n")
    [report] = isid_tui.load("ann.txt", db="l.duckdb")
    assert (report.format, report.skipped) == ("link lines", {"not a link": [3]})
    assert isid_tui.open("l.duckdb").posts().column("tags") == [["python", "web"], []]


def test_example_command_lists_narrower_topics_with_the_shared_options(sample, isid, monkeypatch):
    group = click.Group()
    exec(get_code_block("python", "def list_narrower_topics"), vars(browsing) | {"group": group})
    monkeypatch.setitem(main.isid.commands, "narrower", group.commands["narrower"])
    expected_tags = sample.cluster("python").narrower()[:2].column("tags")
    output = isid("narrower python --output json --limit 2 --from", SAMPLE_PATH)
    assert [row["tags"] for row in json.loads(output.out)] == expected_tags
    assert len(expected_tags) == 2


def test_example_list_screen_lists_users_and_opens_one(sample):
    namespace = {}
    exec(get_code_block("python", "class UsersScreen"), namespace)
    driver = Driver(SAMPLE_PATH)
    driver.run(lambda: driver.app.history.open_screen(namespace["UsersScreen"](driver.session)))
    assert f"Users {len(sample.users()):,}" in driver.wait_until_idle()
    assert f"› Users › {sample.users()[0]['user']}" in driver.press("enter")


def test_example_two_pane_screen_follows_the_cursor_and_runs_its_command(sample, monkeypatch):
    entry = re.search(r'`(Action\("largest".*?)`', PAGE)[1]
    namespace = {}
    exec(get_code_block("python", "class SitesScreen"), namespace)
    with pytest.raises(LookupError, match="Enter the action largest"):
        namespace["SitesScreen"](Session(OpenRequest(isid_tui.Library.from_paths([]), ReadOptions()), Settings()))
    monkeypatch.setitem(actions.ACTIONS, "largest", eval(entry, vars(actions)))
    driver = Driver(SAMPLE_PATH)
    driver.run(lambda: driver.app.history.open_screen(namespace["SitesScreen"](driver.session)))
    second_site = sample.cluster().sites()[1]["site"]
    assert sample.cluster(site=second_site).urls()[0]["title"][:30] in driver.press("j")
    assert "Z largest" in driver.press("Z")
    assert len(driver.table) == 10
