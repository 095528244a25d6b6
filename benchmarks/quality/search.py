"""Search for one link by a paraphrase or by its title, against BM25 and against the embeddings alone."""

import contextlib
import hashlib
import os
import random
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from benchmarks.quality.data import DataSet, Experiment, format_table
from isid_tui.engine.embeddings.encoder import find_encoder
from isid_tui.runtime import model_files

MULTILINGUAL_MODEL = "minishlab/potion-multilingual-128M"
_ENGLISH_SETS = ("link-blog", "lobsters")
_TITLE_QUERY_COUNT = 100
_RESULT_COUNT = 10

# Returns the URLs of a query's best results.
type Ranker = Callable[[str], Sequence[str]]


class LabelledQuery(NamedTuple):
    collection: str
    part: str
    url_hash: str
    text: str


def generate_report(experiment: Experiment) -> Iterator[str]:
    data_sets = {name: data for name in _ENGLISH_SETS if (data := experiment.find_data_set(name))}
    if not data_sets or find_encoder() is None:
        yield "Skipped: this part needs the link blog or Lobsters, and the embedding model."
        return
    rankers = {name: _build_rankers(data) for name, data in data_sets.items()}
    headings = ["queries", "count", *next(iter(rankers.values()))]
    yield "Each cell has the hits in the top 3, and in the top 10.\n"
    yield from format_table(headings, _iter_english_rows(data_sets, rankers, experiment.seeds[0]))
    for name, data in data_sets.items():
        collection = data.open()
        for part in ("tuning", "held-out"):
            queries = [query.text for query in _read_queries("nonsense") if query.part == part]
            added = sum(len(collection.links(text, semantic=True)) > len(collection.links(text)) for text in queries)
            yield f"\n{name}: {added} of {len(queries)} {part} nonsense queries get a link by meaning."
    if japanese_set := experiment.find_data_set("jser"):
        yield ""
        yield from format_table(["Japanese paraphrases", "count", "isid"], _iter_japanese_rows(japanese_set))


def _read_queries(collection: str) -> list[LabelledQuery]:
    lines = Path(__file__).with_name("search_queries.tsv").read_text().splitlines()
    return [LabelledQuery(*line.split("\t")) for line in lines if line.startswith(f"{collection}\t")]


def hash_url(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:8]


def _iter_english_rows(
    data_sets: dict[str, DataSet], rankers: dict[str, dict[str, Ranker]], seed: int
) -> Iterator[list[object]]:
    groups: dict[str, list[LabelledQuery]] = {}
    for name in data_sets:
        for query in _read_queries(name):
            groups.setdefault(f"paraphrases, {query.part}", []).append(query)
    for name, data in data_sets.items():
        for query in _generate_title_queries(name, data, seed):
            groups.setdefault(query.part, []).append(query)
    for label, queries in groups.items():
        cells = [
            _format_hits(queries, [rankers[query.collection][method](query.text) for query in queries])
            for method in next(iter(rankers.values()))
        ]
        yield [label, len(queries), *cells]


def _iter_japanese_rows(data: DataSet) -> Iterator[list[object]]:
    queries = _read_queries("jser")
    for model, semantic in ((None, False), (model_files.DEFAULT_MODEL, True), (MULTILINGUAL_MODEL, True)):
        if model and model_files.find_model_directory(model) is None:
            yield [model, len(queries), "not downloaded"]
            continue
        with mock.patch.dict(os.environ, {model_files.MODEL_VARIABLE: model or ""}):
            rank = _build_isid_ranker(data, semantic)
            yield [model or "no model", len(queries), _format_hits(queries, [rank(query.text) for query in queries])]


def _format_hits(queries: list[LabelledQuery], results: list[Sequence[str]]) -> str:
    pairs = list(zip(queries, results, strict=True))
    counts = (sum(query.url_hash in map(hash_url, urls[:top]) for query, urls in pairs) for top in (3, _RESULT_COUNT))
    return "; ".join(map(str, counts))


def _generate_title_queries(name: str, data: DataSet, seed: int) -> Iterator[LabelledQuery]:
    """Yields three words of each sampled title: as they are, with two letters swapped, and with a foreign word."""
    rng = random.Random(seed)
    titled = [
        (post["url"], words)
        for post in data.posts.select(["url", "title"]).to_pylist()
        if len(words := re.findall(r"\b[a-z]{5,}\b", post["title"].lower())) >= 3
    ]
    for url, words in rng.sample(titled, min(_TITLE_QUERY_COUNT, len(titled))):
        first, *others = rng.sample(words, 3)
        variants = {
            "three title words": [first, *others],
            "the same, with a typo": [first[:2] + first[3] + first[2] + first[4:], *others],
            "the same, with one wrong word": [rng.choice(rng.choice(titled)[1]), *others],
        }
        for label, query_words in variants.items():
            yield LabelledQuery(name, label, hash_url(url), " ".join(query_words))


def _build_rankers(data: DataSet) -> dict[str, Ranker]:
    """Both baselines read each link's title, note and tags."""
    posts = data.posts.select(["url", "title", "notes", "tags"]).to_pylist()
    urls = [post["url"] for post in posts]
    texts = [" ".join([post["title"], post["notes"] or "", *post["tags"]]) for post in posts]
    return {
        "BM25": _build_bm25_ranker(urls, texts),
        "embeddings alone": _build_cosine_ranker(urls, texts),
        "isid without a model": _build_isid_ranker(data, semantic=False),
        "isid": _build_isid_ranker(data, semantic=True),
    }


def _build_isid_ranker(data: DataSet, semantic: bool) -> Ranker:
    collection = data.open()
    return lambda text: collection.links(text, forgiving=True, semantic=semantic)[:_RESULT_COUNT].column("url")


def _build_bm25_ranker(urls: list[str], texts: list[str]) -> Ranker:
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE VIRTUAL TABLE links USING fts5(text, tokenize='porter unicode61')")
        connection.executemany("INSERT INTO links VALUES (?)", zip(texts, strict=True))
        connection.commit()
        database = connection.serialize()

    def rank(text: str) -> list[str]:
        expression = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text))
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            connection.deserialize(database)
            rows = connection.execute(
                "SELECT rowid FROM links WHERE links MATCH ? ORDER BY rank LIMIT ?", (expression, _RESULT_COUNT)
            )
            return [urls[row_id - 1] for (row_id,) in rows]

    return rank


def _build_cosine_ranker(urls: list[str], texts: list[str]) -> Ranker:
    encoder = find_encoder()
    assert encoder
    vectors = encoder.encode_supported_texts(texts)

    def rank(text: str) -> list[str]:
        similarities = vectors @ encoder.encode_supported_texts([text])[0]
        return [urls[index] for index in np.argsort(-similarities)[:_RESULT_COUNT]]

    return rank
