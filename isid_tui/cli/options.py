"""The options that commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from isid_tui.model.settings import DEFAULT_MEASURE, Count, Stemming, Subjects
lazy from isid_tui.api import MEASURES, ReadOptions
lazy from isid_tui.model.timezones import normalize_timezone

Command = Callable[..., Any]
FILE = click.Path(path_type=Path, allow_dash=True, readable=False)
DEFAULT_TABLE_ROWS = 20
_SEPARATORS = frozendict({"space": " ", "comma": ",", "semicolon": ";", "bar": "|", "tab": "\t"})


def combine(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Returns one decorator equivalent to stacking `decorators` from top to bottom."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def build_choice(values: Iterable[str]) -> click.Choice[str]:
    """Given an enum itself, click would offer its members' names and not their values."""
    return click.Choice([str(value) for value in values])


class _MeasureChoice(click.Choice[str]):
    """The registry needs NumPy, so it is read only when a command with this option runs or shows its help."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(MEASURES)


class _MeasureOption(click.Option):
    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        summaries = [f"{name}: {measure.summary}." for name, measure in MEASURES.items()]
        self.help = " ".join([*summaries, f"Default: {DEFAULT_MEASURE}."])
        return super().get_help_record(ctx)


measure = click.option("--measure", cls=_MeasureOption, type=_MeasureChoice(), default=DEFAULT_MEASURE)
input_files = click.option(
    "--from", "input_files", type=FILE, metavar="FILE", multiple=True, help="Use this dump alone, not a library."
)
db = click.option(
    "--db", type=FILE, envvar="ISID_DB", help="The library. Default: $ISID_DB, else the one in your data directory."
)
output = click.option(
    "--output",
    type=build_choice(["table", "csv", "json", "jsonl"]),
    default="table",
    help="The output format. Default: table.",
)
tags = click.argument("tags", nargs=-1)
required_tags = click.argument("tags", nargs=-1, required=True)
url = click.option("--url", help="Only the posts of this URL.")
user = click.option("--user", metavar="NAME", help="Only this user's posts.")
site = click.option("--site", metavar="HOST", help="Only the posts of this site.")
epsilon = click.option(
    "--epsilon", type=float, default=1.0, help="Smoothing: small favours the new, large the popular. Default: 1."
)
count = click.option(
    "--count",
    type=build_choice(Count),
    help="What is counted. Default: new users, or bookmarks below 20 users.",
)
period = click.option(
    "--month", "--period", "period", metavar="PERIOD", help="2011-03, or 2011, 2011-Q1, 2011-W09, 2011-03-04."
)
semantic = click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Add results by similarity of meaning, or never. Default: in a table, if the embedding model is downloaded.",
)
timezone = click.option(
    "--timezone",
    metavar="ZONE",
    callback=lambda _context, _option, text: None if text is None else normalize_timezone(text),
    help="Where days begin, as in Europe/Berlin or +05:30. It is stored for the library. Default: UTC.",
)
settings = combine(
    click.option(
        "--stemming",
        type=build_choice(Stemming),
        default=Stemming.PLURALS.value,
        help="Which spellings are one tag. Default: plurals.",
    ),
    click.option(
        "--support",
        type=click.IntRange(1),
        metavar="N",
        help="Minimum posts in a topic. Default: by the library's size.",
    ),
    click.option(
        "--subjects",
        type=build_choice(Subjects),
        help="What topics and themes are made of. Default: tags, or words if under a third of the posts have tags.",
    ),
    click.option("--languages", metavar="CODES", help="The languages of titles, as in de,ru. Default: detected."),
    click.option("--since", metavar="DATE", help="Only posts from this year, month or day on."),
    click.option("--until", metavar="DATE", help="Only posts up to the end of this year, month or day."),
    timezone,
    click.option("--exact-urls", is_flag=True, help="Compare URLs exactly, without normalizing them."),
)
owner = click.option(
    "--user", "owner", metavar="NAME", help="The user of files that name none. Default: each file's name."
)
read_options = combine(
    click.option("--no-folders", is_flag=True, help="Do not turn folders into tags."),
    click.option("--encoding", metavar="NAME", help="An encoding other than UTF-8, UTF-16 and Windows-1252."),
    click.option(
        "--tag-separator", metavar="TEXT", help="What separates tags in a cell: any text, or space, comma, tab."
    ),
    click.option(
        "--dates", type=build_choice(["dmy", "mdy"]), help="Whether 03/04/2020 has the day or the month first."
    ),
    click.option(
        "--column", "columns", metavar="ROLE=NAME", multiple=True, help="A column's role, as in url=Link or tags=3."
    ),
    click.option("--append", is_flag=True, help="Add a file's posts even if it is a newer export of the same links."),
    click.option(
        "--lists", type=build_choice(["users", "subjects"]), help="What the lists in a directory are named after."
    ),
)
sort_options = combine(
    click.option("--sort", metavar="COLUMN", help="Sort by a column, named as in JSON."),
    click.option("--reverse", is_flag=True, help="Reverse the order."),
)
table_options = combine(
    output,
    click.option(
        "--limit",
        type=click.IntRange(0),
        metavar="N",
        help=f"Maximum number of rows; 0 for all. Default: {DEFAULT_TABLE_ROWS} in a table, else all.",
    ),
    click.option(
        "--filter", default="", help="Words, #tag, -tag, a OR b, user:NAME, site:HOST, date:2019..2020 and is:unread."
    ),
    sort_options,
)
sharing_options = combine(
    click.option("--private", is_flag=True, help="Include private bookmarks in what is written for others."),
    click.option("--force", is_flag=True, help="Replace the exported file if it exists."),
)
export_options = combine(
    click.option(
        "--export",
        "export_to",
        type=FILE,
        metavar="FILE",
        help="Write a file for others, in the format that its extension names. NAME.page.html is always a web page.",
    ),
    sharing_options,
)


def pop_read_options(arguments: dict[str, Any]) -> ReadOptions:
    """Removes the read options from `arguments` and returns them."""
    columns = {}
    for pair in arguments.pop("columns"):
        role, equals, name = pair.partition("=")
        if not equals:
            raise click.UsageError(f"--column takes ROLE=NAME, as in url=Link, not {pair}.")
        columns[role.strip().lower()] = name
    separator = arguments.pop("tag_separator")
    return ReadOptions(
        user=arguments.pop("owner", None),
        folders=not arguments.pop("no_folders"),
        encoding=arguments.pop("encoding"),
        tag_separator=_SEPARATORS.get(separator, separator) or None,
        dates=arguments.pop("dates"),
        columns=columns,
        append=arguments.pop("append"),
        lists=arguments.pop("lists"),
    )


def pop_settings(arguments: dict[str, Any]) -> dict[str, Any]:
    """Removes the fields of `Settings` from `arguments` and returns them."""
    names = ("stemming", "support", "subjects", "languages", "since", "until", "exact_urls")
    return {name: arguments.pop(name) for name in names}
