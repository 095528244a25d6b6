"""Maps values to positions on a plot's axis, and selects tick values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

# An axis that starts from zero ends at one of these, times a power of ten.
_NICE_MAXIMA = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
_NICE_STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class AxisScale:
    low: float
    high: float
    is_logarithmic: bool = False

    @classmethod
    def from_values(cls, values: Sequence[float], is_logarithmic: bool, from_zero: bool) -> AxisScale:
        low = min(values, default=0)
        high = max(values, default=1)
        if is_logarithmic:
            return cls(1, max(10, high), is_logarithmic=True)
        if from_zero:
            # The factor keeps floating-point error from rounding a round maximum up to the next one.
            return cls(0, _round_up(high * 0.999999, _floor_to_power_of_ten(high or 1), _NICE_MAXIMA))
        return cls(low, high if high > low else low + 1)

    def get_fraction(self, value: float) -> float:
        """Returns the position of `value` along the axis, clamped to the range 0 to 1."""
        if self.is_logarithmic:
            fraction = math.log(max(value, 1)) / math.log(self.high)
        else:
            fraction = (value - self.low) / (self.high - self.low)
        return min(1, max(0, fraction))

    def get_position(self, value: float, size: int) -> int:
        """Returns the position of `value`, clamped to the range 0 to `size` - 1."""
        return min(size - 1, max(0, round(self.get_fraction(value) * (size - 1))))

    def get_ticks(self, max_count: int) -> list[float]:
        """Returns round tick values in ascending order."""
        if self.is_logarithmic:
            highest_power = int(math.log10(self.high) + 1e-9)
            return [10.0**power for power in range(highest_power + 1)]
        min_step = (self.high - self.low) / max(1, max_count)
        step = _round_up(min_step, _floor_to_power_of_ten(min_step), _NICE_STEPS)
        first = math.ceil(self.low / step)
        last = math.floor(self.high / step + 1e-9)
        return [tick * step for tick in range(first, last + 1)]


def format_tick(value: float) -> str:
    for size, unit in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"


def _floor_to_power_of_ten(value: float) -> float:
    """Returns the largest power of ten that does not exceed `value`."""
    return 10 ** math.floor(math.log10(value))


def _round_up(value: float, unit: float, factors: Sequence[float]) -> float:
    return next(factor * unit for factor in factors if factor * unit >= value)
