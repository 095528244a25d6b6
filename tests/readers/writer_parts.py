"""The helpers with which writers.py generates a file of each format."""

import csv
import html
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import yaml


def to_epoch(post, scale=1):
    return int(datetime.fromisoformat(post["time"]).timestamp()) * scale


def format_sql_time(post):
    return post["time"].replace("T", " ").rstrip("Z")


def make_csv_writer(header, cells, delimiter=","):
    def write(posts):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(
            [header.split(",")] * bool(header) + [cells(post) for post in posts]
        )
        return text.getvalue().encode()

    return write


def make_json_writer(entry, wrap=lambda entries: entries):
    return lambda posts: json.dumps(wrap([entry(post) for post in posts]), indent=1).encode()


def make_json_lines_writer(entry):
    return lambda posts: "".join(json.dumps(entry(post)) + "\n" for post in posts).encode()


def make_markup_writer(start, entry, end):
    def escaped(post):
        return {
            name: html.escape(str(value))
            for name, value in (post | {"tags": ",".join(post["tags"]), "words": " ".join(post["tags"])}).items()
        }

    return lambda posts: (
        start
        + "\n".join(
            entry.format(
                **escaped(p), epoch=to_epoch(p), flag=int(p["private"]), shared="no" if p["private"] else "yes"
            )
            for p in posts
        )
        + end
    ).encode()


def make_sqlite_writer(script):
    def write(posts):
        with closing(sqlite3.connect(":memory:")) as connection:
            script(connection, posts)
            connection.commit()
            return connection.serialize()

    return write


def populate_firefox_database(connection, posts):
    connection.execute("CREATE TABLE moz_places (id INTEGER PRIMARY KEY, url)")
    connection.execute("CREATE TABLE moz_bookmarks (id INTEGER PRIMARY KEY, type, fk, parent, title, dateAdded, guid)")

    def add(*values):
        return connection.execute("INSERT INTO moz_bookmarks VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid

    root = add(2, None, 0, "", 0, "root________")
    menu, tags = add(2, None, root, "menu", 0, "menu________"), add(2, None, root, "tags", 0, "tags________")
    for post in posts:
        place_id = connection.execute("INSERT INTO moz_places VALUES (NULL, ?)", [post["url"]]).lastrowid
        add(1, place_id, menu, post["title"], to_epoch(post, 10**6), "")
        for tag in post["tags"]:
            add(1, place_id, add(2, None, tags, tag, 0, ""), None, 1, "")


def populate_buku_database(connection, posts):
    connection.execute('CREATE TABLE bookmarks (id, URL, metadata, tags, "desc", flags)')
    connection.executemany(
        "INSERT INTO bookmarks VALUES (1, ?, ?, ?, '', 0)",
        [(p["url"], p["title"], f",{','.join(p['tags'])},") for p in posts],
    )


def write_parquet(posts):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(
        pa.Table.from_pylist([post | {"time": datetime.fromisoformat(post["time"])} for post in posts]), buffer
    )
    return buffer.getvalue()


def nest_in_folders(post):
    node = {
        "type": "url",
        "url": post["url"],
        "name": post["title"],
        "date_added": str(to_epoch(post, 10**6) + 11_644_473_600_000_000),
    }
    for tag in post["tags"][::-1]:
        node = {"type": "folder", "name": tag, "children": [node]}
    return node


def make_row_per_tag_writer(line):
    return lambda posts: "".join(line(post, tag) + "\n" for post in posts for tag in post["tags"] or [""]).encode()


def make_line_writer(start, entry, end=""):
    return lambda posts: (start + "".join(entry(post) + "\n" for post in posts) + end).encode()


def format_tags(post, template):
    return "".join(template.format(html.escape(tag)) for tag in post["tags"])


def format_rfc822_time(post):
    return datetime.fromisoformat(post["time"]).strftime("%a, %d %b %Y %H:%M:%S GMT")


def format_rss_item(post):
    return (
        f"<item><link>{html.escape(post['url'])}</link><pubDate>{format_rfc822_time(post)}</pubDate>"
        f"{format_tags(post, '<category>{}</category>')}</item>"
    )


def format_rdf_item(post):
    url = html.escape(post["url"])
    subjects = format_tags(post, "<dc:subject>{}</dc:subject>")
    return f'<item rdf:about="{url}"><link>{url}</link><dc:date>{post["time"]}</dc:date>{subjects}</item>'


def format_atom_entry(post):
    categories = format_tags(post, '<category term="{}"/>')
    return (
        f'<entry><title>{html.escape(post["title"])}</title><link href="{html.escape(post["url"])}"/>'
        f"<updated>{post['time']}</updated>{categories}</entry>"
    )


def format_xbel_bookmark(post):
    bookmark = (
        f'<bookmark href="{html.escape(post["url"])}" added="{post["time"]}">'
        f"<title>{html.escape(post['title'])}</title></bookmark>"
    )
    return format_tags(post, "<folder><title>{}</title>") + bookmark + "</folder>" * len(post["tags"])


def make_question_formatter(tag_formatter):
    return lambda post: (
        f'<row Id="{post["url"]}" PostTypeId="1" CreationDate="{post["time"][:-1]}.000" OwnerUserId="{post["user"]}" '
        f'Title="{html.escape(post["title"])}" Tags="{tag_formatter(post)}" />'
    )


def format_markdown_item(post):
    title = re.sub(r"[\\<&]", r"\\\g<0>", post["title"])
    return f"- [{title}]({post['url']}) <!-- TAGS: {','.join(post['tags'])} -->"


def format_yaml_note(post):
    fields = {"link": post["url"], "title": post["title"], "tags": post["tags"], "date": post["time"]}
    return f"---\n{yaml.safe_dump(fields | {'draft': post['private']})}---\nVia [a friend](http://friend).\n"


def format_toml_note(post):
    lines = [f"{key} = {json.dumps(post[key], ensure_ascii=False)}" for key in ("url", "title", "tags", "private")]
    return "\n".join(["+++", *lines, f"date = {post['time']}", "+++"])


def make_note_zip_writer(extension, format_note):
    def write(posts):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for number, post in enumerate(posts):
                archive.writestr(f"{number}.{extension}", format_note(post))
        return buffer.getvalue()

    return write


def format_org_heading(post):
    tags = f" :{':'.join(post['tags'])}:" if post["tags"] else ""
    return f"* [[{post['url']}][{post['title']}]]{tags}"


def make_shiori_writer(time_columns):
    def script(connection, posts):
        connection.executescript(f"""
            CREATE TABLE account (id, username, password);
            INSERT INTO account VALUES (1, 'shiori', 'a hash');
            CREATE TABLE bookmark (id INTEGER PRIMARY KEY, url, title, author, public, {", ".join(time_columns)});
            CREATE TABLE tag (id INTEGER PRIMARY KEY, name);
            CREATE TABLE bookmark_tag (bookmark_id, tag_id);
        """)
        insert = f"INSERT INTO bookmark (url, title, author, public, {time_columns[0]}) VALUES (?, ?, 'A writer', ?, ?)"
        for post in posts:
            values = [post["url"], post["title"], not post["private"], format_sql_time(post)]
            bookmark = connection.execute(insert, values).lastrowid
            for name in post["tags"]:
                tag = connection.execute("INSERT INTO tag VALUES (NULL, ?)", [name]).lastrowid
                connection.execute("INSERT INTO bookmark_tag VALUES (?, ?)", [bookmark, tag])

    return make_sqlite_writer(script)


def build_repository(post):
    return {
        "full_name": post["title"],
        "owner": {"login": "acme", "html_url": "https://example.org/acme"},
        "private": post["private"],
        "html_url": post["url"],
        "url": "https://api.example.org/1",
        "topics": post["tags"],
        "created_at": "2008-01-01T00:00:00Z",
    }


def build_star(post):
    return {"starred_at": post["time"], "repo": build_repository(post)}


def build_pocket_item(post):
    return {
        "item_id": "1",
        "given_url": post["url"],
        "resolved_title": post["title"],
        "time_added": str(to_epoch(post)),
        "status": "0",
        "tags": {tag: {"item_id": "1", "tag": tag} for tag in post["tags"]},
    }


def nest_in_groups(post):
    node = get_url_and_title(post) | {"time": post["time"], "private": post["private"]}
    for tag in post["tags"][::-1]:
        node = {"category": tag, "items": [node]}
    return node


def write_workbook(posts):
    book = openpyxl.Workbook()
    book.active.append(["User", "URL", "Title", "Tags", "Saved", "Private"])
    for post in posts:
        time = datetime.fromisoformat(format_sql_time(post))
        tags = ";".join(post["tags"]) + ";"
        book.active.append([post["user"], post["url"], post["title"], tags, time, post["private"]])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def build_wallabag_row(post):
    time = datetime.fromisoformat(post["time"]).strftime("%d/%m/%Y %H:%M:%S")
    return [post["title"], post["url"], "<p>x</p>", ", ".join(post["tags"]), "text/html", "en", time]


def get_url_and_title(post):
    return {"url": post["url"], "title": post["title"]}


write_full_csv = make_csv_writer(
    "user,url,title,tags,time,private",
    lambda p: [p["user"], p["url"], p["title"], ",".join(p["tags"]) + ",", p["time"], p["private"]],
)
write_firefox_json = make_json_writer(
    lambda p: {
        "type": "text/x-moz-place",
        "uri": p["url"],
        "title": p["title"],
        "tags": ",".join(p["tags"]),
        "dateAdded": to_epoch(p, 10**6),
    },
    lambda entries: {
        "root": "placesRoot",
        "children": [{"root": "toolbarFolder", "title": "Barre", "children": entries}],
    },
)
