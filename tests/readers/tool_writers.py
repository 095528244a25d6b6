"""Writes posts as reference managers, feed readers, Safari, Hatena and Readwise do."""

import html
import plistlib
import re
from datetime import datetime, timedelta

from writer_parts import make_csv_writer, make_json_writer, make_line_writer


def parse_time(post):
    return datetime.fromisoformat(post["time"]).replace(tzinfo=None)


def escape_latex(text):
    return re.sub(r"[&%#_\\]", lambda match: r"\textbackslash{}" if match[0] == "\\" else "\\" + match[0], text)


def format_bibtex_entry(post):
    return (
        f"@online{{key,\n  title = {{{{{escape_latex(post['title'])}}}}},\n  year = 1999,\n"
        f"  howpublished = {{\\url{{{post['url']}}}}},\n  keywords = {{{escape_latex(', '.join(post['tags']))}}},\n"
        f"  date-added = {{{parse_time(post)} +0000}}\n}}"
    )


def format_ris_entry(post):
    keywords = "".join(f"KW  - {tag}\n" for tag in post["tags"])
    time = f"{parse_time(post):%Y/%m/%d/%H:%M:%S}"
    return f"TY  - ELEC\nTI  - {post['title']}\nPY  - 1999\nUR  - {post['url']}\n{keywords}Y2  - {time}\nER  - \n"


def build_csl_item(post):
    return {
        "type": "webpage",
        "title": html.escape(post["title"]),
        "URL": post["url"],
        "keyword": ", ".join(post["tags"]),
        "issued": {"date-parts": [[1999]]},
        "accessed": {"raw": post["time"]},
    }


def format_outline(post):
    folders = "".join(f'<outline text="{html.escape(tag)}">' for tag in post["tags"])
    title = html.escape(html.escape(post["title"]))
    link = f'<outline type="link" text="{title}" url="{html.escape(post["url"])}" created="{post["time"]}"/>'
    return folders + link + "</outline>" * len(post["tags"])


def build_safari_node(post):
    node = {
        "WebBookmarkType": "WebBookmarkTypeLeaf",
        "URLString": post["url"],
        "URIDictionary": {"title": post["title"]},
        "dateAdded": parse_time(post),
    }
    for tag in reversed(post["tags"]):
        node = {"WebBookmarkType": "WebBookmarkTypeList", "Title": tag, "Children": [node]}
    return node


def make_plist_writer(plist_format):
    def write_plist(posts):
        toolbar = {"Title": "BookmarksBar", "Children": list(map(build_safari_node, posts))}
        return plistlib.dumps({"Children": [toolbar]}, fmt=plist_format)

    return write_plist


def write_search_data(posts):
    lines = [f"{post['title']}\n{''.join(f'[{tag}]' for tag in post['tags'])}\n{post['url']}\n" for post in posts]
    lines += [f"3\t{parse_time(post) + timedelta(hours=9):%Y%m%d%H%M%S}\n" for post in posts]
    return "".join(lines).encode()


TOOL_FORMATS = {
    "BibTeX": (make_line_writer("", format_bibtex_entry), "user private"),
    "RIS": (make_line_writer("", format_ris_entry), "user private"),
    "CSL JSON": (make_json_writer(build_csl_item), "user private"),
    "OPML": (make_line_writer("<opml><body>", format_outline, "</body></opml>"), "user private"),
    "Safari plist": (make_plist_writer(plistlib.FMT_BINARY), "user private"),
    "Safari plist, as XML": (make_plist_writer(plistlib.FMT_XML), "user private"),
    "Hatena search.data": (write_search_data, "user public punctuation"),
    "Readwise Reader CSV": (
        make_csv_writer(
            "Title,URL,Document tags,Saved date,Location",
            lambda post: [post["title"], post["url"], repr(post["tags"]), post["time"], "later"],
        ),
        "user private",
    ),
}
