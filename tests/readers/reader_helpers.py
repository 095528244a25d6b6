"""Helpers that build small dumps and load them."""

from pathlib import Path

import pyarrow as pa

import isid_tui
from isid_tui.readers.context import ReadContext, ReadOptions
from isid_tui.readers.saves import read_saves
from isid_tui.readers.sources.archives import find_dumps

CASES = Path(__file__).parents[1] / "cases"
CLEAN_CSV = (
    'user,url,title,tags,time\nzoë,http://a,"Café, twice","007,no",2020-03-14\nbo,http://b,null,"null,x",2020-04-01\n'
)


def load_content(content, name="dump", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    Path("l.duckdb").unlink(missing_ok=True)
    [report] = isid_tui.load(name, db="l.duckdb", **options)
    return list(isid_tui.open("l.duckdb").posts()), report


def load_column(content, name, **options):
    return [post[name] for post in load_content(content, **options)[0]]


def make_netscape_html(body):
    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n{body}\n</DL>"


def make_link(url, attributes="", title="t"):
    return f'<DT><A HREF="{url}" {attributes}>{title}</A>\n'


def read_case(name, **options):
    return load_content((CASES / name).read_bytes(), name, **options)


def write_directory(files, name="team"):
    for path, content in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read_table(content, name="dump", **options):
    """The table that `read_saves` yields for `content`, and the file's `SourceFacts`."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    [dump] = find_dumps([Path(name)], Path.cwd())
    context = ReadContext(dump, ReadOptions(**options), Path.cwd())
    return pa.concat_tables(read_saves(context)), context.facts


def read_export_case(name, **options):
    return read_table((CASES / "export" / name).read_bytes(), name, **options)
