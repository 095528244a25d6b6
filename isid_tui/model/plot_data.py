"""A plot as data, for whichever front end draws it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]


@dataclass(frozen=True)
class Plot:
    """With `labels`, each x is an index into `labels`. `marked` is an index to highlight.

    `gaps` are the indices with missing data, as distinct from a count of zero.
    """

    series: list[Series]
    style: Literal["lines", "dots", "bars"] = "lines"
    x_name: str = ""
    y_name: str = ""
    log_x: bool = False
    log_y: bool = False
    labels: list[str] = field(default_factory=list)
    marked: int | None = None
    gaps: list[int] = field(default_factory=list)
    # The suffix of the y axis labels, such as "%".
    y_unit: str = ""

    def drop_gap_points(self) -> Plot:
        """Returns a copy whose series have no point in `gaps`, so that no consumer takes a gap for a count of zero."""
        all_series = []
        for series in self.series:
            points = [point for run in self.iter_runs(series) for point in run]
            all_series.append(Series(series.name, [x for x, _ in points], [y for _, y in points]))
        return replace(self, series=all_series)

    def list_points(self, series: Series) -> list[tuple[float | str, float | None]]:
        """Returns the (x, y) points for export. With `labels`, each label has a point, whose y is None in a gap."""
        if not self.labels:
            return list(zip(series.x, series.y, strict=True))
        y_by_index = dict(point for run in self.iter_runs(series) for point in run)
        return [(label, y_by_index.get(index)) for index, label in enumerate(self.labels)]

    def iter_runs(self, series: Series) -> Iterator[list[tuple[float, float]]]:
        """Yields the (x, y) points that a line may join. It breaks at `gaps`, and at any label that `series` skips."""
        gaps = set(self.gaps)
        points = [point for point in zip(series.x, series.y, strict=True) if point[0] not in gaps]
        for _, run in groupby(enumerate(points), key=lambda pair: pair[1][0] - pair[0] if self.labels else 0):
            yield [point for _, point in run]
