"""Reads the model-labelled tag pairs, and opens the collections that they are from."""

import csv
import zlib
from collections.abc import Iterator
from pathlib import Path

import isid_tui

type TagPair = tuple[str, str]

_SOURCES = frozendict(
    {
        "link-blog": "history/link-blog-2003-2011.csv.gz",
        "jser": "history/jser-2011-2016.csv.gz",
        "lastfm": "lastfm",
        "onstartups": "onstartups/posts.jsonl.gz",
        "movielens": "movielens/tags.csv",
    }
)


def read_labels(collection_name: str) -> dict[TagPair, str]:
    """Maps (less frequent tag, more frequent tag) to synonym, narrower, related or unrelated."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["collection"] == collection_name]
    return {(row["tag"], row["other"]): row["label"] for row in rows}


def is_held_out(pair: TagPair) -> bool:
    """Whether `pair` is in the half of the labels that is never fitted."""
    return zlib.crc32(" ".join(sorted(pair)).encode()) % 2 == 1


def open_labelled_collections(
    data_directory: Path, output_directory: Path
) -> Iterator[tuple[str, isid_tui.Collection]]:
    """Yields the name and the collection of each labelled source that `data_directory` has."""
    for name, source in _SOURCES.items():
        if (data_directory / source).exists():
            library = output_directory / f"labelled-{name}.duckdb"
            isid_tui.load(data_directory / source, db=library)
            yield name, isid_tui.open(library)
