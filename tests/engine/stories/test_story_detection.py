"""Event and phase detection: true positives, false positives and the columns of a story."""

import math
import random
from datetime import date

import pytest
import reference_significance
from reference import make_row, open_collection
from synthetic import generate_burst_rows, generate_stationary_rows

import isid_tui
from isid_tui.engine.numeric import chunks
from isid_tui.engine.stories.events import find_events
from isid_tui.engine.stories.occurrences import PostOrder, build_occurrences


def summarize_stories(collection):
    return [(row["kind"], row["words"], row["start"], row["end"]) for row in collection.stories()]


@pytest.mark.parametrize("users", [1, 8, 300])
def test_stationary_data_yields_at_most_one_story(users):
    assert (
        sum(len(open_collection(generate_stationary_rows(seed, 3000, users)).stories()) for seed in range(10, 14)) <= 1
    )


def test_injected_events_are_detected_with_exact_start_day():
    rng = random.Random(5)
    start_by_word = {f"zorb{number}x": f"2021-{number + 1:02}-{rng.randint(1, 28):02}" for number in range(11)}
    rows = [
        row for word, first in start_by_word.items() for row in generate_burst_rows(word, first, rng.choice([2, 7]), 6)
    ]
    actual = {
        words[0]: start
        for kind, words, start, _ in summarize_stories(open_collection(generate_stationary_rows(5) + rows))
        if kind == "event"
    }
    assert len(actual.items() & start_by_word.items()) >= 10
    assert len(actual.keys() - start_by_word.keys()) <= 1


def test_bursts_are_clustered_by_shared_posts_not_by_day():
    rows = generate_burst_rows("Quillbleed, in OpenQuill, w{}q", "2021-04-28", 8, 9, tags="t0q cve")
    rows += generate_burst_rows("Cumulus, w{}q", "2021-04-28", 3, 7)
    collection = open_collection(generate_stationary_rows(7) + rows)
    first, second = collection.stories()[:2]
    assert (set(first["words"]), second["words"]) == ({"quillbleed", "openquill", "cve"}, ["cumulus"])
    assert set(first["name"].split(" and ")) == {"Quillbleed", "OpenQuill"}
    facts = [first[key] for key in ("kind", "start", "end", "posts", "users", "first_user", "state")]
    assert facts == ["event", "2021-04-28", "2021-05-05", 9, 9, "u20q", "over"]
    story = collection.story(first)
    assert set(story.cluster.urls().column("url")) == {row["url"] for row in rows[:9]}
    assert (sum(story.plot().series[0].y), story.plot().labels[0]) == (9, "2021-04-14")
    assert collection.stories().filter("openq").column("name") == [first["name"]]
    assert collection.stories().filter("-cve user:u21q").column("name") == ["Cumulus"]


def test_word_in_several_phrases_yields_one_story():
    rows = generate_burst_rows("Zorb bug, w{}q", "2021-04-01", 8, 5) + generate_burst_rows(
        "Zorb patch, w{}q", "2021-04-02", 8, 5
    )
    rows += generate_burst_rows("Strange Loop, w{}q", "2021-09-01", 3, 6)
    assert sorted(
        words for _, words, *_ in summarize_stories(open_collection(generate_stationary_rows(7) + rows))[:2]
    ) == [["strange loop"], ["zorb"]]


def test_ended_phase_is_faded_and_recent_phase_is_rising():
    rows = generate_burst_rows("Pottery, w{}q", "2020-06-01", 240, 60, user="me") + generate_burst_rows(
        "Chess, w{}q", "2021-05-01", 240, 60, user="me"
    )
    collection = open_collection([row | {"user": "me"} for row in generate_stationary_rows(7)] + rows)
    actual = {row["name"]: (row["kind"], row["start"], row["state"]) for row in collection.stories()}
    assert actual == {"Pottery": ("phase", "2020-06-01", "faded"), "Chess": ("phase", "2021-05-01", "rising")}
    assert collection.stories(state="faded").column("name") == ["Pottery"]
    assert (
        collection.using(since="2021-06").stories().column("name")
        == collection.stories(period="2021-Q3").column("name")
        == ["Chess"]
    )


def test_new_tag_yields_story_only_if_title_words_corroborate_it():
    rows = generate_stationary_rows(7)
    for row in rows:
        words = row["title"].split(", ")
        row["tags"] += [word for word in words if word == "w0q" and row["time"] > "2021-03"]
        row["tags"] += [word for word in words if word in ("w1q", "w2q", "w3q", "w4q", "w5q")]
        row["title"] += f", {row['tags'][0]}"
    rows += generate_burst_rows("Chess, w{}q", "2021-05-01", 240, 60, tags="games")
    assert [set(words) for _, words, *_ in summarize_stories(open_collection(rows))] == [{"chess", "games"}]


def test_single_popular_url_and_high_volume_week_yield_no_stories():
    viral = [row | {"url": "http://viral.example"} for row in generate_burst_rows("Zorb", "2021-04-01", 3, 40)]
    busy = [
        row | {"url": row["url"] + "b", "time": f"2021-07-0{n % 7 + 1}T10:{n % 60:02}"}
        for n, row in enumerate(generate_stationary_rows(9, 900))
    ]
    assert summarize_stories(open_collection(generate_stationary_rows(7) + viral + busy)) == []


def test_best_links_are_sorted_by_save_count_then_centrality():
    titles = [
        "Zorb, and my cat, dog, hat",
        "Zorb leak hits banks",
        "Zorb, elsewhere, odd",
        "Zorb leak",
        "Zorb, banks, leak",
    ]
    rows = [
        row | {"title": title} for row, title in zip(generate_burst_rows("", "2021-04-01", 1, 5), titles, strict=True)
    ]
    collection = open_collection(generate_stationary_rows(7) + rows + [rows[2] | {"user": "u99q"}])
    best = collection.story(collection.stories()[0]).cluster.best().column("title")
    assert (best[0], best[-1]) == (titles[2], titles[0])
    assert collection.stories()[0]["links"][0] == rows[2]["url"]


def list_reference_occurrences(rows, tag):
    """The times of the posts that count: none of a user who had the tag within 28 days."""
    last, occurrences = {}, []
    for row in sorted((row for row in rows if tag in row["tags"]), key=lambda row: row["time"]):
        day = date.fromisoformat(row["time"][:10])
        if row["user"] not in last or (day - last[row["user"]]).days > 28:
            occurrences.append(row["time"])
        last[row["user"]] = day
    return occurrences


@pytest.mark.parametrize("seed", range(3))
def test_event_score_equals_score_of_best_run(seed):
    rows = (
        generate_stationary_rows(seed, 1500)
        + generate_burst_rows("x", "2020-02-01", 300, 2, "zorb")
        + generate_burst_rows("y", "2021-06-03", 9, 7, "zorb")
    )
    occurrences = {tag: list_reference_occurrences(rows, tag) for tag in {tag for row in rows for tag in row["tags"]}}
    clock = [time for times in occurrences.values() for time in times]
    tag_times = occurrences["zorb"]

    def compute_score(start, end):
        before = sum(time < tag_times[start] for time in clock)
        elapsed = sum(tag_times[start] <= time <= tag_times[end] for time in clock)
        prior_count = start + 0.5
        return -math.log10(
            len(clock)
            * reference_significance.compute_upper_tail(end - start, prior_count * elapsed / before, prior_count)
        )

    index = open_collection(rows).snapshot.view.get_index()
    events = find_events(build_occurrences(index, PostOrder.from_index(index, index.span), 0.5), 1)
    assert index.get_names(events.item) == ["zorb"]
    assert events.score[0] == pytest.approx(max(compute_score(2, end) for end in range(4, len(tag_times))))


def test_stories_do_not_depend_on_chunk_sizes(sample, own_cache, monkeypatch):
    expected = list(sample.stories())
    monkeypatch.setattr(chunks, "sizes", chunks.ChunkSizes(chunk_rows=900, chunk_entries=1500))
    assert list(isid_tui.open(*sample.library.paths).stories()) == expected


@pytest.mark.parametrize(
    "rows", [[make_row("a", "http://x", "b")], [make_row("a", "http://x", "", "2020-01-01")], [{"url": "", "tags": []}]]
)
def test_empty_story_table_has_explanatory_note(rows):
    table = open_collection(rows).stories()
    assert (len(table), "so there are no stories" in table.note) == (0, True)


def test_known_events_are_detected_in_lobsters_data(real):
    actual = isid_tui.open(real / "history" / "lobsters-2012-2017.csv.gz").stories("event")
    [heartbleed] = actual.filter("heartbleed")
    assert (heartbleed["start"], "openssl" in heartbleed["words"]) == ("2014-04-07", True)
    assert [actual.filter(word)[0]["start"] for word in ("left-pad", "wannacry")] == ["2016-03-24", "2017-05-15"]
