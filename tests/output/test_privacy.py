"""No default export holds text that only private posts, or decisions about them, have."""

import contextlib
import json
import os
import random
import re
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError, Library

QUERIES = [
    lambda c: c.posts(),
    lambda c: c.links(),
    lambda c: c.links("q"),
    lambda c: c.similar_links("http://shared.example/0"),
    lambda c: c.recommend_similar_links("http://shared.example/0", "http://shared.example/1"),
    lambda c: c.recommend_links(min(c.users().column("user"), default="")),
    lambda c: c.similar_users(min(c.users().column("user"), default="")),
    lambda c: c.using(subjects="both").topics(),
    lambda c: c.tags(),
    lambda c: c.topics(),
    lambda c: c.themes(),
    lambda c: c.build_tag_tree(minor_roots=True),
    lambda c: c.tag_tree.list_topics("qt0q"),
    lambda c: c.tag_tree.list_outline(),
    lambda c: c.tag_tree.summarize_roots(),
    lambda c: c.cluster().bookmarks(),
    lambda c: c.cluster().sites(),
    lambda c: c.users(),
    lambda c: c.rank_experts("qt0q"),
    lambda c: c.detect_spam(),
    lambda c: c.find_communities(),
    lambda c: c.search("q"),
    lambda c: c.trends(),
    lambda c: c.trends(of="urls"),
    lambda c: c.trends(of="words"),
    lambda c: c.stories(),
    lambda c: c.cluster().best(),
    lambda c: c.sources(),
    lambda c: c.curate.decisions(),
    lambda c: c.curate.duplicates(),
    lambda c: c.insights.ratings(),
    lambda c: c.insights.review(),
    lambda c: c.insights.suggestions(),
    lambda c: c.insights.keywords("http://shared.example/0"),
]
TOKEN = re.compile(r"q[a-z]\d+q")


def export_to_text(collection, query, name="out.json", **options):
    with contextlib.suppress(IsidError):
        isid_tui.export(collection, query, name, overwrite=True, **options)
        return Path(name).read_text()
    return ""


def export_all_queries(collection):
    texts = [export_to_text(collection, query) for query in QUERIES]
    for tag in collection.tags().column("tag"):
        title = lambda c, tag=tag: c.cluster(tag).name  # noqa: E731
        texts.append(export_to_text(collection, lambda c, tag=tag: c.urls(tag), "out.html", title=title))
    tags = collection.tags().column("tag")
    for query in (lambda c: c.links(), lambda c: c.themes(), lambda c: c.plot_terms(*tags)):
        texts.append(export_to_text(collection, query, "out.page.html"))
    with contextlib.suppress(IsidError):
        isid_tui.write_report(collection, "report.html", overwrite=True)
        texts.append(Path("report.html").read_text())
    with contextlib.suppress(IsidError):
        texts.append(isid_tui.digest(collection))
    with contextlib.suppress(IsidError):
        isid_tui.export_all(collection, "all.csv", public=True, overwrite=True)
        texts.append(Path("all.csv").read_text())
    return "\n".join(texts)


class PrivacyModel:
    """Random loads, removals and decisions. Each text is a token of its own, so the model is a set of public tokens."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.sources = {}
        # Each name that a decision gave, with the tokens that the decision named.
        self.names = {}
        self.private_names = set()
        # Each tag that an edit made, with its page.
        self.added = {}
        self.token_count = 0

    def make_token(self, kind):
        self.token_count += 1
        return f"q{kind}{self.token_count}q"

    def load_source(self):
        rng = self.rng
        own_tags, is_pinboard = [self.make_token("t") for _ in range(2)], rng.random() < 0.3
        user, private_fraction = self.make_token("u"), rng.choice([0, 0.5, 1, 1])
        posts = []
        for n in range(rng.randint(3, 6)):
            private = rng.random() < private_fraction
            tags = rng.sample([*own_tags, "qt0q", "qc0q"], 2)
            tags += [f"{self.make_token('p')}/{leaf}" for leaf in "xy"] * (n == 0)
            tags += [f".{self.make_token('d')}"] * is_pinboard
            raw_url = rng.choice(
                [f"http://{self.make_token('s')}.example/", f"http://shared.example/{n}?utm_id={self.make_token('a')}"]
            )
            time = f"2020-0{rng.randint(1, 2)}-01"
            posts.append(
                make_row(
                    user, raw_url, tags, time, title=self.make_token("h"), notes=self.make_token("n"), private=private
                )
            )
        name = f"{user}.json"
        Path(name).write_text(json.dumps([self.to_pinboard_post(post) for post in posts] if is_pinboard else posts))
        isid_tui.load(name, db="l.duckdb")
        self.sources[name] = posts

    @staticmethod
    def to_pinboard_post(post):
        fields = {"href": post["url"], "description": post["title"], "extended": post["notes"], "time": post["time"]}
        return fields | {"tags": " ".join(post["tags"]), "shared": "no" if post["private"] else "yes"}

    def remove_source(self):
        if len(self.sources) > 1:
            name = self.rng.choice(sorted(self.sources))
            Library("l.duckdb").remove(name)
            del self.sources[name]

    def make_decision(self):
        rng, collection = self.rng, isid_tui.open("l.duckdb")
        curate, tags = collection.curate, collection.tags().column("tag")
        if len(tags) < 2:
            return
        tag, other = rng.sample(tags, 2)
        post, name = rng.choice(list(collection.posts())), self.make_token("m")
        self.names[name] = set(TOKEN.findall(tag))
        if not self.names[name] <= self.get_public_tokens():
            self.private_names.add(name)
        choices = [
            lambda: curate.merge(tag, other),
            lambda: curate.merge(tag, other),
            lambda: curate.rename(tag, name),
            lambda: curate.rename(tag, other),
            lambda: curate.pin([tag], name),
            lambda: curate.rate([tag], post["url"], 3),
            lambda: curate.keep_apart(tag, other),
            lambda: curate.hide(tag),
            lambda: curate.move(tag, other),
            lambda: curate.mute(post["user"]) if rng.random() < 0.3 else None,
            lambda: self.add_new_tag(curate, post["url"]),
            lambda: curate.accept(collection.insights.suggestions()),
            lambda: curate.untag(post["url"], *post["tags"]),
            lambda: curate.remove(tag),
            lambda: curate.drop(post["url"]),
            curate.undo,
            curate.redo,
        ]
        self.previously_public_tokens |= self.get_public_tokens()
        with contextlib.suppress(IsidError):
            rng.choice(choices)()

    def add_new_tag(self, curate, url):
        name = self.make_token("e")
        self.added[name] = url.partition("?")[0]
        curate.tag(url, name)

    previously_public_tokens = frozenset()

    def get_public_tokens(self):
        posts = [post for posts in self.sources.values() for post in posts if not post["private"]]
        texts = [post | {"tags": [tag for tag in post["tags"] if tag[0] != "."]} for post in posts]
        tokens = set(TOKEN.findall(json.dumps(texts)))
        for name, referenced_tokens in self.names.items():
            if name not in self.private_names and referenced_tokens <= tokens | self.previously_public_tokens:
                tokens.add(name)
        pages = {post["url"].partition("?")[0] for post in posts}
        return tokens | {name for name, page in self.added.items() if page in pages}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ISID_PRIVACY_SEEDS", "5"))))
def test_exports_contain_only_public_text_after_random_operations(seed):
    model = PrivacyModel(seed)
    model.load_source()
    model.load_source()
    for _ in range(2):
        for _ in range(10):
            model.rng.choices([model.load_source, model.remove_source, model.make_decision], [2, 1, 10])[0]()
        collection = isid_tui.open("l.duckdb", support=1)
        exported_tokens = set(TOKEN.findall(export_all_queries(collection).lower()))
        # A tag that was public when another was renamed to it is by then also a name that the curator gave.
        renamed_to = {
            token for each in collection.snapshot.decisions if each.verb == "rename" for token in TOKEN.findall(each.to)
        }
        assert exported_tokens <= model.get_public_tokens() | (renamed_to & model.previously_public_tokens)
        titles = {post["title"] for posts in model.sources.values() for post in posts if not post["private"]}
        assert titles <= exported_tokens


@pytest.fixture
def library():
    isid_tui.load(
        reference.write_jsonl([make_row("ann", f"http://open/{n}", "b c") for n in range(3)], "open.jsonl"),
        db="l.duckdb",
    )
    secrets = [make_row("ann", f"http://secret/{n}", "secret", private=True) for n in range(3)]
    isid_tui.load(reference.write_jsonl(secrets, "secret.jsonl"), db="l.duckdb")
    return isid_tui.open("l.duckdb")


@pytest.mark.parametrize(
    "assign_name", [lambda c: c.pin(["secret"], "secret name"), lambda c: c.rename("secret", "secret name")]
)
@pytest.mark.parametrize("merge", [("c", "secret"), ("secret", "c")])
def test_new_name_of_a_private_tag_stays_private_after_a_merge(library, assign_name, merge):
    assign_name(library.curate)
    library.curate.merge(*merge)
    assert "secret" not in export_all_queries(library)
    assert json.loads(export_to_text(library, lambda c: c.topics()))[0]["tags"] in (["b", "c"], ["c", "b"])


def test_decisions_about_a_removed_private_source_stay_private(library):
    library.curate.rate(["secret"], "http://secret/1", 5)
    library.curate.rename("c", "secret")
    library.curate.rename("b", "Bees")
    Library("l.duckdb").remove("secret.jsonl")
    library.refresh()
    assert "secret" not in export_all_queries(library)
    assert json.loads(export_to_text(library, lambda c: c.curate.decisions())) == [
        {"number": 3, "decision": "rename b to Bees"}
    ]


def test_private_decisions_stay_private_when_public_post_has_same_tag(library):
    library.curate.pin(["secret"], "diary")
    isid_tui.load(
        reference.write_jsonl([make_row("bo", f"http://spies/{n}", "secret") for n in range(3)]), db="l.duckdb"
    )
    library.refresh()
    assert "diary" not in export_all_queries(library)


def test_tag_hidden_under_private_name_stays_hidden(library):
    library.curate.merge("c", "secret")
    library.curate.hide("secret")
    assert [each["tag"] for each in json.loads(export_to_text(library, lambda c: c.tags()))] == ["b"]


def test_dot_tag_is_private_only_in_pinboard(cases):
    isid_tui.load(
        cases / "pinboard-dot-tag.json", reference.write_jsonl([make_row("bo", "http://b", ".net")]), db="l.duckdb"
    )
    collection = isid_tui.open("l.duckdb", support=1)
    assert ".jobhunt" in collection.tags().column("tag")
    text = export_all_queries(collection)
    assert (".jobhunt" in text, ".net" in text, "python" in text) == (False, True, True)
    export_to_text(collection, lambda c: c.posts(), "all.csv", private=True)
    assert ".jobhunt" not in export_all_queries(isid_tui.open("all.csv"))


def test_export_uses_public_url_and_title_of_a_page():
    rows = [make_row(f"u{n}", "https://a.org/x?utm_id=secret", "b", title="Secret", private=True) for n in range(3)]
    collection = open_collection([*rows, make_row("bo", "http://a.org/x", "b", title="Open")])
    assert json.loads(export_to_text(collection, lambda c: c.urls("b"))) == [
        {"url": "http://a.org/x", "title": "Open", "users": 1, "site": "a.org", "first": None}
    ]


def test_titles_and_plots_exported_from_the_explorer_name_nothing_private():
    rows = [
        make_row("ann", f"http://x/{n}", "b" if n % 2 and n > 3 else "c", f"2020-0{1 + (n > 3)}-01") for n in range(20)
    ]
    collection = open_collection([*rows, make_row("ann", "http://y", "secret", private=True)])
    collection.curate.merge("b", "secret")
    driver = Driver("posts.jsonl")
    driver.press("/ 'secret' enter tab x 'urls.md' enter 2 tab x 'plot.md' enter x 'plot.html' enter")
    assert "# b" in Path("urls.md").read_text()
    assert "| b |" in Path("plot.md").read_text()
    assert "secret" not in Path("urls.md").read_text() + Path("plot.md").read_text()
    assert "<svg" in Path("plot.html").read_text()
    assert "secret" not in Path("plot.html").read_text()


@pytest.mark.parametrize("words", ["why 2024-03 health", "urls", "search secret --only urls"])
@pytest.mark.parametrize("name", ["o.html", "o.csv", "o.json"])
def test_a_private_link_is_flagged_in_any_list(cases, isid, words, name):
    isid(words, "--private", "--export", name, "--from", cases / "private-post.csv")
    [post] = isid_tui.open(name).posts()
    assert post["private"]
    if name == "o.html":
        assert (post["tags"], post["time"]) == (["health"], "2024-03-01T00:00:00Z")


def test_adding_a_tag_that_was_merged_into_a_private_name_does_not_show_that_name(library):
    library.curate.merge("c", "secret")
    library.curate.untag("http://open/0", "secret")
    library.curate.tag("http://open/0", "secret")
    assert library.links("open/0")[0]["tags"] == ["b", "secret"]
    assert "secret" not in export_all_queries(library)
