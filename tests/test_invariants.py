"""State machines that hold the six invariants of docs/storage.md, against a plain model of the collection.

The model is a dictionary from each address to its bookmark. It is written and parsed here without any of isid's code.
"""

import csv
import io
import json
import os
import tempfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import isid_tui
from isid_tui import IsidError, Library

SETTINGS = settings(
    max_examples=int(os.environ.get("ISID_STATE_EXAMPLES", "3")),
    stateful_step_count=10,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
TAGS = ["news", "go", "golang", "rye", "spelt"]
tag_names = st.sampled_from(TAGS)
link_numbers = st.integers(0, 5)


@dataclass(frozen=True)
class Bookmark:
    number: int
    tags: frozenset
    is_private: bool = False
    version: int = 0

    @property
    def url(self):
        return f"https://a.example/page{self.number}x"

    @property
    def title(self):
        return f"title{self.number}v{self.version}x"

    def get_time(self, offset=0):
        return datetime.fromtimestamp(1_700_000_000 + self.number * 1000 + offset, UTC)


def write_pinboard(bookmarks, time_offset=0):
    posts = [
        {
            "href": each.url,
            "description": each.title,
            "extended": "",
            "time": each.get_time(time_offset).isoformat(),
            "shared": "no" if each.is_private else "yes",
            "toread": "yes",
            "tags": " ".join(sorted(each.tags)),
        }
        for each in bookmarks
    ]
    return json.dumps(posts, indent=1)


def parse_pinboard(text):
    return [(post | {"tags": None}, post["href"], set(post["tags"].split())) for post in json.loads(text)]


def write_html(bookmarks):
    lines = [
        f'<DT><H3>Shelf {each.number}</H3><DL><p>\n<HR><DT><A HREF="{each.url}" ICON="data:," PRIVATE='
        f'"{each.is_private:d}" ADD_DATE="{each.get_time().timestamp():.0f}" TAGS="{",".join(sorted(each.tags))}">'
        f"{each.title}</A>\n</DL><p>"
        for each in bookmarks
    ]
    return "\n".join(
        ["<!DOCTYPE NETSCAPE-Bookmark-file-1>", "<TITLE>Pinboard Bookmarks</TITLE><DL><p>", *lines, "</DL>"]
    )


def parse_html(text):
    """Each link comes with its other attributes, its title, and the folder and separator before it."""
    entries = []

    class Parser(HTMLParser):
        context = ()

        def handle_starttag(self, name, attributes):
            fields = dict(attributes)
            self.context = (name,) if name == "h3" else (*self.context, name)
            if name == "a":
                tags = set(filter(None, fields.pop("tags", "").split(",")))
                entries.append(([self.context, fields], fields["href"], tags))

        def handle_data(self, data):
            if self.context[-1:] == ("a",) and data.strip():
                entries[-1][0].append(data)
            self.context += (data,) * bool(data.strip())

    Parser().feed(text)
    return entries


def write_csv(bookmarks):
    output = io.StringIO()
    rows = [
        [each.url, each.title, ",".join(sorted(each.tags)), each.get_time(), each.is_private, "kept"]
        for each in bookmarks
    ]
    csv.writer(output).writerows([["url", "title", "tags", "time", "private", "colour"], *rows])
    return output.getvalue()


def parse_csv(text):
    rows = csv.DictReader(io.StringIO(text))
    return [(row | {"tags": None}, row["url"], set(row["tags"].replace(",", " ").split())) for row in rows]


FORMATS = {"json": (write_pinboard, parse_pinboard), "html": (write_html, parse_html), "csv": (write_csv, parse_csv)}


class AccountMachine(RuleBasedStateMachine):
    """Each run has a directory and a data folder of its own. `bookmarks` is what Ann's collection should be."""

    def __init__(self, extension):
        super().__init__()
        self.extension = extension
        self.write_text, self.parse_text = FORMATS[extension]
        self.directory = Path(tempfile.mkdtemp(dir="."))
        os.environ["XDG_DATA_HOME"] = str((self.directory / "data").absolute())
        self.library = self.directory / "library.duckdb"
        self.file_count = 0
        self.bookmarks = {}

    def make_path(self):
        self.file_count += 1
        return self.directory / f"{chr(ord('a') + self.file_count % 26) * (1 + self.file_count // 26)}.{self.extension}"

    def write_source(self):
        path = self.make_path()
        path.write_text(self.write_text(self.bookmarks.values()) + "\n" * self.file_count)
        return path

    def export(self, collection, **options):
        path = self.make_path()
        isid_tui.export_all(collection, path, **options)
        return path

    def check_public_export(self, collection, user=None):
        """Invariant 6."""
        text = self.export(collection, public=True, user=user).read_text()
        for each in self.bookmarks.values():
            assert (each.url in text, each.title in text) == (not each.is_private,) * 2
        assert "secret" not in text or self.extension == "csv"


class DecisionMachine(AccountMachine):
    """Ann decides, and now and then imports the result into her tool. In a library, Bob has saved the same links."""

    def __init__(self, extension, uses_library):
        super().__init__(extension)
        self.uses_library = uses_library
        self.user = "ann" if uses_library else None
        self.bobs_tags = {}
        # Each name that was merged away, with the name of the tag that it still stands for.
        self.merged_names = {}

    @initialize(tag_sets=st.lists(st.frozensets(tag_names, max_size=3), min_size=6, max_size=6), private=link_numbers)
    def open_first_export(self, tag_sets, private):
        self.bookmarks = {n: Bookmark(n, tags, n == private) for n, tags in enumerate(tag_sets)}
        self.bookmarks |= {n: Bookmark(n, frozenset({"fixed"})) for n in range(6, 14)}
        if self.uses_library:
            self.bobs_tags = dict(enumerate(tag_sets[::-1]))
            self.bobs_file = self.directory / "bob.json"
            self.bobs_file.write_text(write_pinboard([Bookmark(*each) for each in self.bobs_tags.items()], 1))
            isid_tui.load(self.bobs_file, db=self.library)
        source = self.open_next_export()
        assert self.export(self.collection, user=self.user).read_bytes() == source.read_bytes()  # Invariant 1.

    @rule()
    def import_and_export_again(self):
        """The tool then has the decided tags, and writes them in its own way. She has also saved another link."""
        self.open_next_export()

    def open_next_export(self):
        number = max(self.bookmarks) + 1
        self.bookmarks[number] = Bookmark(number, frozenset({"fixed"}))
        source = self.write_source()
        options = {"folders": False, "tag_separator": "," if self.extension == "csv" else None}
        if self.uses_library:
            isid_tui.load(source, db=self.library, user="ann", **options)
        self.open_file = lambda path: isid_tui.open(path, **options)
        self.collection = isid_tui.open(self.library) if self.uses_library else self.open_file(source)
        return source

    def list_tags(self):
        return set().union(*(each.tags for each in self.bookmarks.values()), *self.bobs_tags.values()) - {"fixed"}

    def draw_tag(self, data):
        return data.draw(st.sampled_from(sorted(self.list_tags())))

    def edit(self, operation, *arguments):
        """Returns whether it was accepted. One that would change nothing is not."""
        try:
            getattr(self.collection.curate, operation)(*arguments, user=self.user)
        except IsidError:
            return False
        return True

    def set_tags(self, number, tags):
        self.bookmarks[number] = replace(self.bookmarks[number], tags=frozenset(tags))

    def replace_tag(self, old, new):
        for number, each in self.bookmarks.items():
            self.set_tags(number, {new if tag == old else tag for tag in each.tags})
        self.bobs_tags = {n: {new if tag == old else tag for tag in tags} for n, tags in self.bobs_tags.items()}
        self.merged_names = {name: new if into == old else into for name, into in self.merged_names.items()}

    @rule(number=link_numbers, tag=tag_names | st.just(".secret"))
    def add_tag(self, number, tag):
        if number in self.bookmarks and tag not in self.merged_names:
            assert self.edit("tag", self.bookmarks[number].url, tag) == (tag not in self.bookmarks[number].tags)
            self.set_tags(number, self.bookmarks[number].tags | {tag})

    @precondition(lambda self: self.list_tags())
    @rule(data=st.data(), number=link_numbers)
    def take_tag_off(self, data, number):
        tag = self.draw_tag(data)
        if number in self.bookmarks:
            assert self.edit("untag", self.bookmarks[number].url, tag) == (tag in self.bookmarks[number].tags)
            self.set_tags(number, self.bookmarks[number].tags - {tag})

    @precondition(lambda self: self.list_tags())
    @rule(data=st.data())
    def remove_tag(self, data):
        tag = self.draw_tag(data)
        self.edit("remove", tag)
        for number, each in self.bookmarks.items():
            self.set_tags(number, each.tags - {tag})

    @rule(number=link_numbers)
    def drop_link(self, number):
        assert self.edit("drop", Bookmark(number, frozenset()).url) == bool(self.bookmarks.pop(number, None))

    @precondition(lambda self: self.list_tags())
    @rule(data=st.data(), name=tag_names)
    def rename_tag(self, data, name):
        tag = self.draw_tag(data)
        if name != tag and name not in self.merged_names and tag != ".secret":
            self.collection.curate.rename(tag, name)
            self.replace_tag(tag, name)

    @precondition(lambda self: len(self.list_tags()) > 1)
    @rule(data=st.data())
    def merge_tags(self, data):
        tag, into = self.draw_tag(data), self.draw_tag(data)
        if tag not in (into, ".secret") and into != ".secret":
            self.collection.curate.merge(tag, into)
            self.replace_tag(tag, into)
            self.merged_names[tag] = into

    @precondition(lambda self: len(self.list_tags()) > 1)
    @rule(max_tags=st.integers(2, 4))
    def prune_tags(self, max_tags):
        """The model applies the changes that the plan announces."""
        plan = self.collection.curate.plan_pruning(max_tags, user=self.user)
        for row in plan.list_link_changes():
            self.set_tags(int(row["url"].removeprefix("https://a.example/page")[:-1]), row["tags"])
        self.collection.curate.prune(plan)
        assert len(set().union(*(each.tags for each in self.bookmarks.values()))) <= max_tags
        if not self.uses_library:
            self.merged_names |= {row["tag"]: row["into"] for row in plan if row["into"]}

    @precondition(lambda self: self.bookmarks)
    @invariant()
    def check_export_differs_only_in_the_decisions(self):
        """Invariants 2 and 5."""
        path = self.export(self.collection, user=self.user)
        assert self.parse_text(path.read_text()) == self.parse_text(self.write_text(self.bookmarks.values()))
        if self.uses_library:
            bobs_links = self.collection.links(user="bob")
            assert {int(link["url"][-2]): set(link["tags"]) for link in bobs_links} == self.bobs_tags

    def teardown(self):
        if self.bookmarks:
            first = self.export(self.collection, user=self.user)
            assert self.export(self.open_file(first)).read_bytes() == first.read_bytes()  # Invariant 3.
            self.check_public_export(self.collection, self.user)


class RevisionMachine(AccountMachine):
    """Ann changes her bookmarks in her tool and exports them. The exports are loaded in any order."""

    @initialize()
    def create_account(self):
        self.bookmarks = {n: Bookmark(n, frozenset({TAGS[n % 3]})) for n in range(14)}
        self.exports = [(self.write_source(), dict(self.bookmarks))]
        self.loaded = set()

    @rule(deleted=st.sets(link_numbers, max_size=2), modified=link_numbers, tags=st.frozensets(tag_names, min_size=2))
    def export_changes(self, deleted, modified, tags):
        """Each has a deletion and an addition, so its content shows its place among the others."""
        self.bookmarks = self.exports[-1][1].copy()
        number = max(self.bookmarks)
        self.bookmarks |= {n: Bookmark(n, tags) for n in range(number + 1, number + 3)}
        if old := self.bookmarks.get(modified):
            self.bookmarks[modified] = Bookmark(modified, tags, not old.is_private, old.version + 1)
        for number in {*deleted, min(n for n in self.bookmarks if n > 5)}:
            self.bookmarks.pop(number, None)
        self.exports.append((self.write_source(), dict(self.bookmarks)))

    @rule(data=st.data())
    def load_export(self, data):
        index = data.draw(st.sampled_from(range(len(self.exports))))
        isid_tui.load(self.exports[index][0], db=self.library)
        self.loaded.add(index)
        self.check_library_is_the_latest_alone()

    @precondition(lambda self: len(self.loaded) > 1)
    @rule(data=st.data())
    def remove_source(self, data):
        index = data.draw(st.sampled_from(sorted(self.loaded)))
        Library(self.library).remove(self.exports[index][0].name)
        self.loaded.remove(index)
        self.check_library_is_the_latest_alone()

    def check_library_is_the_latest_alone(self):
        """Invariant 4."""
        path, self.bookmarks = self.exports[max(self.loaded)]
        collection = isid_tui.open(self.library)
        assert list(collection.links().without("user")) == list(isid_tui.open(path).links().without("user"))
        assert collection.stats()["users"] == 1
        assert self.export(collection).read_bytes() == path.read_bytes()
        self.check_public_export(collection)


@pytest.mark.parametrize("uses_library", [False, True], ids=["file", "library"])
@pytest.mark.parametrize("extension", FORMATS)
def test_exports_hold_exactly_the_decisions(extension, uses_library):
    run_state_machine_as_test(lambda: DecisionMachine(extension, uses_library), settings=SETTINGS)


@pytest.mark.parametrize("extension", FORMATS)
def test_revisions_in_any_order_give_the_latest_alone(extension):
    run_state_machine_as_test(lambda: RevisionMachine(extension), settings=SETTINGS)
