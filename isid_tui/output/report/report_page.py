"""The report: one self-contained HTML page about a whole collection."""

import os
from pathlib import Path

from isid_tui.api import Collection
from isid_tui.model.errors import IsidError
from isid_tui.output.report.report_content import ReportBuilder
from isid_tui.output.report.templating import render_template
from isid_tui.output.sharing import apply_privacy_filter, check_output_path, write_lines
from isid_tui.output.terminal.formatting import describe_scope


def write_report(
    collection: Collection,
    path: str | os.PathLike[str],
    title: str | None = None,
    private: bool = False,
    overwrite: bool = False,
) -> str:
    """Writes the overview, stories, growth and top links of `collection` to `path`. Returns a message for the user.

    The default `title` names no file or library, since such a name may be private. Private bookmarks are excluded
    unless `private`. An existing file is an error unless `overwrite`.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise IsidError(f"{path}: a report's name must end in .html. To report on a dump, pass it with --from.")
    check_output_path(path, overwrite)
    collection, note = apply_privacy_filter(collection, private)
    stats = collection.stats()
    if not stats["posts"]:
        hint = f"{note} To include them, use --private." if note and not private else "There are no posts here."
        raise IsidError(f"There is nothing to report. {hint}")
    page = render_template(
        "report.html",
        title=title or "Bookmark report",
        subtitle=describe_scope(stats, collection.is_personal),
        privacy_note=note,
        report=ReportBuilder(collection).build_content(),
    )
    write_lines(path, [page], overwrite, owner_only=private and bool(note))
    return f"Wrote {path}. {note}".strip()
