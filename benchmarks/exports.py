"""One person's synthetic export, in each family of input formats."""

import csv
import json
import random
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

ICON = "data:image/png;base64," + "iVBORw0KGgo" * 90


def generate_links(count: int, seed: int) -> list[dict]:
    rng = random.Random(seed)
    words = [
        f"{'bcdfgklmnp'[n % 10]}{'aeiou'[n // 10 % 5]}{'rst'[n // 50 % 3]}a{'x' * (n // 150)}{'s' * (n % 37 == 0)}"
        for n in range(1_500)
    ]
    words += [word[:-1] for word in words if word.endswith("s")]
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(words))))
    return [
        {
            "url": f"https://site{rng.randrange(count // 5 + 1)}.example.org/{seed}/{number}",
            "title": " ".join(rng.choices(words, k=6)),
            "tags": sorted(set(rng.choices(words, cum_weights=weights, k=rng.randint(1, 6)))),
            "time": 1_400_000_000 + rng.randrange(300_000_000),
        }
        for number in range(count)
    ]


def write_html(path: Path, rows: list[dict], icon: str = ICON) -> None:
    entries = (
        f'<DT><A HREF="{row["url"]}" ADD_DATE="{row["time"]}" ICON="{icon}" '
        f'TAGS="{",".join(row["tags"])}">{row["title"]}</A>\n'
        for row in rows
    )
    path.write_text(f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n{''.join(entries)}</DL>")


def write_xml(path: Path, rows: list[dict]) -> None:
    entries = (
        f'<post href="{row["url"]}" time="{row["time"]}" tag="{" ".join(row["tags"])}" description="{row["title"]}"/>\n'
        for row in rows
    )
    path.write_text(f'<posts user="me">\n{"".join(entries)}</posts>')


def write_chrome(path: Path, rows: list[dict]) -> None:
    folders = [
        {"name": row["tags"][0], "children": [{"url": row["url"], "name": row["title"], "date_added": row["time"]}]}
        for row in rows
    ]
    path.write_text(json.dumps({"roots": {"other": {"children": folders}}}))


def write_csv(path: Path, rows: list[dict], note: str = "") -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                [*rows[0], "notes"],
                *([row["url"], row["title"], ", ".join(row["tags"]), row["time"], note] for row in rows),
            ]
        )


def write_buku(path: Path, rows: list[dict]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE bookmarks (URL, metadata, tags)")
        database.executemany(
            "INSERT INTO bookmarks VALUES (?, ?, ?)",
            ((row["url"], row["title"], ",".join(row["tags"])) for row in rows),
        )


def write_shiori(path: Path, rows: list[dict]) -> None:
    tag_ids = {name: number for number, name in enumerate({tag for row in rows for tag in row["tags"]})}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE bookmark (id INTEGER PRIMARY KEY, url, title, public, created_at)")
        database.execute("CREATE TABLE tag (id INTEGER PRIMARY KEY, name)")
        database.execute("CREATE TABLE bookmark_tag (bookmark_id, tag_id)")
        database.executemany("INSERT INTO tag VALUES (?, ?)", ((number, name) for name, number in tag_ids.items()))
        for number, row in enumerate(rows):
            values = [number, row["url"], row["title"], format_iso_time(row)]
            database.execute("INSERT INTO bookmark VALUES (?, ?, ?, 1, ?)", values)
            database.executemany(
                "INSERT INTO bookmark_tag VALUES (?, ?)", ((number, tag_ids[tag]) for tag in row["tags"])
            )


def write_workbook(path: Path, rows: list[dict]) -> None:
    import openpyxl

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(["url", "title", "tags", "time"])
    for row in rows:
        sheet.append([row["url"], row["title"], ", ".join(row["tags"]), datetime.fromisoformat(format_iso_time(row))])
    workbook.save(path)


def format_iso_time(row: dict) -> str:
    return datetime.fromtimestamp(row["time"], UTC).strftime("%Y-%m-%dT%H:%M:%S")


def make_line_writer(
    entry: str, tag_template: str = "{}", start: str = "", end: str = ""
) -> Callable[[Path, list[dict]], None]:
    """Returns a writer that formats `entry` for each link. `{tags}` is all its tags, each in `tag_template`."""

    def write_lines(path: Path, rows: list[dict]) -> None:
        with path.open("w") as file:
            file.write(start)
            for number, row in enumerate(rows):
                tags = "".join(map(tag_template.format, row["tags"]))
                fields = {"number": number, "tags": tags, "first_tag": row["tags"][0], "time": format_iso_time(row)}
                file.write(entry.format_map(row | fields) + "\n")
            file.write(end)

    return write_lines


def write_keyed_json(path: Path, rows: list[dict]) -> None:
    rows_by_id = {number: row | {"tags": {tag: {"tag": tag} for tag in row["tags"]}} for number, row in enumerate(rows)}
    path.write_text(json.dumps({"list": rows_by_id}))


def write_grouped_json(path: Path, rows: list[dict]) -> None:
    groups: dict[str, list[dict]] = {}
    for row in rows:
        groups.setdefault(row["tags"][0], []).append(row)
    path.write_text(json.dumps([{"category": name, "items": items} for name, items in groups.items()]))


def write_github_stars(path: Path, rows: list[dict]) -> None:
    repositories = ({"html_url": row["url"], "full_name": row["title"], "topics": row["tags"]} for row in rows)
    stars = [{"starred_at": format_iso_time(row), "repo": repo} for row, repo in zip(rows, repositories, strict=True)]
    path.write_text(json.dumps(stars))


WRITERS = {
    "html": write_html,
    "xml": write_xml,
    "json": lambda path, rows: path.write_text(json.dumps(rows)),
    "json tree": write_chrome,
    "json lines": lambda path, rows: path.write_text("\n".join(map(json.dumps, rows))),
    "csv": write_csv,
    "csv with line breaks": lambda path, rows: write_csv(path, rows, "two\nlines"),
    "sqlite": write_buku,
    "shiori": write_shiori,
    "xlsx": write_workbook,
    "keyed json": write_keyed_json,
    "grouped json": write_grouped_json,
    "github stars": write_github_stars,
    "csv without a header": make_line_writer('{url},{time},"{tags}"', "{},"),
    "addresses": make_line_writer("{url} | {title}"),
    "markdown": make_line_writer("- [{title}]({url}) <!-- TAGS: {tags} -->", "{},"),
    "org": make_line_writer("* [[{url}][{title}]] :{tags}", "{}:"),
    "xbel": make_line_writer(
        '<folder><title>{first_tag}</title><bookmark href="{url}"><title>{title}</title></bookmark></folder>',
        start="<xbel>",
        end="</xbel>",
    ),
    "rss": make_line_writer(
        "<item><title>{title}</title><link>{url}</link><pubDate>{time}Z</pubDate>{tags}</item>",
        "<category>{}</category>",
        start='<rss version="2.0"><channel>',
        end="</channel></rss>",
    ),
    "stack exchange": make_line_writer(
        '<row Id="{number}" PostTypeId="1" CreationDate="{time}" OwnerUserId="7" Title="{title}" Tags="|{tags}" />',
        "{}|",
        start="<posts>",
        end="</posts>",
    ),
}


def write_export(format_name: str, path: Path, count: int, seed: int = 0) -> Path:
    path.unlink(missing_ok=True)
    WRITERS[format_name](path, generate_links(count, seed))
    return path
