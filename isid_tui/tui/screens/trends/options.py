"""The options of the Trends screen."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from isid_tui.api import MEASURES, Collection, Trends
from isid_tui.api.trends import validate_epsilon
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Count, TrendOf, Unit
from isid_tui.tui.state.preferences import Preferences

EPSILONS = [float(f"{step}e{power}") for power in range(-3, 5) for step in (1, 2, 5)][:-2]


def _find_choice[Item](choices: Sequence[Item], value: object) -> Item | None:
    return next((choice for choice in choices if choice == value), None)


@dataclass(frozen=True)
class TrendSpec:
    """What is counted. If `count` is None, the size of the collection determines it."""

    of: TrendOf
    by: Unit
    count: Count | None = None
    within: tuple[str, ...] = ()

    @classmethod
    def from_preferences(cls, preferences: Preferences, default_unit: Unit) -> TrendSpec:
        of = _find_choice(list(TrendOf), preferences.get("of")) or TrendOf.TAGS
        return cls(
            of,
            _find_choice(list(Unit), preferences.get("by")) or default_unit,
            _find_choice(list(Count), preferences.get("count")),
        )

    def get_trends(self, collection: Collection) -> Trends:
        return collection.trending(self.of, self.by, self.count, self.within)


@dataclass(frozen=True)
class TrendScoring:
    epsilon: float
    measure: str
    falling: bool = False

    @classmethod
    def from_preferences(cls, preferences: Preferences) -> TrendScoring:
        epsilon = 1.0
        measures = list(MEASURES)
        if isinstance(stored := preferences.get("epsilon"), float):
            with contextlib.suppress(IsidError):
                epsilon = validate_epsilon(stored)
        return cls(epsilon, _find_choice(measures, preferences.get("measure")) or measures[0])


@dataclass(frozen=True)
class TrendPeriods:
    """The periods of one `TrendSpec`. Only the last can be `incomplete`."""

    spec: TrendSpec
    trends: Trends
    periods: list[str]
    latest: str | None
    incomplete: str | None

    @classmethod
    def from_collection(cls, spec: TrendSpec, collection: Collection) -> TrendPeriods:
        trends = spec.get_trends(collection)
        incomplete = next((period for period in trends.periods[-1:] if trends.is_incomplete(period)), None)
        return cls(spec, trends, trends.periods, trends.latest, incomplete)

    @property
    def count(self) -> Count:
        return Count(self.trends.count)

    def format_label(self, period: str) -> str:
        return f"{period} (incomplete)" if period == self.incomplete else period


def parse_epsilon(text: str) -> float:
    try:
        return validate_epsilon(float(text))
    except ValueError:
        raise IsidError(f"ε is a positive number, such as 0.2, 1 or 100, not {text[:40] or 'nothing'}.") from None
