"""Measures the quality of isid's results on real data. docs/quality.md gives the method and the current figures.

python -m benchmarks.quality DIRECTORY            all parts
python -m benchmarks.quality DIRECTORY shuffled   one part
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.quality import (
    communities,
    digests,
    duplicates,
    experts,
    growth,
    known_stories,
    planted,
    pruning,
    recommendations,
    script,
    search,
    shuffled,
    similar_links,
    suggestions,
    synonyms,
    themes,
    tree,
)
from benchmarks.quality.data import Experiment, load_data_sets
from isid_tui.runtime import model_files

PARTS = frozendict(
    {
        "shuffled": shuffled.generate_report,
        "known": known_stories.generate_report,
        "planted": planted.generate_report,
        "growth": growth.generate_report,
        "digests": digests.generate_report,
        "experts": experts.generate_report,
        "communities": communities.generate_report,
        "search": search.generate_report,
        "suggestions": suggestions.generate_report,
        "duplicates": duplicates.generate_report,
        "similar": similar_links.generate_report,
        "synonyms": synonyms.generate_report,
        "pruning": pruning.generate_report,
        "themes": themes.generate_report,
        "recommendations": recommendations.generate_report,
        "tree": tree.generate_report,
        "script": script.generate_report,
    }
)

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument(
    "directory", type=Path, metavar="DIRECTORY", help="contains history/ and onstartups/, or any input files"
)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {' '.join(PARTS)}")
parser.add_argument("--seeds", type=int, default=5, help="the number of seeds for each randomized experiment")
parser.add_argument("--first-seed", type=int, default=100)
arguments = parser.parse_args()
if unknown := set(arguments.parts) - PARTS.keys():
    parser.error(f"there is no part {min(unknown)}")
if not arguments.directory.is_dir():
    parser.error(
        f"{arguments.directory} is not a directory. Name one that contains input files: make quality DATA=DIRECTORY"
    )

# The Hugging Face cache follows XDG_CACHE_HOME, so the model is located before that changes.
if model_directory := model_files.find_model_directory():
    os.environ[model_files.MODEL_VARIABLE] = str(model_directory)
else:
    print(f"{model_files.describe_missing_model()} All figures below are without it.")

with tempfile.TemporaryDirectory(prefix="isid-quality-") as name:
    temporary_directory = Path(name)
    os.environ.update(
        {f"XDG_{kind}_HOME": str(temporary_directory / kind.lower()) for kind in ("CACHE", "DATA", "CONFIG")}
    )
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    experiment = Experiment(
        load_data_sets(arguments.directory, temporary_directory), seeds, temporary_directory, arguments.directory
    )
    for part in arguments.parts or PARTS:
        print(f"\n## {part}\n")
        for line in PARTS[part](experiment):
            print(line, flush=True)
