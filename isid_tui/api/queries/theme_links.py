"""The links that belong to a theme by meaning, without containing its word."""

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.table import Table
from isid_tui.engine.analysis.theme_assignment import get_theme_assignments
from isid_tui.engine.analysis.themes import get_themes
from isid_tui.engine.embeddings.encoder import find_encoder
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.rows import SimilarUrlRow
from isid_tui.model.settings import Subjects
from isid_tui.runtime.model_files import describe_missing_model


def list_assigned_links(snapshot: Snapshot, theme: str) -> Table[SimilarUrlRow]:
    if snapshot.subjects is not Subjects.WORDS:
        raise IsidError("Links are assigned only to themes of words. Use --subjects words, or isid suggest for tags.")
    view = snapshot.view
    tag = snapshot.get_tag_id(theme)
    theme_tags = get_themes(view, snapshot.support, snapshot.get_housekeeping_tags(view)).tags
    if tag not in theme_tags:
        raise NotFound(f"{theme} is not a theme. isid themes lists them.")
    if (encoder := find_encoder()) is None:
        return Table.from_rows(["url", "title", "similarity"], [], describe_missing_model())
    urls, similarity = get_theme_assignments(view, encoder, theme_tags).select_urls(view, tag)
    table = builders.build_url_table(snapshot, urls, similarity=similarity).cast_rows(SimilarUrlRow)
    note = "" if table else "No link without a theme's word is close to this theme in meaning."
    return table.mark_as_sorted("similarity", descending=True).with_note(note)
