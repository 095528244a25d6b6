"""Random edits to random posts in each patchable format, checked with parsers that share no code with isid."""

import csv
import json
import os
import random
from dataclasses import replace
from functools import partial

import pytest
from independent_parsers import create_csv_parser, create_json_parser, create_xml_parser, parse_html, split_tags
from patch_helpers import list_entries, patch_bytes
from writers import FORMATS

from isid_tui.documents.patchers.registry import PATCHERS
from isid_tui.model.entries import DocumentFormat

SEED_COUNT = int(os.environ.get("ISID_FUZZ_ROUNDS", "6"))
OLD_TAGS = ["007", "null", "c++", "日本語", "café", "a&b", "machine learning", "it's"]
NEW_TAGS = [
    *OLD_TAGS,
    "rye",
    "🙂",
    "two words",
    "&amp;",
    "a/b\\c",
    "x'><script>",
    "=1+1",
    "@home",
    "</post>",
    "]}",
    "\u202eleft",
]
TITLES = ['Say "hi", then <b>go</b>', "Fish & chips; twice", "Ünïcödé 🙂", "a|b", "{[\\", "&amp; stays", "two\nlines"]


def split_at(separator):
    return partial(split_tags, separator=separator)


def parse_diigo_tags(cell):
    return set(next(csv.reader([cell]), [])) - {"", "no_tag"}


# For each writer: its format, and an independent parser.
CASES = {
    "Netscape bookmark HTML": (DocumentFormat.NETSCAPE_HTML, parse_html),
    "Pocket HTML": (DocumentFormat.LIST_HTML, parse_html),
    "Pinboard or Delicious XML": (DocumentFormat.POSTS_XML, create_xml_parser("post", "tag", " ")),
    "XBEL": (DocumentFormat.XBEL, create_xml_parser("bookmark", "tags", ",")),
    "Pinboard JSON": (DocumentFormat.PINBOARD_JSON, create_json_parser(lambda node: node.get("href"), " ")),
    "Firefox JSON": (DocumentFormat.FIREFOX_JSON, create_json_parser(lambda node: node.get("uri"), ",")),
    "Karakeep JSON": (
        DocumentFormat.KARAKEEP_JSON,
        create_json_parser(lambda node: node.get("content", {}).get("url"), None),
    ),
    "CSV": (DocumentFormat.CSV, create_csv_parser(1, 3, split_at(","))),
    "TSV": (DocumentFormat.CSV, create_csv_parser(1, 2, split_at("|"), "\t")),
    "TSV, without a header": (DocumentFormat.CSV, create_csv_parser(1, 2, split_at(","), "\t")),
    "Pocket CSV": (DocumentFormat.CSV, create_csv_parser(1, 3, split_at("|"))),
    "Raindrop CSV": (DocumentFormat.CSV, create_csv_parser(2, 4, split_at(","))),
    "Instapaper CSV": (DocumentFormat.CSV, create_csv_parser(0, 5, json.loads)),
    "Diigo CSV": (DocumentFormat.CSV, create_csv_parser(1, 2, parse_diigo_tags)),
    "Zotero CSV": (DocumentFormat.CSV, create_csv_parser(3, 6, split_at(";"))),
    "wallabag CSV": (DocumentFormat.CSV, create_csv_parser(1, 3, split_at(","), ";")),
}
FORBIDDEN_CHARACTERS = {"Pinboard or Delicious XML": " ", "Pinboard JSON": " ", "Zotero CSV": ";"}


def sample_tags(generator, tags, forbidden_characters):
    return generator.sample([tag for tag in tags if set(tag).isdisjoint(forbidden_characters)], generator.randint(0, 4))


def generate_posts(generator, forbidden_characters):
    return [
        {
            "user": generator.choice(["007", "Zoë"]),
            "url": f"https://example.org/{index}?a=1&region=eu",
            "title": generator.choice(TITLES),
            "tags": sample_tags(generator, OLD_TAGS, forbidden_characters),
            "time": f"20{generator.randint(10, 25)}-03-{generator.randint(13, 28)}T23:59:00Z",
            "private": generator.random() < 0.3,
        }
        for index in range(generator.randint(8, 30))
    ]


def generate_edits(generator, posts, forbidden_characters):
    edited_posts = generator.sample(posts, len(posts) * 2 // 3)
    return {
        post["url"]: None if generator.random() < 0.4 else sample_tags(generator, NEW_TAGS, forbidden_characters)
        for post in edited_posts
    }


def apply_edits(nodes, edits):
    retained = [node for node in nodes if edits.get(node.url, []) is not None]
    return [replace(node, tags=set(edits.get(node.url, node.tags))) for node in retained]


def test_every_format_has_a_patcher_and_a_case():
    assert set(PATCHERS) == {document_format for document_format, _ in CASES.values()} == set(DocumentFormat)


@pytest.mark.parametrize("seed", range(SEED_COUNT))
@pytest.mark.parametrize("name", CASES)
def test_nothing_but_the_edits_changes(name, seed):
    document_format, parse_nodes = CASES[name]
    write_posts, _ = FORMATS[name]
    forbidden_characters = FORBIDDEN_CHARACTERS.get(name, "")
    generator = random.Random(f"{name}{seed}")
    posts = generate_posts(generator, forbidden_characters)
    content = write_posts(posts)
    entries = list_entries(content, document_format)
    assert [(url, own + folder) for url, own, folder in entries] == [(post["url"], post["tags"]) for post in posts]

    edits = generate_edits(generator, posts, forbidden_characters)
    patched = patch_bytes(content, document_format, edits)

    assert patched.notes == []
    assert parse_nodes(patched.content) == apply_edits(parse_nodes(content), edits)
    assert patch_bytes(patched.content, document_format, edits).content == patched.content
