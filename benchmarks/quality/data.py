"""The real collections, and modified copies of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet

import isid_tui


@dataclass(frozen=True)
class DataSet:
    """`posts` is the library's SQL view of that name, in order of time."""

    name: str
    library: Path
    posts: pa.Table

    def open(self, **settings: object) -> isid_tui.Collection:
        return isid_tui.open(self.library, **settings)


@dataclass(frozen=True)
class Experiment:
    data_sets: list[DataSet]
    seeds: Sequence[int]
    temporary_directory: Path
    data_directory: Path

    def find_data_set(self, prefix: str) -> DataSet | None:
        return next((data_set for data_set in self.data_sets if data_set.name.startswith(prefix)), None)

    def open(self, posts: pa.Table, **settings: object) -> isid_tui.Collection:
        path = self.temporary_directory / f"copy-{len(list(self.temporary_directory.glob('copy-*')))}.parquet"
        pyarrow.parquet.write_table(posts, path)
        return isid_tui.open(path, **settings)


def load_data_sets(directory: Path, temporary_directory: Path) -> list[DataSet]:
    dumps = [*sorted(directory.glob("history/*")), *directory.glob("onstartups/posts.*")]
    sets = []
    for dump in dumps or sorted(path for path in directory.iterdir() if path.is_file()):
        name = dump.parent.name if dump.stem.startswith("posts") else dump.name.partition(".")[0]
        sets.append(load_data_set(name, dump, temporary_directory))
    return sets


def load_data_set(name: str, dump: Path, temporary_directory: Path) -> DataSet:
    library = temporary_directory / f"{name}.duckdb"
    isid_tui.load(dump, db=library)
    with duckdb.connect(library, read_only=True) as connection:
        posts = connection.sql('FROM posts ORDER BY time, url, "user"').to_arrow_table()
    return DataSet(name, library, posts)


def replace_column(posts: pa.Table, name: str, values: object) -> pa.Table:
    return posts.set_column(posts.column_names.index(name), name, pa.array(values, posts[name].type))


def shuffle_dates(posts: pa.Table, seed: int) -> pa.Table:
    """Every subject is then stationary, so any significant result is a false positive."""
    order = np.random.default_rng(seed).permutation(len(posts))
    return replace_column(posts, "time", posts["time"].take(order).combine_chunks())


def format_table(headings: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|" + " --- |" * len(headings)
    for row in rows:
        yield f"| {' | '.join(map(str, row))} |"


def list_multi_user_data_sets(experiment: Experiment) -> list[DataSet]:
    """The data sets that have several users, and Last.fm if the directory has it."""
    data_sets = [data for data in experiment.data_sets if len(data.posts["user"].unique()) > 1]
    if (path := experiment.data_directory / "lastfm").is_dir():
        data_sets.append(load_data_set("lastfm", path, experiment.temporary_directory))
    return data_sets
