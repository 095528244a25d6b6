"""Editing links. An edited collection must equal one loaded from a file with the edited tags."""

import io
import json
import random
import sys

import pytest
import reference
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError, NotFound


def get_link_tags(collection):
    return {(link["user"], link["url"]): reference.make_tag_set(link["tags"]) for link in collection.links()}


def apply_random_edit(collection, posts, rng):
    """Applies one edit to `collection` and to the reference `posts`. Returns the reference posts."""
    urls = sorted({post.url for post in posts})
    selected_urls = rng.sample(urls, rng.randint(1, min(6, len(urls))))
    tag = rng.choice([*reference.TAGS[:4], "new", "newer"])
    kind = rng.choice(["tag", "tag", "untag", "untag", "remove", "drop"])
    try:
        if kind == "drop" and len(urls) > 2:
            collection.curate.drop(selected_urls[0])
            return [post for post in posts if post.url != selected_urls[0]]
        if kind == "tag":
            collection.curate.tag(selected_urls, rng.choice([tag, tag.upper()]))
        elif kind == "untag":
            collection.curate.untag(selected_urls, tag)
        else:
            collection.curate.remove(tag)
    except IsidError:
        pass  # A no-op edit is rejected, and must also be a no-op on the reference posts.
    for post in posts:
        if kind == "tag" and post.url in selected_urls:
            post.tags.setdefault(tag, post.time)
        elif kind != "tag" and (kind != "untag" or post.url in selected_urls):
            post.tags.pop(tag, None)
    return posts


@pytest.mark.parametrize("seed", range(12))
def test_links_and_topics_match_the_reference_after_random_edits(seed):
    rng = random.Random(seed)
    rows = reference.generate_random_rows(seed)
    collection = open_collection(rows, support=2, subjects="tags", stemming="none")
    loaded_posts = list(collection.posts())
    initial_tags = get_link_tags(collection)
    posts = reference.build_posts(rows)
    for _ in range(8):
        posts = apply_random_edit(collection, posts, rng)
        assert get_link_tags(collection) == {(post.user, post.url): set(post.tags) for post in posts}
    topic_counts = {reference.make_tag_set(topic["tags"]): topic["posts"] for topic in collection.topics()}
    assert topic_counts == {tags: len(topic_posts) for tags, topic_posts in reference.mine_topics(posts, 2).items()}
    assert list(collection.posts()) == loaded_posts

    # An added tag is dated with its post.
    times = [post.tags["new"] for post in reference.filter_by_tags(posts, ["new"])]
    assert collection.cluster("new").stats()["last"] == (max(filter(None, times), default="")[:10] or None)
    for _ in collection.curate.decisions():
        collection.curate.undo()
    assert get_link_tags(collection) == initial_tags


def test_one_undo_reverts_a_bulk_edit_of_filtered_links():
    collection = open_collection([make_row("me", f"http://x/{n}", "d" if n % 2 else "") for n in range(40)])
    assert collection.curate.tag(collection.links("is:untagged"), "b", "c") == "add b, c to 20 links"
    assert not collection.links("is:untagged")
    collection.curate.undo()
    assert len(collection.links("is:untagged")) == 20


def test_edits_apply_to_a_newer_export_and_any_raw_url_of_the_page():
    initial_rows = [
        make_row("me", "http://x.example/a", "js misc"),
        make_row("me", "http://x.example/b", "js"),
        make_row("me", "http://gone", ""),
    ]
    isid_tui.load(reference.write_jsonl(initial_rows), db="l.duckdb")
    curate = isid_tui.open("l.duckdb").curate
    curate.tag("https://www.x.example/a/", "fresh")
    curate.untag("http://x.example/b", "js")
    curate.remove("misc")
    curate.drop("http://gone")
    isid_tui.load(
        reference.write_jsonl([*initial_rows, make_row("me", "http://x.example/c", "misc js")], "newer.jsonl"),
        db="l.duckdb",
    )
    isid_tui.Library("l.duckdb").remove(1)
    links = {link["url"][-1]: link["tags"] for link in isid_tui.open("l.duckdb").links()}
    assert links == {"a": ["js", "fresh"], "b": [], "c": ["misc", "js"]}


def test_untag_removes_every_raw_form_and_tag_adds_the_display_name():
    collection = open_collection(
        [make_row("me", "http://a", "js"), make_row("me", "http://b", "JavaScript"), make_row("me", "http://c", "")]
    )
    collection.curate.merge("js", "javascript")
    assert collection.curate.tag("http://c", "JS") == "add JavaScript to http://c"
    collection.curate.untag(["http://a", "http://b"], "javascript")
    collection.curate.undo(1)
    assert [link["tags"] for link in collection.links().sort("url")] == [[], [], ["JavaScript"]]


def test_invalid_edit_raises_and_saves_no_decision():
    collection = open_collection([make_row("me", "http://a", "b")])
    with pytest.raises(NotFound, match="http://nowhere, so nothing was changed"):
        collection.curate.tag(["http://a", "http://nowhere"], "c")
    with pytest.raises(IsidError, match="has b already"):
        collection.curate.tag("http://a", "b")
    with pytest.raises(IsidError, match="needs a name"):
        collection.curate.tag("http://a", " ")
    assert not collection.curate.decisions()


def test_the_command_line_edits_the_links_on_standard_input(isid, monkeypatch):
    path = reference.write_jsonl([make_row("me", f"http://x/{n}", "old", title=f"Page {n % 2}") for n in range(4)])
    monkeypatch.setattr(sys, "stdin", io.StringIO("http://x/0\n\nhttp://x/1\n"))
    assert "add new to 2 links" in isid("tag - new --from", path).err
    monkeypatch.setattr(sys, "stdin", io.StringIO(isid("links new --output jsonl --from", path).out))
    isid("untag - old --from", path)
    isid("drop http://x/3 --from", path)
    assert "add x, y to" in isid("tag http://x/0 x,y --from", path).err
    isid("undo --from", path)
    links = json.loads(isid("links --output json --sort url --from", path).out)
    assert [link["tags"] for link in links] == [["new"], ["new"], ["old"]]
    assert list(links[0]) == ["url", "title", "notes", "tags", "time", "user", "private"]
