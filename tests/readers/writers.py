"""Writes posts as each tool does. A post here is a dictionary of user, url, title, tags, time and private."""

import gzip
import html
import json
from datetime import datetime

import lz4.block
import yaml
from tool_writers import TOOL_FORMATS
from writer_parts import (
    build_pocket_item,
    build_repository,
    build_star,
    build_wallabag_row,
    format_atom_entry,
    format_markdown_item,
    format_org_heading,
    format_rdf_item,
    format_rss_item,
    format_sql_time,
    format_tags,
    format_toml_note,
    format_xbel_bookmark,
    format_yaml_note,
    get_url_and_title,
    make_csv_writer,
    make_json_lines_writer,
    make_json_writer,
    make_line_writer,
    make_markup_writer,
    make_note_zip_writer,
    make_question_formatter,
    make_row_per_tag_writer,
    make_shiori_writer,
    make_sqlite_writer,
    nest_in_folders,
    nest_in_groups,
    populate_buku_database,
    populate_firefox_database,
    to_epoch,
    write_firefox_json,
    write_full_csv,
    write_parquet,
    write_workbook,
)

# Each format: its writer, and what it cannot hold. "spaces" and "punctuation" mean those within a tag.
FORMATS = {
    "CSV": (write_full_csv, ""),
    "CSV, gzipped": (lambda posts: gzip.compress(write_full_csv(posts)), ""),
    "TSV": (
        make_csv_writer(
            "Time,Link,Tags,Username",
            lambda p: [to_epoch(p, 1000), p["url"], "|".join(p["tags"]) + "|", p["user"]],
            "\t",
        ),
        "title private",
    ),
    "TSV, a row for each tag": (
        lambda posts: (
            b"user\turl\ttag\ttimestamp\n"
            + make_row_per_tag_writer(lambda p, tag: f"{p['user']}\t{p['url']}\t{tag}\t{to_epoch(p)}")(posts)
        ),
        "title private",
    ),
    "JSON lines": (make_json_lines_writer(dict), ""),
    "JSON": (make_json_writer(dict, lambda entries: {"version": 1, "items": entries}), ""),
    "Parquet": (write_parquet, ""),
    "Netscape bookmark HTML": (
        make_markup_writer(
            "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n",
            ('<DT><A HREF="{url}" ADD_DATE="{epoch}" PRIVATE="{flag}" TAGS="{tags},">{title}</A>\n<DD>a note'),
            "</DL>",
        ),
        "user",
    ),
    "Pocket HTML": (
        make_markup_writer(
            "<html><title>Pocket Export</title><h1>Unread</h1><ul>",
            ('<li><a href="{url}" time_added="{epoch}" tags="{tags}">{title}</a></li>'),
            "</ul>",
        ),
        "user private",
    ),
    "Pinboard or Delicious XML": (
        make_markup_writer(
            '<?xml version="1.0"?><posts user="me">',
            ('<post href="{url}" time="{time}" description="{title}" tag="{words}" shared="{shared}"/>'),
            "</posts>",
        ),
        "user spaces",
    ),
    "Pinboard JSON": (
        make_json_writer(
            lambda p: {
                "href": p["url"],
                "description": p["title"],
                "extended": "",
                "tags": " ".join(p["tags"]),
                "time": p["time"],
                "shared": "no" if p["private"] else "yes",
            }
        ),
        "user spaces",
    ),
    "Delicious JSON": (
        make_json_writer(
            lambda p: (
                get_url_and_title(p)
                | {
                    "tags": p["tags"] or [""],
                    "created": str(to_epoch(p)),
                    "owner": p["user"],
                    "others": 1,
                    "private": str(int(p["private"])),
                }
            )
        ),
        "",
    ),
    "Delicious feed JSON lines": (
        make_json_lines_writer(
            lambda p: (
                {
                    "author": p["user"],
                    "link": p["url"],
                    "title": p["title"],
                    "updated": datetime.fromisoformat(p["time"]).strftime("%a, %d %b %Y %H:%M:%S +0000"),
                }
                | ({"tags": [{"term": tag, "label": None} for tag in p["tags"]]} if p["tags"] else {})
            )
        ),
        "private",
    ),
    "wallabag JSON": (
        make_json_writer(
            lambda p: (
                get_url_and_title(p)
                | {
                    "is_archived": 0,
                    "content": "<p>x</p>",
                    "tags": p["tags"],
                    "created_at": p["time"].replace("Z", "+0000"),
                    "is_public": not p["private"],
                }
            )
        ),
        "user",
    ),
    "linkding JSON": (
        make_json_writer(
            lambda p: (
                get_url_and_title(p)
                | {"tag_names": p["tags"], "is_archived": False, "date_added": p["time"], "shared": not p["private"]}
            ),
            lambda e: {"count": 1, "next": None, "results": e},
        ),
        "user",
    ),
    "Linkwarden JSON": (
        make_json_writer(
            lambda p: {
                "url": p["url"],
                "name": p["title"],
                "tags": [{"name": t} for t in p["tags"]],
                "importDate": p["time"],
                "createdAt": "2026-01-01T00:00:00Z",
            },
            lambda e: {
                "collections": [{"id": 1, "name": "Unorganized", "isPublic": True, "links": e}],
                "pinnedLinks": e,
            },
        ),
        "user private",
    ),
    "Karakeep JSON": (
        make_json_writer(
            lambda p: {
                "createdAt": to_epoch(p),
                "title": p["title"],
                "tags": p["tags"],
                "content": {"type": "link", "url": p["url"]},
                "lists": [],
            },
            lambda e: {"bookmarks": e},
        ),
        "user public",
    ),
    "Omnivore JSON": (
        make_json_writer(
            lambda p: (
                get_url_and_title(p) | {"slug": "", "author": "A writer", "labels": p["tags"], "savedAt": p["time"]}
            )
        ),
        "user private",
    ),
    "Firefox JSON": (write_firefox_json, "user private"),
    "Firefox JSON, in LZ4": (
        lambda posts: b"mozLz40\0" + lz4.block.compress(write_firefox_json(posts)),
        "user private",
    ),
    "Firefox SQLite": (make_sqlite_writer(populate_firefox_database), "user private"),
    "Chrome JSON": (
        make_json_writer(
            nest_in_folders, lambda e: {"checksum": "", "roots": {"other": {"name": "Autres", "children": e}}}
        ),
        "user private",
    ),
    "buku SQLite": (make_sqlite_writer(populate_buku_database), "user private time"),
    "Pocket CSV": (
        make_csv_writer(
            "title,url,time_added,tags,status",
            lambda p: [p["title"], p["url"], to_epoch(p), "|".join(p["tags"]), "unread"],
        ),
        "user private",
    ),
    "Raindrop CSV": (
        make_csv_writer(
            "title,excerpt,url,folder,tags,created,cover",
            lambda p: [p["title"], "", p["url"], "Unsorted", ", ".join(p["tags"]), p["time"], ""],
        ),
        "user public",
    ),
    "Instapaper CSV": (
        make_csv_writer(
            "URL,Title,Selection,Folder,Timestamp,Tags",
            lambda p: [p["url"], p["title"], "", "Archive", to_epoch(p), json.dumps(p["tags"])],
        ),
        "user private",
    ),
    "Diigo CSV": (
        make_csv_writer(
            "",
            lambda p: [
                p["title"],
                p["url"],
                ",".join(f'"{t}"' if " " in t else t for t in p["tags"]) or "no_tag",
                "",
                "",
                "",
                format_sql_time(p),
            ],
        ),
        "user public",
    ),
    "Zotero CSV": (
        make_csv_writer(
            ("Item Type,Author,Title,Url,Date,Date Added,Manual Tags,Automatic Tags"),
            lambda p: [
                "webpage",
                "A writer",
                p["title"],
                p["url"],
                "1999",
                format_sql_time(p),
                "; ".join(p["tags"]),
                "auto",
            ],
        ),
        "user private",
    ),
    "SocialBM0311 dump": (
        lambda posts: "".join(
            "\t".join(["0" * 32, p["user"], p["url"], str(to_epoch(p)), *map(html.escape, p["tags"])]) + "\n"
            for p in posts
        ).encode(),
        "title private",
    ),
    "XBEL": (
        make_line_writer('<?xml version="1.0"?>\n<xbel version="1.0">', format_xbel_bookmark, "</xbel>"),
        "user private",
    ),
    "RSS": (
        make_line_writer('<rss version="2.0"><channel>', format_rss_item, "</channel></rss>"),
        "user private title",
    ),
    "RSS, 1.0": (
        make_line_writer(
            '<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
            'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel/>',
            format_rdf_item,
            "</rdf:RDF>",
        ),
        "user private title",
    ),
    "Atom": (
        make_line_writer('<feed xmlns="http://www.w3.org/2005/Atom">', format_atom_entry, "</feed>"),
        "user private",
    ),
    "Stack Exchange XML": (
        make_line_writer("<posts>", make_question_formatter(lambda post: format_tags(post, "&lt;{}&gt;")), "</posts>"),
        "url private",
    ),
    "Stack Exchange XML, with bars": (
        make_line_writer("<posts>", make_question_formatter(lambda post: "|" + format_tags(post, "{}|")), "</posts>"),
        "url private",
    ),
    "Markdown": (make_line_writer("", format_markdown_item), "user private time"),
    "YAML": (lambda posts: yaml.safe_dump(posts, allow_unicode=True, width=30).encode(), ""),
    "YAML, a stream": (lambda posts: yaml.safe_dump_all(posts, explicit_start=True).encode(), ""),
    "YAML, under a wrapper key": (lambda posts: yaml.safe_dump({"saved": posts}).encode(), ""),
    "notes, with YAML front matter": (make_note_zip_writer("md", format_yaml_note), "user"),
    "notes, with TOML front matter": (make_note_zip_writer("md", format_toml_note), "user"),
    "notes, one JSON link in each": (make_note_zip_writer("json", json.dumps), ""),
    "org": (make_line_writer("", format_org_heading), "user private time punctuation"),
    "list of addresses": (make_line_writer("", lambda post: post["url"]), "user private time tags title"),
    "list of addresses, from OneTab": (make_line_writer("", "{url} | {title}".format_map), "user private time tags"),
    "TSV, without a header": (
        make_csv_writer("", lambda p: [p["time"], p["url"], ",".join(p["tags"]) + ","], "\t"),
        "user private title",
    ),
    "Shiori SQLite": (make_shiori_writer(["created_at", "modified_at"]), "user"),
    "Shiori SQLite, the first schema": (make_shiori_writer(["modified"]), "user"),
    "GitHub stars JSON": (make_json_writer(build_repository), "user time"),
    "GitHub stars JSON, with times": (make_json_writer(build_star), "user"),
    "GitHub stars JSON lines": (make_json_lines_writer(build_star), "user"),
    "Pocket JSON": (
        make_json_writer(build_pocket_item, lambda e: {"status": 1, "list": dict(enumerate(e))}),
        "user private",
    ),
    "JSON, grouped": (make_json_writer(nest_in_groups, lambda entries: {"categories": entries}), "user"),
    **TOOL_FORMATS,
    "spreadsheet": (write_workbook, ""),
    "wallabag CSV": (
        make_csv_writer("Title,URL,Content,Tags,MIME Type,Language,Creation date", build_wallabag_row, ";"),
        "user public",
    ),
}
