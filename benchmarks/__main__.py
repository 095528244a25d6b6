"""Prints isid's timings and those of its baselines, all measured in this run.

python -m benchmarks                       everything, at the ISID paper's size
python -m benchmarks --posts 430000 keys   one part, at another size
"""

import argparse
import compileall
import os
import shutil
import tempfile
from pathlib import Path

import isid_tui
from benchmarks import (
    bulk,
    curation,
    explorer,
    first_page,
    hierarchy,
    narrow_dump,
    people,
    pull,
    recommendations,
    semantic_search,
)
from benchmarks.generate import PAPER_POSTS, generate_dump
from benchmarks.measures import Bench
from isid_tui.engine.mining.topics import compute_default_support
from isid_tui.runtime import model_files

PARTS = {
    "bare": Bench.measure_bare_load,
    "narrow": narrow_dump.measure_narrow_dump,
    "peer": Bench.measure_peer,
    "edits": curation.measure_edits,
    "stories": curation.measure_stories,
    "growth": curation.measure_growth,
    "tree": hierarchy.measure_tag_tree,
    "people": people.measure_people,
    "days": curation.measure_daily_trends,
    "commands": Bench.measure_commands,
    "launch": explorer.measure_launch,
    "keys": explorer.measure_keys,
    "insights": Bench.measure_insights,
    "more": curation.measure_incremental_load,
    "repaint": curation.measure_repaint,
    "search": curation.measure_search,
    "page": first_page.measure_first_page,
    "semantic": semantic_search.measure_semantic_search,
    "suggestions": curation.measure_suggestions,
    "suggest": bulk.measure_suggest_command,
    "export": bulk.measure_export,
    "recommendations": recommendations.measure_recommendations,
    "busy": explorer.measure_keys_during_load,
    "pull": pull.measure_pull,
    "formats": Bench.measure_formats,
}
DISK_BYTES_PER_POST = 450

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {' '.join(PARTS)}; or none, for the load alone")
parser.add_argument("--posts", type=int, default=PAPER_POSTS)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--repeats", type=int, default=3, help="each time is the median of this many runs")
parser.add_argument(
    "--dump",
    type=Path,
    help="a dump of your own, of --posts posts; the baseline script reads only the generator's layout",
)
arguments = parser.parse_args()
if unknown := set(arguments.parts) - {*PARTS, "none"}:
    parser.error(f"unknown part: {min(unknown)}")

# The Hugging Face cache follows XDG_CACHE_HOME, so the model is located before that changes.
if model_directory := model_files.find_model_directory():
    os.environ[model_files.MODEL_VARIABLE] = str(model_directory)
# Precompile the bytecode as pip does, so that compilation is not part of the measured startup time.
compileall.compile_dir(Path(isid_tui.__file__).parent, quiet=1)
with tempfile.TemporaryDirectory(prefix="isid-benchmark-") as name:
    directory, posts = Path(name), arguments.posts
    if shutil.disk_usage(directory).free < DISK_BYTES_PER_POST * posts:
        parser.error(f"this size needs {DISK_BYTES_PER_POST * posts / 1e9:.0f} GB free; set TMPDIR to a larger disk")
    os.environ.update({f"XDG_{kind}_HOME": str(directory / kind.lower()) for kind in ("CACHE", "DATA", "CONFIG")})
    dump = arguments.dump or generate_dump(
        directory / ("dump.csv" if posts <= PAPER_POSTS else "dump.parquet"), posts, arguments.seed
    )
    bench = Bench(directory, posts, dump, compute_default_support(posts), arguments.repeats, arguments.seed)
    print(
        f"{posts:,} posts, support {bench.support}, {os.cpu_count()} cores\n\n| work | isid | baseline | |\n| --- | "
        "--- | --- | --- |"
    )
    selected = [measure for name, measure in PARTS.items() if name in (arguments.parts or PARTS)]
    for measure in [Bench.measure_pipeline, *selected]:
        for row in measure(bench):
            print("|", " | ".join(row), "|", flush=True)
