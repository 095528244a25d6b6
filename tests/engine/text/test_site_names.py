"""Site names, file extensions and format labels in titles."""

from itertools import product

from reference import make_row, open_collection
from test_tokens import get_post_words

# Pairs of a host and the format of its titles.
TEMPLATES = [
    ("youtu.be", "{} - YouTube"),
    ("news.ycombinator.com", "{} | Hacker News"),
    ("habr.com", "{} / Хабр"),
    ("www.amazon.co.jp", "Amazon.co.jp: {}"),
    ("www.amazon.com", "Amazon: {} [Paperback]"),
    ("blogs.msdn.com", "{} - IEBlog - Site Home - MSDN Blogs"),
    ("getfirebug.com", "Getfirebug Blog » Blog Archive » {}"),
    ("blog.csdn.net", "{}_厨房-CSDN博客"),
    ("vimeo.com", "{} on Vimeo"),
    ("github.com", "{}/CHANGELOG.md at master · GitHub"),
    ("a.example", "{} (example.com)"),
    ("a.example", "{}.html [MP4]"),
    ("a.example", "{} (HTML, PDF or EPUB, 2 MB) 【PDF】"),
    ("a.example", "{}.tar.gz, README.md"),
]


def test_site_names_and_formats_are_not_words():
    links = list(product(TEMPLATES, ["soup", "bread", "jam"]))
    urls = [f"https://{host}/{index}" for index, ((host, _), _) in enumerate(links)]
    titles = [template.format(subject) for (_, template), subject in links]
    actual = dict(zip(titles, get_post_words(titles, urls=urls), strict=True))
    assert actual == {title: {subject} for title, (_, subject) in zip(titles, links, strict=True)}


def test_site_names_and_formats_are_retained_as_subjects():
    titles = ["GitHub is down", "GitHub: a history", "Parsing HTML", "robots.txt", "Robots.txt", "Node.js", "node.js"]
    expected = [{"github"}, {"github", "history"}, {"parsing", "html"}, *[{"robots.txt"}] * 2, *[{"node.js"}] * 2]
    assert get_post_words(titles) == expected


def test_markers_in_notes_are_not_themes_and_product_names_stay_whole():
    titles = ["Snap.svg", "Node.js", "D3.js", "写真.html"] * 4
    rows = [
        make_row("me", f"http://s{index}.example/", "", title=title, notes="(HTML/PDF)")
        for index, title in enumerate(titles)
    ]
    assert set(open_collection(rows).themes().column("tag")) == {"snap.svg", "node.js", "d3.js", "写真"}


def test_formats_and_hosts_are_themes_only_as_tags():
    titles = ["JPG"] * 5 + ["example.com"] * 5 + ["Bread"] * 5
    rows = [make_row("me", f"http://s{index}.example/", "mp4", title=title) for index, title in enumerate(titles)]
    assert open_collection(rows, subjects="words").themes().column("tag") == ["bread"]
    assert open_collection(rows, subjects="both").themes().column("tag") == ["mp4"]
