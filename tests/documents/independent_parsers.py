"""Parses documents with the standard library alone, into a list of nodes that covers all their content."""

import csv
import io
import json
from dataclasses import dataclass, field
from html.parser import HTMLParser
from xml.etree import ElementTree


@dataclass
class Node:
    """A bookmark if it has a `url`. `fields` is everything but its tags."""

    fields: object
    url: str | None = None
    tags: set = field(default_factory=set)


def split_tags(value, separator):
    return {tag.strip() for tag in (value or "").split(separator)} - {""}


class _HtmlParser(HTMLParser):
    """A bookmark's node holds the events from its DT or LI to the next structural tag."""

    def __init__(self):
        super().__init__()
        self.nodes = [Node([])]

    def handle_starttag(self, name, attribute_pairs):
        attributes = dict(attribute_pairs)
        if name in ("dt", "li", "dl", "hr", "h1", "ul"):
            self.nodes.append(Node([]))
        if name == "a":
            self.nodes[-1].url = attributes["href"]
            self.nodes[-1].tags = split_tags(attributes.pop("tags", ""), ",")
        self.nodes[-1].fields.append((name, attributes))

    def handle_endtag(self, name):
        if name in ("dl", "ul"):
            self.nodes.append(Node([]))
        self.nodes[-1].fields.append(f"/{name}")

    def handle_data(self, data):
        self.nodes[-1].fields += data.split()


def parse_html(content):
    parser = _HtmlParser()
    parser.feed(content.decode())
    parser.close()
    return parser.nodes


def create_xml_parser(element_name, tag_attribute, separator):
    def walk_elements(element, depth):
        if element.tag == element_name:
            tags = split_tags(element.attrib.pop(tag_attribute, ""), separator)
            element.tail = None
            yield Node((depth, ElementTree.tostring(element)), element.get("href"), tags)
        else:
            yield Node((depth, element.tag, element.attrib, (element.text or "").strip()))
            for child in element:
                yield from walk_elements(child, depth + 1)

    return lambda content: list(walk_elements(ElementTree.fromstring(content), 0))


def create_json_parser(get_url, separator):
    def walk_values(value, path):
        if isinstance(value, dict) and (url := get_url(value)):
            tags = value.pop("tags", "")
            yield Node((path, list(value.items())), url, split_tags(tags, separator) if separator else set(tags))
        elif isinstance(value, dict):
            for key, member in value.items():
                yield Node((path, key))
                yield from walk_values(member, (*path, key))
        elif isinstance(value, list):
            for item in value:
                yield from walk_values(item, path)
        else:
            yield Node((path, value))

    return lambda content: list(walk_values(json.loads(content), ()))


def create_csv_parser(url_column, tag_column, parse_tags, delimiter=","):
    def parse_row(row):
        if not row[url_column].startswith("http"):
            return Node(row)
        return Node(row[:tag_column] + row[tag_column + 1 :], row[url_column], set(parse_tags(row[tag_column])))

    return lambda content: list(
        map(parse_row, csv.reader(io.StringIO(content.decode(), newline=""), delimiter=delimiter, strict=True))
    )
