"""A cache entry round-trips with the types of its fields."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheDirectory, CacheEntry
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.model.plot_data import Plot, Series


@dataclass(frozen=True)
class Mixed(CacheEntry):
    grid: Array
    rows: Ragged
    part: Array
    names: dict[int, str]
    span: DaySpan | None
    plot: Plot | None


def test_arrays_json_values_and_dataclasses_round_trip(own_cache):
    plot = Plot([Series("a", [0, 1], [2.5, 3])], "bars", labels=["x", "y"])

    def build(builder):
        offsets_writer = builder.create_offsets_writer()
        values_writer = builder.create_array_writer(np.int32)
        for row in ([1, 2], [], [3]):
            offsets_writer.add_rows(np.array([len(row)]))
            values_writer.append(np.array(row))
        rows = Ragged(offsets_writer.map_array(), values_writer.map_array())
        return Mixed(
            builder.spill_to_disk(np.eye(2, dtype=bool)), rows, values_writer.map_array()[1:], {7: "é"}, None, plot
        )

    CacheDirectory.open_top_level("library", 1).get_or_build_entry("mixed", Mixed, build)
    loaded = CacheDirectory.open_top_level("library", 1).find_entry("mixed", Mixed)
    assert loaded.grid.tolist() == [[True, False], [False, True]]
    assert [loaded.rows[row].tolist() for row in range(3)] == [[1, 2], [], [3]]
    assert (loaded.part.tolist(), loaded.part.dtype) == ([2, 3], np.int32)
    assert (loaded.names, loaded.span, loaded.plot) == ({7: "é"}, None, plot)
    assert {path.name for path in loaded.directory.iterdir()} == {
        "grid",
        "rows.offsets",
        "rows.values",
        "part",
        "manifest",
    }
