"""What a digest says, and that its Markdown and HTML hold only working links and plain text."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from reference import make_row, open_collection
from synthetic import HOSTILE_STRINGS, generate_burst_rows, generate_stationary_rows

import isid_tui


def find_headings(text):
    return re.findall(r"^## (.*)", text, re.MULTILINE)


def find_links(markdown):
    inline = [child for token in MarkdownIt().parse(markdown) for child in token.children or []]
    return [child.attrs["href"] for child in inline if child.type == "link_open"]


def is_subject(section):
    return section.sentence.startswith("A main subject")


@pytest.fixture
def community():
    event = generate_burst_rows("Quillbleed, w{}q", "2021-04-20", 8, 9, tags="cve")
    event[3]["notes"] = "The clearest account. More at https://more.example/a_b?x=1&y=2. " + "And so on. " * 40
    slow_rise = generate_burst_rows("w{}q, w1q", "2021-04-01", 30, 24, tags="t9q")
    return open_collection(generate_stationary_rows(3) + event + slow_rise)


def test_digest_lists_stories_then_significant_trends_without_duplicate_links(community):
    text = isid_tui.digest(community, "2021-04", links=9)
    assert text.startswith("# April 2021\n")
    assert find_headings(text)[0] == "Quillbleed" and "cve" not in find_headings(text)
    assert [is_subject(section) for section in isid_tui.build_digest(community, "2021-04").sections[:3]] == [0, 0, 1]
    assert "9 posts from 9 people, 20 to 27 April 2021, starting with user u20q." in text
    assert len(find_links(text)) == len(set(find_links(text))) > 19
    assert re.search(
        r"\(news3\.example\)\n  > The clearest account\. More at <https://more\S+>\. (And so on\. ?)+\n", text
    )


@pytest.mark.parametrize(
    ("period", "title"),
    [("2021", "2021 (so far)"), ("2021-Q2", "April to June 2021"), ("2021-W16", "19 to 25 April 2021")],
)
def test_any_period_has_a_digest(community, period, title):
    text = isid_tui.digest(community, period)
    assert text.startswith(f"# {title}\n") and "Quillbleed" in find_headings(text)


def test_new_tag_for_established_title_word_is_omitted():
    rows = generate_stationary_rows(3)
    for each in rows:
        each["tags"] += ["w0q"] * ("w0q" in each["title"] and each["time"] > "2021-04")
        each["title"] += f", {each['tags'][0]}"
    collection = open_collection(rows)
    assert collection.trends("2021-04")[0]["real"]
    sections = isid_tui.build_digest(collection, "2021-04").sections
    assert all(is_subject(section) for section in sections if section.name == "w0q")


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_markup_in_titles_and_notes_is_escaped(form):
    texts = [*HOSTILE_STRINGS, "<script>x</script>", "[a](http://evil)", "![a](http://evil)", "\n# h\n- b"]
    rows = generate_burst_rows("", "2021-04-20", 3, len(texts))
    rows = [each | {"title": f"Zorb, {text}", "notes": text} for each, text in zip(rows, texts, strict=True)]
    text = isid_tui.digest(open_collection(generate_stationary_rows(3, 1500) + rows), "2021-04", form, links=99)
    page = MarkdownIt().render(text) if form == "markdown" else text
    assert not re.search(r"<script|<img|\x1b", page)
    assert page.partition("</ul>")[0].count("<li>") >= len(texts) and page.count("<h1") == 1


def test_markdown_exports_of_searches_and_stories_have_working_links(community):
    isid_tui.export(community, lambda c: c.search("news3.example"), "found.md")
    isid_tui.export(community, lambda c: c.stories().filter("quillbleed"), "stories.md")
    assert "\\/" not in Path("found.md").read_text()
    assert set(find_links(Path("found.md").read_text())) == {
        link.replace(" ", "%20").replace("{", "%7B").replace("}", "%7D")
        for link in community.search("news3.example").column("name")
    }
    assert len(find_links(Path("stories.md").read_text())) == 5


@pytest.mark.parametrize("time", [None, "2021-04-05T10:00:00Z"])
def test_two_untagged_links_have_a_digest(time):
    rows = [make_row("a", f"http://{name}.example/", "") | {"time": time} for name in "xy"]
    assert sorted(find_links(isid_tui.digest(open_collection(rows)))) == ["http://x.example/", "http://y.example/"]


@pytest.mark.parametrize(("until", "title"), [(None, "June 2023"), ("2023-05", "April 2023")])
def test_default_period_is_the_latest_complete_month_with_posts(cases, until, title):
    collection = isid_tui.open(cases / "readers" / "digest-month.csv", until=until)
    assert isid_tui.digest(collection).startswith(f"# {title}\n")


def test_links_are_ranked_by_score():
    event = generate_burst_rows("Quillbleed, w{}q", "2021-04-20", 8, 9)
    scored_event = [row | {"score": index} for index, row in enumerate(event)]
    text = isid_tui.digest(open_collection(generate_stationary_rows(3) + scored_event), "2021-04", links=3)
    assert re.findall(r"score (\d+)", text)[:3] == ["8", "7", "6"]
