"""The export of a source in its own format changes only what was decided."""

import json
import re
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row

import isid_tui

PATCHED_CASES = """linkding.html firefox.html shaarli.html safari-undated.html karakeep.html pinboard.json karakeep.json
raindrop.csv pocket-status.csv spellings.csv lone-tag.csv""".split()
# The exports of other tools' JSON and of SQLite are written as new files.
PATCHED_REAL_FILES = re.compile(r".*\.(html?|csv|xml)|firefox/.*\.json|pinboard/.*")


@pytest.fixture
def export_case(cases, isid):
    def export(name, output_name, *options):
        report = isid("export", output_name, "--from", cases / "export" / name, *options).err
        return Path(output_name).read_text(), report

    return export


@pytest.mark.parametrize("name", PATCHED_CASES)
def test_export_without_decisions_equals_source(cases, export_case, name):
    text, report = export_case(name, name)
    assert text == (cases / "export" / name).read_text()
    assert "unchanged" in report


def test_real_exports_of_patchable_formats_round_trip_unchanged(real):
    exports = real / "exports"
    paths = [path for path in exports.glob("*/*") if PATCHED_REAL_FILES.fullmatch(str(path.relative_to(exports)))]
    assert len(paths) > 40
    for path in paths:
        isid_tui.export_all(isid_tui.open(path), path.name, overwrite=True)
        assert Path(path.name).read_bytes() == path.read_bytes(), path


def test_edits_change_only_their_own_lines(cases):
    source = cases / "export" / "firefox.html"
    collection = isid_tui.open(source)
    collection.curate.rename("recipe", "recipes to try")
    collection.curate.tag("https://example.org/mail", "daily")
    collection.curate.drop("https://example.org/find?q=%s")
    assert "2 links retagged and 1 link left out" in isid_tui.export_all(collection, "out.html")
    expected = source.read_text().replace('"recipe"', '"recipes to try"').replace('">Mail', '" TAGS="daily">Mail')
    assert Path("out.html").read_text() == re.sub(r".*SHORTCUTURL.*\n", "", expected)


def test_folder_tags_are_written_only_when_requested_or_renamed(cases, export_case):
    assert 'TAGS="recipe,Cooking,Bread"' in export_case("firefox.html", "asked.html", "--folder-tags")[0]
    assert "--folder-tags" in export_case("firefox.html", "pinboard.json")[1]
    isid_tui.open(cases / "export" / "firefox.html").curate.rename("Cooking", "food")
    text, report = export_case("firefox.html", "renamed.html")
    assert 'TAGS="recipe,food"' in text and "<H3>Cooking</H3>" in text
    assert "Folders stay as they are" in report


def test_format_conversion_keeps_folders_and_flags_and_reports_losses(export_case):
    text, report = export_case("raindrop.csv", "out.html")
    assert "<H3>Bread</H3>" in text and 'TAGS="rye"' in text
    assert 'TAGS="bread"' in export_case("lone-tag.csv", "lone.html")[0]
    text, report = export_case("linkding.html", "out.json")
    assert [post["toread"] for post in json.loads(text)] == ["yes", "no", "no", "yes"]
    assert "2 links: the archived flag is lost" in report
    assert "SHORTCUTURL (1)" in export_case("firefox.html", "out.csv")[1].replace("shortcuturl", "SHORTCUTURL")
    assert "Shaarli" in export_case("safari-undated.html", "safari.html")[1]


def test_format_option_overrides_source_format(export_case):
    [post] = json.loads(export_case("karakeep.json", "out.json", "--format", "pinboard")[0])
    assert (post["href"], post["shared"]) == ("https://example.org/a", "no")


def test_public_export_copies_nothing_from_source_document(export_case):
    text, _ = export_case("shaarli.html", "shaarli.html", "--public")
    assert "example.org/public" in text
    assert not re.search(r"diary|\.gift|Shaarli export", text)
    text, _ = export_case("firefox-profile", "firefox.html", "--public")
    assert re.findall(r'HREF="https://example.org/(\w+)', text) == ["mail", "find", "rye"]
    assert text.count("HREF") == 3 and "SHORTCUTURL" not in text


def test_public_export_omits_hidden_folders(cases, export_case):
    isid_tui.open(cases / "export" / "firefox.html").curate.hide("Cooking")
    text, _ = export_case("firefox.html", "out.html", "--public")
    assert "Cooking" not in text and "Bread" in text


def test_single_user_export_reproduces_that_users_source(cases):
    isid_tui.load(cases / "export" / "linkding.html", cases / "export" / "firefox.html", db="l.duckdb")
    collection = isid_tui.open("l.duckdb")
    isid_tui.export_all(collection, "out.html", user="linkding")
    assert Path("out.html").read_bytes() == (cases / "export" / "linkding.html").read_bytes()
    assert "from 2 files, so this is a new file" in isid_tui.export_all(collection, "all.html")


def test_unpatchable_table_is_rewritten_and_reason_is_reported():
    Path("me.csv").write_text("url,tag\nhttp://a,b\nhttp://a,c\n")
    collection = isid_tui.open("me.csv")
    collection.curate.tag("http://a", "d")
    assert "cannot be changed in place" in isid_tui.export_all(collection, "out.csv")
    assert isid_tui.open("out.csv").posts()[0]["tags"] == ["b", "c", "d"]


def test_a_date_range_never_limits_the_export_silently(isid):
    path = reference.write_jsonl([make_row("me", f"http://x/{n}", "b", f"202{n % 2}-01-01") for n in range(10)])
    assert "only 5 of 10 links" in isid("export some.csv --since 2021 --from", path).err
    driver = Driver(path)
    driver.press("d '2021' enter 6 / 'x/3' enter B 'all.csv' enter")
    assert len(isid_tui.open("all.csv").links()) == 10


def test_each_raw_url_keeps_its_private_flag():
    path = reference.write_jsonl(
        [make_row("me", "https://a.example/x", "b"), make_row("me", "https://a.example/x/", "b", private=True)]
    )
    assert "Wrote 2 links" in isid_tui.export_all(isid_tui.open(path), "out.html")
    assert re.findall(r'PRIVATE="(.)"', Path("out.html").read_text()) == ["0", "1"]
