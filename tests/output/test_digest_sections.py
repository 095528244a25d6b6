"""Which sections a digest has, in which order, and what an incremental digest prints."""

import json
import shutil
from pathlib import Path

import pytest
from reference import open_collection

import isid_tui
from isid_tui.cli.main import run
from isid_tui.runtime import files

SUBJECTS = ["heron", "otter", "moss", "tide", "fern", "kelp"]


def make_month(month, count=60, start=0, tags=None):
    """Every post has the tag nature, half have video, and each has one of SUBJECTS."""
    return [
        {
            "user": "ann",
            "url": f"https://site.example/{month}/{index}",
            "title": f"n{month.replace('-', '')}x{index}",
            "tags": tags or ["nature", SUBJECTS[index % 6], *["video"] * (index // 6 % 2)],
            "time": f"{month}-{1 + index % 27:02}T10:00:00Z",
        }
        for index in range(start, start + count)
    ]


def make_event(word, days):
    return [
        {
            "user": "ann",
            "url": f"https://event.example/{word}/{index}",
            "title": f"{word}, e{word}{index}",
            "tags": ["nature", "otter"],
            "time": f"{day}T12:00:00Z",
        }
        for index, day in enumerate(days)
    ]


def list_names(content):
    return [section.name for section in content.sections]


def list_urls(content):
    return [link["url"] for section in content.sections for link in section.links]


@pytest.fixture
def history():
    """August 2020 is a gap. Kelp grows in 2021, and the event Zorb continues from May into June."""
    months = [f"{year}-{month:02}" for year in (2020, 2021) for month in range(1, 13) if (year, month) != (2020, 8)]
    rows = [row for month in months for row in make_month(month)]
    rows += [row for month in months[11:] for row in make_month(month, 12, 100, ["nature", "kelp"])]
    rows += make_event("Zorb", ["2021-05-29", "2021-05-30", "2021-05-31", *(f"2021-06-0{day}" for day in range(1, 10))])
    rows += make_event("Quill", [f"2021-03-1{day}" for day in range(7)])
    return open_collection(rows)


def test_month_without_news_has_distinct_subjects_and_no_format_or_ubiquitous_tag(history):
    content = isid_tui.build_digest(history, "2020-04")
    assert sorted(list_names(content)) == sorted(SUBJECTS)
    assert {section.sentence for section in content.sections} == {"A main subject: 10 of the 60 links have this tag."}
    assert len(set(list_urls(content))) == len(list_urls(content)) == 30
    history.curate.mark_housekeeping("moss")
    assert "moss" not in list_names(isid_tui.build_digest(history, "2020-04"))
    for period in ("2020-08", "1999-01", "2030-01"):
        assert isid_tui.digest(history, period).endswith("\n\nThere is no data for this month.")


def test_story_is_described_up_to_the_end_of_the_period(history):
    story = isid_tui.build_digest(history, "2021-05").sections[0]
    assert (story.name, story.sentence, len(story.links)) == ("Zorb", "3 links, 29 to 31 May 2021.", 3)


def test_long_periods_open_with_subjects_and_list_stories_in_date_order(history):
    year = isid_tui.build_digest(history, "2021")
    names = list_names(year)
    assert names[0] == "kelp" and names.index("What grew") < names.index("Quill") < names.index("Zorb")
    assert year.sections[names.index("What grew")].lines[0].startswith("kelp: from 16.7% to 29.9%")
    assert "What grew" not in list_names(isid_tui.build_digest(history, "2020"))
    assert len(isid_tui.build_digest(history, "2021", topics=2).sections) == 2
    retrospective = isid_tui.build_digest(history.using(since="2020-03", until="2021-04"), "all")
    assert retrospective.title == "Retrospective, 1 March 2020 to 30 April 2021"
    assert "Quill" in list_names(retrospective) and "Zorb" not in list_names(retrospective)


def test_within_limits_the_links_and_pins_always_appear(history):
    content = isid_tui.build_digest(history, "2021-03", within="heron")
    assert content.title == "heron: March 2021" and "Quill" not in list_names(content)
    assert set() < set(list_urls(content)) <= set(history.urls("heron").column("url"))
    assert "Quill" in list_names(isid_tui.build_digest(history, "2021-03", within="otter"))
    with pytest.raises(isid_tui.NotFound, match="Did you mean heron"):
        isid_tui.digest(history, within="herom")
    history.curate.pin(["moss"], "Mosses")
    history.curate.pin(["fern", "tide"])
    moss, empty = isid_tui.build_digest(history, "2021-03", topics=2).sections
    assert (moss.name, len(moss.links)) == ("Mosses", 5)
    assert empty.sentence == "A pinned topic. It had no links in this period."


def test_default_limit_omits_no_story_and_no_title_repeats():
    rows = [row for month in range(1, 13) for row in make_month(f"2020-{month:02}", 120)]
    words = [f"Zorb{letter}x" for letter in "abcdefghij"]
    rows += [row for word in words for row in make_event(word, [f"2020-11-1{day}" for day in range(7)])]
    rows += [row | {"title": "One title"} for row in make_month("2020-11", 2, 500, ["nature", "heron"])]
    collection = open_collection(rows)
    content = isid_tui.build_digest(collection, "2020-11", links=99)
    story_names = set(collection.stories(period="2020-11").column("name"))
    titles = [link["title"] for section in content.sections for link in section.links]
    assert len(story_names) > 8 and story_names < set(list_names(content)) and len(titles) == len(set(titles))


def test_patch_releases_follow_other_links():
    titles = ["Fern 1.2.3 released", "Fern 1.2.4 released", "Fern 1.2.5 released", "How spores travel"]
    rows = [
        row | {"title": title} for row, title in zip(make_month("2020-01", 4, tags=["botany"]), titles, strict=True)
    ]
    content = isid_tui.build_digest(open_collection(rows), "2020-01", links=2, within="botany")
    assert ["How spores travel"] in [[link["title"] for link in section.links[:1]] for section in content.sections]


def test_private_pins_and_links_are_omitted():
    secrets = [row | {"private": True} for row in make_month("2020-01", 5, 100, ["secret"])]
    collection = open_collection(make_month("2020-01") + secrets)
    collection.curate.pin(["secret"], "Hidden name")
    assert "Hidden name" not in isid_tui.digest(collection, "2020-01")
    assert "## Hidden name" in isid_tui.digest(collection, "2020-01", private=True)


def write_export(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def test_new_prints_each_link_once_across_months_and_renamed_exports(capsys):
    def print_new(name, *arguments):
        assert run(["digest", "--new", "--links", "3", "--from", name, *arguments]) == 0
        return capsys.readouterr()

    rows = make_month("2020-01") + make_month("2020-02") + make_month("2020-03", 6)
    rows += [row | {"private": True} for row in make_month("2020-01", 1, 900)]
    first = print_new(write_export("march.jsonl", rows)).out
    assert "/2020-02/" in first and "/2020-01/" not in first
    shutil.rmtree(files.get_cache_directory())
    assert print_new("march.jsonl") == ("", "")
    assert "heron" in print_new("march.jsonl", "--within", "heron").out
    rows += make_month("2020-03", 1, 26) + make_month("2020-04", 1)
    second = print_new(write_export("april.jsonl", rows)).out
    assert second.count("https://") == 2 and "/2020-03/26" in second and "/2020-04/0" in second
    assert print_new("april.jsonl") == ("", "")
    assert {path.stat().st_mode & 0o777 for path in (files.get_data_directory() / "digests").iterdir()} == {0o600}


def test_new_digest_is_recorded_only_after_it_is_written():
    collection = open_collection(make_month("2020-01"))
    with pytest.raises(BrokenPipeError), isid_tui.open_new_digest(collection, "2020-01"):
        raise BrokenPipeError
    with isid_tui.open_new_digest(collection, "2020-01") as content:
        assert content == isid_tui.build_digest(collection, "2020-01")
    with isid_tui.open_new_digest(collection, "2020") as content:
        assert content is None
    [path] = (files.get_data_directory() / "digests").iterdir()
    path.write_text("{")
    with pytest.raises(isid_tui.IsidError, match="is damaged"), isid_tui.open_new_digest(collection):
        pass
