"""Writes the screenshots in docs/images, by running `isid demo` in a terminal. Run it with `make screenshots`."""

import io
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.style import Style
from rich.text import Text

from benchmarks.terminal import Terminal

# The terminal size and the keys to press, by screenshot name.
SCREENSHOTS = {
    "timeline": ((120, 30), "5"),
    "overview": ((80, 24), "0"),
    "topics": ((120, 30), "1ljj"),
    "trends": ((80, 24), "2"),
    "why": ((80, 24), "2\r"),
    "links": ((80, 24), "6/worth\r"),
    "duplicates": ((80, 24), "3D"),
    "insights": ((80, 24), "4jjj"),
}
# Rich's template would fetch a web font.
SVG_TEMPLATE = "<svg" + CONSOLE_SVG_FORMAT.partition("<svg")[2].partition("@font-face")[0]
SVG_TEMPLATE += CONSOLE_SVG_FORMAT[CONSOLE_SVG_FORMAT.index(".{unique_id}-matrix") :].replace(
    "Fira Code", "DejaVu Sans Mono, Menlo"
)


def render_svg(terminal: Terminal) -> str:
    screen, rows = terminal.screen, terminal.text.split("\n")
    console = Console(record=True, width=screen.columns, file=io.StringIO(), color_system="truecolor")
    for y in range(len(rows)):
        line = Text()
        cells = (screen.buffer[y][x] for x in range(screen.columns))
        for (foreground, background, bold), run in groupby(cells, key=lambda cell: (cell.fg, cell.bg, cell.bold)):
            color, bgcolor = (None if name == "default" else f"#{name}" for name in (foreground, background))
            line.append("".join(cell.data for cell in run), Style(color=color, bgcolor=bgcolor, bold=bold))
        console.print(line, no_wrap=True)
    return console.export_svg(title="isid demo", code_format=SVG_TEMPLATE, unique_id="isid")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        for name, (size, keys) in SCREENSHOTS.items():
            directories = {"XDG_CACHE_HOME": home, "XDG_DATA_HOME": f"{home}/{name}", "XDG_CONFIG_HOME": home}
            with Terminal([sys.executable, "-m", "isid_tui", "demo"], size, **directories) as terminal:
                terminal.wait_for_text("Lantern")
                for key in keys:
                    terminal.press(key, idle_seconds=0.5)
                (Path(__file__).with_name("images") / f"{name}.svg").write_text(render_svg(terminal))
