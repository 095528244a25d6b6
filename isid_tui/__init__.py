"""isid: topics, clusters and trends in tagged bookmarks. docs/api.md describes these names."""

from isid_tui.model.errors import Cancelled, IsidError, NotFound, OutOfMemory, TooManyTopics, WorkerCrashed
from isid_tui.runtime.progress import Task

# Imported on first use, so that --help and each child process load only what they need.
lazy from isid_tui.api import Cluster, Collection, Library, Table, Trends, load, open
lazy from isid_tui.api.sync.pulling import pull_remote
lazy from isid_tui.api.sync.remotes import add_remote, list_remotes, remove_remote
lazy from isid_tui.output.export.full.writing import export_all
lazy from isid_tui.output.export.table_export import export
lazy from isid_tui.output.report.digest import build_digest, digest, open_new_digest
lazy from isid_tui.output.report.digest_rendering import render_digest
lazy from isid_tui.output.report.report_page import write_report
lazy from isid_tui.runtime.model_download import download_model

__all__ = [
    "Cancelled", "Cluster", "Collection", "IsidError", "Library", "NotFound", "OutOfMemory", "Table", "Task",
    "TooManyTopics", "Trends", "WorkerCrashed", "add_remote", "build_digest", "digest", "download_model", "export",
    "export_all", "list_remotes", "load", "open", "open_new_digest", "pull_remote", "remove_remote", "render_digest",
    "write_report",
]  # fmt: skip
