"""An index that is derived from a previous one must equal a full build."""

import contextlib
import random
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from reference import make_row, open_collection

from isid_tui import IsidError
from isid_tui.engine.cache import CacheDirectory, EntryBuilder, eviction
from isid_tui.engine.index import index_builder
from isid_tui.engine.numeric import chunks
from isid_tui.engine.text.normalization_update import update_normalization
from isid_tui.engine.text.raw_tags import extend_raw_tags, store_raw_tags
from isid_tui.engine.text.tag_normalization import normalize_tags
from isid_tui.engine.view import View
from isid_tui.model.settings import Stemming

LOADED_TAGS = [*"web Web webs dev/go dev/rust dev/go/gin art/ink art the city .secret".split(), *"bcdefghjklmn"]
NEW_TAGS = "cities w-eb ink aaa zzz dev dev/zig os/linux art/oil .hidden".split()
SCOPES = [
    {},
    {"private": False},
    {"since": "2020-02", "until": "2020-09"},
    {"private": False, "since": "2020-03", "stemming": "none"},
    {"subjects": "words"},
]


def generate_rows(rng):
    """Includes private posts, late tags, nested tags, and undated and untagged posts."""
    return [
        make_row(
            f"u{rng.randrange(8)}",
            f"http://x/{rng.randrange(30)}",
            rng.sample(LOADED_TAGS, rng.randrange(5)),
            rng.choice([None, *(f"2020-{month:02}-05" for month in range(1, 12))]),
            private=rng.random() < 0.15,
            title=" ".join(rng.sample(["garden", "gardens", "river", "city", "music"], 2)),
        )
        for _ in range(120)
    ]


def apply_random_decision(collection, rng):
    curate = collection.curate
    tag, other = rng.choices(collection.tags().column("tag"), k=2)
    urls = [f"http://x/{number}" for number in rng.sample(range(30), rng.choice([1, 4]))]
    choices = [
        lambda: curate.merge(tag, other),
        lambda: curate.rename(tag, rng.choice(NEW_TAGS)),
        lambda: curate.hide(tag),
        lambda: curate.keep_apart(*rng.choice([("webs", "web"), ("dev/go", "dev")])),
        lambda: curate.tag(urls, rng.choice([tag, *NEW_TAGS])),
        lambda: curate.untag(collection.urls(tag)[:2], tag),
        lambda: curate.remove(tag),
        lambda: curate.drop(urls[0]),
        lambda: curate.mute(f"u{rng.randrange(8)}"),
        lambda: curate.prune(curate.plan_pruning(len(collection.tags()) - 3)),
        curate.undo,
        lambda: curate.undo(1),
    ]
    with contextlib.suppress(IsidError):
        rng.choice(choices)()


def convert_to_lists(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name != "directory"]
        return {name: convert_to_lists(getattr(value, name)) for name in names}
    return value


def read_index(view):
    index = view.get_index()
    parts = [index.postings, index.name_map, index.totals, index.span, index.posts_by_day, index.tagged_by_day]
    return list(map(convert_to_lists, parts))


@pytest.fixture
def updated_post_counts(monkeypatch):
    """The number of changed posts in each index update."""
    post_counts = []
    update_postings = index_builder.update_postings

    def record_call(previous, changes, *arguments):
        post_counts.append(len(changes.posts))
        return update_postings(previous, changes, *arguments)

    monkeypatch.setattr(index_builder, "update_postings", record_call)
    return post_counts


@pytest.mark.parametrize("seed", range(len(SCOPES)))
def test_updated_index_equals_full_build_after_random_decisions(seed, updated_post_counts, monkeypatch, tmp_path):
    rng = random.Random(seed)
    monkeypatch.setattr(index_builder, "_MAX_CHANGED_FRACTION", 1)
    monkeypatch.setattr(eviction, "evict_views", lambda _: None)
    monkeypatch.setattr(chunks, "sizes", chunks.ChunkSizes(chunk_rows=40, chunk_entries=70))
    collection = open_collection(generate_rows(rng))
    for step in range(7):
        view = collection.using(**SCOPES[seed % len(SCOPES)]).snapshot.view
        fresh_view = View(view.version, view.scope, view.decisions)
        # In a directory without siblings, there is no previous index.
        fresh_view.cache = CacheDirectory(tmp_path / f"fresh{step}" / "view-0")
        assert read_index(view) == read_index(fresh_view)
        apply_random_decision(collection, rng)
    assert updated_post_counts


def test_update_reindexes_only_posts_of_edited_or_reordered_tags(updated_post_counts):
    tags = ["a1"] * 50 + ["b1"] * 9 + ["c1"] * 8 + ["d1"] * 7 + ["e1"] * 4
    collection = open_collection([make_row("me", f"http://x/{number}", tag) for number, tag in enumerate(tags)])
    collection.tags()
    collection.curate.merge("e1", "d1")
    assert collection.tags().column("tag") == ["a1", "d1", "b1", "c1"]
    collection.curate.tag("http://x/50", "a1", "0new")
    assert collection.tags().column("posts") == [51, 11, 9, 8, 1]
    assert updated_post_counts == [11, 1]


@pytest.mark.parametrize("stemming", Stemming)
def test_updated_normalization_equals_full_normalization(stemming, tmp_path):
    rng = random.Random(0)
    stems = "cit bo-x box b_ox #box bus new in i y dying die the t-he 1-1 é a-".split()
    tags = [stem + suffix for stem in stems for suffix in ("", "s", "es", "y", "ies", "ses", "ing")]
    builder = EntryBuilder(tmp_path)
    for _ in range(25):
        # Adding the tag leaf can remove the implicit parents of these paths.
        loaded_tags = store_raw_tags(builder, [*rng.sample(tags, 70), "box/leaf", "b-us/leaf"])
        raw_tags = extend_raw_tags(builder, loaded_tags, rng.sample([*tags, *["leaf"] * 20], 3))
        previous = normalize_tags(loaded_tags.words.to_list(), stemming)
        actual = update_normalization(loaded_tags, previous, raw_tags, stemming)
        assert convert_to_lists(actual) == convert_to_lists(normalize_tags(raw_tags.words.to_list(), stemming))
