"""Colour themes. Each defines Textual's CSS variables and the styles of the views that use the Line API."""

import os
from dataclasses import dataclass
from functools import cache

from rich.color import Color
from rich.style import Style
from textual.theme import Theme

from isid_tui.tui.system.terminal import has_256_colours

_ANSI_COLOUR_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")


@dataclass(frozen=True)
class _ThemeColours:
    """Indices into the 256-colour palette, whose escape sequences are half as long as those of true colour.

    None is the terminal's default colour. If `cursor` is None, the cursor uses reverse video.
    """

    series: tuple[int | None, ...]
    dim: int | None = None
    frame: int | None = None
    warning: int | None = None
    text: int | None = None
    background: int | None = None
    cursor: int | None = 25


_WHITE = 231
_THEME_COLOURS = frozendict(
    {
        # The default theme uses the terminal's foreground and background, and mid tones legible on light and dark.
        "terminal": _ThemeColours((32, 172, 35, 168, 134), dim=244, frame=242, warning=166),
        "dark": _ThemeColours((75, 215, 114, 211, 141), dim=246, frame=240, warning=215, text=253, background=234),
        "light": _ThemeColours((25, 130, 28, 161, 91), dim=242, frame=248, warning=160, text=235, background=_WHITE),
        "16 colours": _ThemeColours((6, 5, 2, 1, 4), warning=1, cursor=None),
        "no colour": _ThemeColours((None,), cursor=None),
    }
)


@dataclass(frozen=True)
class ThemeStyles:
    text: Style
    dim: Style
    strong: Style
    accent: Style
    warning: Style
    cursor: Style
    selected: Style
    series: tuple[Style, ...]


@cache
def get_theme_styles(theme: str) -> ThemeStyles:
    colours = _THEME_COLOURS[theme]

    def make_style(
        foreground: int | None, bold: bool | None = None, background: int | None = colours.background
    ) -> Style:
        color, bgcolor = (
            None if colour_index is None else Color.from_ansi(colour_index) for colour_index in (foreground, background)
        )
        return Style(color=color, bgcolor=bgcolor, bold=bold)

    reverse = Style(bold=True, reverse=True)
    return ThemeStyles(
        text=make_style(colours.text),
        dim=make_style(colours.dim),
        strong=make_style(colours.text, bold=True),
        accent=make_style(colours.series[0]),
        warning=make_style(colours.warning),
        cursor=reverse if colours.cursor is None else make_style(_WHITE, bold=True, background=colours.cursor),
        selected=make_style(colours.series[0], bold=True),
        series=tuple(map(make_style, colours.series)),
    )


def _format_css_colour(colour_index: int | None) -> str:
    if colour_index is None:
        return "ansi_default"
    if colour_index < len(_ANSI_COLOUR_NAMES):
        return f"ansi_{_ANSI_COLOUR_NAMES[colour_index]}"
    return Color.from_ansi(colour_index).get_truecolor().hex


def _build_theme(name: str, colours: _ThemeColours) -> Theme:
    text = _format_css_colour(colours.text)
    background = _format_css_colour(colours.background)
    accent = _format_css_colour(colours.series[0])
    is_reversed = colours.cursor is None
    cursor_text = text if is_reversed else _format_css_colour(_WHITE)
    cursor = background if is_reversed else _format_css_colour(colours.cursor)
    return Theme(
        name=name,
        ansi=True,
        dark=name != "light",
        primary=accent,
        accent=accent,
        secondary=_format_css_colour(colours.series[1 % len(colours.series)]),
        warning=_format_css_colour(colours.warning),
        error=_format_css_colour(colours.warning),
        foreground=text,
        background=background,
        surface=background,
        panel=background,
        boost=background,
        variables={
            "dim": _format_css_colour(colours.dim),
            "frame": _format_css_colour(colours.frame),
            "ansi-foreground": text,
            "ansi-background": background,
            "block-cursor-foreground": cursor_text,
            "block-cursor-background": cursor,
            "block-cursor-text-style": "bold reverse" if is_reversed else "bold",
            "screen-selection-foreground": _format_css_colour(_WHITE),
            "screen-selection-background": _format_css_colour(colours.cursor or 4),
        },
    )


THEMES = [_build_theme(name, colours) for name, colours in _THEME_COLOURS.items()]


def select_theme(saved_theme: object) -> str:
    """Returns `saved_theme` if it is valid and the terminal supports it, otherwise a fallback theme's name."""
    if os.environ.get("NO_COLOR"):
        return "no colour"
    if not has_256_colours() and saved_theme != "no colour":
        return "16 colours"
    return saved_theme if isinstance(saved_theme, str) and saved_theme in _THEME_COLOURS else "terminal"
