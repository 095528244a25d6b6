"""Commands that transfer data: exports to files, and downloads of pages."""

from functools import partial
from pathlib import Path

from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.input.commands import CommandMap, ScreenCommand
from isid_tui.tui.messages import ChangeLibrary
from isid_tui.tui.widgets.table_view import TableView
from isid_tui.tui.widgets.timeline_view import TimelineView
lazy from isid_tui.output.export.table_export import export
lazy from isid_tui.output.report.report_page import write_report
lazy from isid_tui.output.report.table_page import PageLayout
lazy from isid_tui.tui.dialogs.confirm import request_confirmation
lazy from isid_tui.tui.dialogs.export import LINK_FORMATS, PAGE_FORMATS, TABLE_FORMATS, FileExport
lazy from isid_tui.tui.dialogs.full_export import prompt_for_full_export


class TransferController:
    def __init__(self, cursor: CursorContext) -> None:
        self._cursor = cursor
        self._screen = cursor.screen
        self._session = cursor.session

    def build_commands(self) -> CommandMap:
        cursor = self._cursor
        return {
            "export": ScreenCommand(self._export_view, self._can_export_view),
            "export_private": ScreenCommand(partial(self._export_view, include_private=True), self._can_export_view),
            "export_all": ScreenCommand(lambda: prompt_for_full_export(self._screen.app, self._session, cursor.user)),
            "write_report": ScreenCommand(self._write_report),
            "fetch": ScreenCommand(self._fetch_pages, lambda: bool(cursor.tags)),
        }

    def _can_export_view(self) -> bool:
        view = self._cursor.panes.active_view
        return view is not None and view.export is not None

    def _export_view(self, include_private: bool = False) -> None:
        panes = self._cursor.panes
        assert panes.active_view and panes.active_view.export
        view_export = panes.active_view.export
        collection = self._cursor.collection

        title = view_export.title or view_export.name
        layout = _get_page_layout(panes.active_table)

        def write_export(path: Path, overwrite: bool) -> str:
            return export(collection, view_export.rows, path, title, include_private, overwrite, layout)

        table = panes.active_table.table if panes.active_table else None
        formats = LINK_FORMATS if table is not None and "url" in table.columns else TABLE_FORMATS
        FileExport(self._screen.app, self._session, write_export).prompt_for_path(
            "Export to:", view_export.name, formats
        )

    def _write_report(self) -> None:
        collection = self._session.collection

        def write_page(path: Path, overwrite: bool) -> str:
            return write_report(collection, path, overwrite=overwrite)

        file_export = FileExport(self._screen.app, self._session, write_page)
        file_export.prompt_for_path("Write the report to:", "report", PAGE_FORMATS)

    def _fetch_pages(self) -> None:
        tags = self._cursor.tags
        collection = self._cursor.collection

        def fetch_pages() -> str:
            outcomes = collection.fetch(*tags).most_common(4)
            return (
                "; ".join(f"{page_count:,} {outcome}" for outcome, page_count in outcomes)
                or "There was nothing to fetch."
            )

        question = f"Download the public pages of {' + '.join(tags)}?"
        request_confirmation(
            self._screen.app, self._session, question, partial(self._screen.post_message, ChangeLibrary(fetch_pages))
        )


def _get_page_layout(view: TableView | None) -> PageLayout:
    if isinstance(view, TimelineView):
        return PageLayout(("name", "when", "posts", "users", "kind"), view.table_state.date_range)
    return PageLayout(view.columns if view else ())
