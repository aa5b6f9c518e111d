"""The scale on which a quantity scatters evenly: itself, its square root, or its logarithm."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from odga.kernels.matrix import Array
from odga.stored import stored

_MIXED_SHARE = 0.03  # of the pairs of like rows; if more differ in sign or in being zero, that is no error
_PRIOR_PAIRS = 20
_MOST_DIGITS = 15
_PROBE = 2000


@stored("context scale")
@dataclass(frozen=True)
class Scale:
    power: float  # 1, 0.5, or 0 for the logarithm
    unit: float  # Nearer to zero than this, the scale is straight.
    grain: float  # the least step between two values
    centre: float = 0.0  # taken off, so that float32 can hold the results
    drops_sign: bool = False  # credits are judged by their size
    drops_zero: bool = False  # days without sales are not judged

    @classmethod
    def fit(cls, values: Array, first: Array, second: Array, least_power: float) -> "Scale":
        """`first` and `second` are the values of pairs of rows that have the same context."""
        values, known = values[~np.isnan(values)], ~np.isnan(first + second)
        first, second = first[known], second[known]
        power = max(_power(first, second), least_power)
        scale = cls(
            power,
            _unit(first, second, power),
            10.0 ** -digits_of(values, -3),
        )
        if scale.power < 1:
            scale = replace(scale, drops_sign=bool(np.mean(first * second < 0) > _MIXED_SHARE))
        if np.mean((first == 0) != (second == 0)) > _MIXED_SHARE and _is_apart(first, second, scale.grain):
            scale = replace(scale, drops_zero=True)
        return replace(scale, centre=float(np.nanmedian(scale.forward(values))))

    def forward(self, values: Array) -> Array:
        if self.drops_zero:
            values = np.where(values == 0, np.nan, values)
        return self._bent(np.abs(values) if self.drops_sign else values) - self.centre

    def backward(self, scaled: ArrayLike) -> Array:
        bent = np.asarray(scaled, np.float64) + self.centre
        if self.power == 0:
            return np.asarray(np.sinh(np.clip(bent, -300, 300)) * self.unit)
        return np.asarray(bent * (np.abs(bent) + 2 * self.unit**0.5) if self.power == 0.5 else bent)

    def slopes(self, values: Array) -> Array:
        if self.power == 0:
            return np.asarray(1 / np.hypot(values, self.unit))
        return np.asarray(self.power * (np.abs(values) + self.unit) ** (self.power - 1))

    def rounding(self, scaled: Array) -> Array:
        """Half a grain, on this scale and at these places: no spread is smaller."""
        sizes = np.abs(self.backward(scaled))
        return np.asarray((self._bent(sizes + self.grain) - self._bent(sizes)) / 2)

    def _bent(self, values: Array) -> Array:
        if self.power == 0:
            return np.asarray(np.arcsinh(values / self.unit))
        return np.sign(values) * (np.sqrt(np.abs(values) + self.unit) - self.unit**0.5) if self.power == 0.5 else values


def _power(first: Array, second: Array) -> float:
    """Tukey's plot of spread against level: if the spread grows as the level to the power b, take the power 1 - b."""
    usable = (first * second > 0) & (first != second)
    if usable.sum() < 6:
        return 1.0
    levels, gaps = np.log(np.abs(first + second)[usable]), np.log(np.abs(first - second)[usable])
    order, third = np.argsort(levels, kind="stable"), len(levels) // 3
    low, high = order[:third], order[-third:]
    rise, run = np.median(gaps[high]) - np.median(gaps[low]), np.median(levels[high]) - np.median(levels[low])
    # Where few rows or a short range leave it open, positive amounts are taken to vary in proportion.
    prior, weight = float(np.mean(first > 0) > 0.95), _PRIOR_PAIRS / third
    slope = (rise * run + weight * prior) / (run**2 + weight)
    return 0.0 if slope > 0.7 else 0.5 if slope > 0.3 else 1.0


def _unit(first: Array, second: Array, power: float) -> float:
    """The size below which the scatter no longer shrinks with the values, as with temperatures near zero."""
    differ = (first != second) & (first * second != 0)
    if power == 1 or not differ.any():
        return 1.0
    sizes, gaps = (np.abs(first) + np.abs(second))[differ] / 2, np.abs(np.abs(first) - np.abs(second))[differ]
    is_small = sizes <= np.quantile(sizes, 0.05)
    small, usual = np.median(sizes[is_small]), np.median(gaps / sizes ** (1 - power)) or 1.0
    return float(max((np.median(gaps[is_small]) / usual) ** (1 / (1 - power)) - small, small / 4))


def _is_apart(first: Array, second: Array, grain: float) -> bool:
    """Whether zero is a state of its own, and not just the low end of counts or of signed values."""
    partners = (first + second)[(first == 0) != (second == 0)]
    return bool(abs(np.median(partners)) > 5 * grain)


def spread_of(values: Array) -> float:
    """A robust standard deviation, which is positive unless all values are equal."""
    deviations = np.abs(values - np.nanmedian(values))
    return float(1.48 * np.nanmedian(deviations) or np.nanmean(deviations))


def digits_of(values: Array, fewest: int = 0) -> int:
    """The decimal places that nearly all values keep to."""
    values = values[~np.isnan(values)]
    values = values[values != 0][:_PROBE]
    if np.abs(values).max(initial=0) < 2**24 and (values.astype(np.float32) == values).all() and (values % 1).any():
        values = values.astype(np.float32).astype(str).astype(np.float64)  # 0.1 in single precision is 0.10000000149.
    kept = (
        digits for digits in range(fewest, _MOST_DIGITS) if np.sum(~has_digits(values, digits)) <= 0.1 * len(values)
    )
    return next(kept, _MOST_DIGITS)


def has_digits(values: Array, digits: int) -> Array:
    return np.asarray(np.abs(values - np.round(values, digits)) <= 1e-13 * np.abs(values))
