"""RSS and Atom, as bookmark services and link blogs write them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from isid_tui.readers.cells.url_detection import is_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats import shaarli_feeds
from isid_tui.readers.formats.feed_fields import FeedFields
from isid_tui.readers.formats.feed_xml import FeedDocument
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import UNSTORED_COLUMN, RawBatch, Record, batch_records

_GENERIC_FEED = Layout("", roles=build_tool_roles(), text_is_html=True, is_internal=True)
# An owner who is logged in gets private links in the feed, with no mark.
_SHAARLI = replace(_GENERIC_FEED, name="Shaarli", is_private_unless_marked=True)
# Other tools whose feeds can have unmarked private links: a field of the feed, and a pattern in it.
_PRIVATE_FEEDS = {
    "linkding": ("title", r"^(All|Unread) bookmarks$"),
    "wallabag": ("generator", r"(?i)^wallabag"),
    "Karakeep": ("generator", r"(?i)^(karakeep|hoarder)"),
    "LinkAce": ("id", r"(?<!/guest)/(links|(lists|tags)/\d+)/feed(\?|$)"),
    "Raindrop": ("link", r"^https?://(\w+\.)?raindrop\.io\b"),
}
# In these, an entry's author is who saved it. Elsewhere it is who wrote the page.
_BOOKMARK_SERVICE_ROLES = build_tool_roles(user="author")
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
# Fields of an entry that are read.
_READ_FIELDS = frozenset("id link title category keywords published created updated author summary content".split())
# Its export has no privacy mark. `content` is generated from the other fields.
_HATENA = replace(
    _GENERIC_FEED, name="Hatena", roles=build_tool_roles(user="author", text=""), is_private_unless_marked=True
)
_HATENA_ACCOUNT_URL = re.compile(r"https?://b\.hatena\.ne\.jp/(?!hotentry|entry|search|q/|site/)\w")


def _detect_feed_layout(channel: FeedFields) -> Layout:
    metadata = {name: channel.get_text(name) for name in ("title", "generator", "id")} | {"link": channel.get_link()}
    site_url = metadata["link"].lower()
    subtitle = channel.get_text("subtitle") or channel.get_text("summary")
    if "shaarli" in metadata["generator"].lower() or subtitle == "Shaared links":
        return _SHAARLI
    if any(map(_HATENA_ACCOUNT_URL.match, channel.list_link_urls())):
        return _HATENA
    # The feed's URL indicates that it has private bookmarks, but its entries are not marked.
    is_secret = any(re.search(r"secret:|[/?&]private[/=]", url) for url in channel.list_link_urls())
    service = replace(_GENERIC_FEED, roles=_BOOKMARK_SERVICE_ROLES, separator=" ", is_private_unless_marked=is_secret)
    if "pinboard.in" in site_url or metadata["title"].startswith("Pinboard ("):
        return replace(service, name="Pinboard")
    if "del.icio.us" in site_url or re.search(r"[/.]delicious\.com", site_url):
        return replace(service, name="Delicious")
    for name, (key, pattern) in _PRIVATE_FEEDS.items():
        if re.search(pattern, metadata[key]):
            return replace(_GENERIC_FEED, name=name, is_private_unless_marked=True)
    return _GENERIC_FEED


def _get_entry_url(entry: FeedFields, entry_id: str) -> str | None:
    # In Hatena's Atom, the main link is the bookmark's page on Hatena.
    is_hatena_atom = entry_id.startswith("tag:hatena.ne.jp,2005:bookmark")
    link = (is_hatena_atom and entry.get_link("related")) or entry.get_link()
    if link and link != entry_id:
        return link
    # The id replaces a missing link only if it is a URL.
    return entry_id if is_url(entry_id) else None


def _build_record(entry: FeedFields, layout: Layout) -> Record:
    tags = entry.list_tags()
    content = entry.list_markup("content")
    entry_id = entry.get_text("id") or entry.parent.get(_RDF_ABOUT, "")
    record: Record = {
        "url": _get_entry_url(entry, entry_id),
        "title": entry.extract_text("title"),
        "tags": layout.separator.join(tags) if layout.separator else tags,
        "time": entry.get_text("published") or entry.get_text("created") or entry.get_text("updated"),
        "notes": entry.extract_text("summary"),
        "text": " ".join(content),
        UNSTORED_COLUMN: [name for name in entry.elements if name not in _READ_FIELDS],
    }
    if layout.roles["user"] == "author":
        record["author"] = entry.get_author()
    if layout is _SHAARLI:
        description = next(iter(content or entry.list_markup("summary")), "")
        record |= shaarli_feeds.read_description(description, record["url"], entry_id)
    return record


def _iter_records(context: ReadContext, document: FeedDocument, layout: Layout, is_atom: bool) -> Iterator[Record]:
    for element in document.iter_entries():
        entry = FeedFields(element, is_atom)
        if updated := entry.get_text("updated"):
            context.modification_times.append(updated)
        yield _build_record(entry, layout)


def _read_feed(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    is_atom = sample.root_element == "feed"
    context.report.unit = "entry"
    context.report.format = "Atom" if is_atom else "RSS"
    context.facts.is_complete = False
    document = FeedDocument(context)
    channel = FeedFields(document.channel, is_atom)
    context.modification_times += filter(None, [channel.get_text("updated")])
    layout = _detect_feed_layout(channel)
    return batch_records(enumerate(_iter_records(context, document, layout, is_atom), 1), layout)


def _is_feed(sample: FileSample) -> bool:
    is_rss_1 = sample.root_element == "rdf" and re.search(r"<(\w+:)?(channel|item)[\s>]", sample.head) is not None
    return is_rss_1 or sample.root_element in ("rss", "feed")


FEED = InputFormat("RSS", _is_feed, _read_feed, final_extensions=("rss", "atom", "rdf"))
