"""The details of one link: its title, URL, tags and notes."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.style import Style
from textual.strip import Strip

from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.widgets.highlights import highlight_matches
from isid_tui.tui.widgets.plots import CanvasView
from isid_tui.tui.widgets.query_view import wrap_text

# Limits the time spent on wrapping a text.
_MAX_TEXT_LENGTH = 20_000


@dataclass(frozen=True)
class LinkNote:
    text: str
    # The author and date, or empty if the context shows them.
    byline: str = ""


@dataclass(frozen=True)
class LinkCard:
    """Empty fields are omitted. `search_terms` are highlighted."""

    notes: Sequence[LinkNote]
    title: str = ""
    url: str = ""
    tags: str = ""
    metadata: str = ""
    search_terms: Sequence[str] = ()


class LinkCardView(CanvasView[LinkCard]):
    def _draw_lines(self, result: LinkCard, width: int, height: int) -> list[Strip]:
        theme_styles = self.theme_styles

        def wrap_lines(text: str, style: Style) -> list[Strip]:
            lines = wrap_text(text[:_MAX_TEXT_LENGTH], width, style) if text else []
            return [Strip(highlight_matches(line.text, style, result.search_terms)) for line in lines]

        lines = wrap_lines(result.title, theme_styles.strong)
        lines += wrap_lines(fit_to_width(sanitize_line(result.url), width).rstrip(), theme_styles.dim)
        tags = wrap_lines(result.tags, theme_styles.accent)
        metadata = wrap_lines(result.metadata, theme_styles.dim)
        gap = width - sum(line.cell_length for line in tags + metadata)
        fits_one_line = len(tags) == len(metadata) == 1 and gap >= 2
        lines += (
            [Strip.join([*tags, Strip.blank(gap, theme_styles.text), *metadata])] if fits_one_line else tags + metadata
        )
        notes = [
            wrap_lines(note.byline, theme_styles.dim) + wrap_lines(note.text, theme_styles.text)
            for note in result.notes
        ]
        has_blank_lines = len(lines) + sum(map(len, notes)) < height or len(notes) > 1
        for note in filter(None, notes):
            lines += [Strip([]), *note] if lines and has_blank_lines else note
        return lines
