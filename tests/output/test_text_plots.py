"""Plots in text."""

from isid_tui.model.plot_data import Plot, Series
from isid_tui.output.charts.plots import render_bar_strip, render_plot_text


def test_plots_start_from_zero():
    assert render_bar_strip(Plot([Series("", [0, 1, 2, 3, 4], [50, 51, 52, 0, 0])], gaps=[4]), 5) == [
        ("▇▇▇ ", 0),
        ("░", -1),
    ]
    lines = render_plot_text(Plot([Series("", [0, 1], [50, 100])], "bars", labels=["May", "June"]), 24, 6)
    assert [line[:4] for line in lines[1:5]] == ["100┤", "   │", "   │", "  0┤"]
    assert [line.count("█") for line in lines[1:5]] == [8, 8, 16, 16]
