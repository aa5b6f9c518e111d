"""One way in which an entity can be strange, and its scale among entities that are as active."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import LinearScale, softened

_BANDS = 8  # of activity
# Averages have longer tails than the rarest or furthest of an entity's events, so they must lie further out to count.
AVERAGE = 0.5


class Measure(NamedTuple):
    name: str  # "has a rare item"
    values: Array  # by entity. Higher is stranger, and NaN says nothing.
    least_step: float  # a smaller difference means nothing
    weight: float
    say: Callable[[int], str]  # what one entity did


@stored("activity scale")
@dataclass(frozen=True)
class ActivityScale:
    """The more events, the rarer the rarest of them and the steadier their mean. Neither is strange."""

    slope: float  # of the median, against the logarithm of the number of events
    median: float
    noise: float  # the share of a one-event entity's variance that more events average out
    scale: LinearScale
    weight: float
    knee: float = 3.0

    @classmethod
    def fit(cls, values: Array, sizes: Array, least_step: float, weight: float) -> "ActivityScale":
        values, sizes = values[~np.isnan(values)], sizes[~np.isnan(values)]
        if not len(values):
            return cls(0.0, 0.0, 0.0, LinearScale(0.0, 1.0), 0.0)
        bands = np.searchsorted(np.quantile(sizes, np.arange(1, _BANDS) / _BANDS), sizes)
        members = [bands == band for band in np.unique(bands)]
        slope, _ = _line([np.log(sizes[own]).mean() for own in members], [np.median(values[own]) for own in members])
        median = float(np.median(deviations := values - slope * np.log(sizes)))
        variances = [np.quantile(np.abs(deviations[own] - median), 0.8) ** 2 + least_step**2 for own in members]
        by_chance, lasting = _line([np.mean(1 / sizes[own]) for own in members], variances)
        noise = max(by_chance, 0) / (max(by_chance, 0) + max(lasting, min(variances) / 2))
        spreads = np.sqrt(1 - noise + noise / sizes)
        scale = LinearScale.fit((deviations - median) / spreads, least_step / float(np.median(spreads)))
        return cls(slope, median, noise, scale, weight)

    def __call__(self, values: Array, sizes: Array) -> Array:
        deviations = (values - self.slope * np.log(sizes) - self.median) / np.sqrt(1 - self.noise + self.noise / sizes)
        return self.weight * softened(np.fmax(self.scale(deviations), 0), self.knee)


def rounded(value: Array | float) -> str:
    """Three digits, or the four of a year."""
    digits = 4 if 1e3 <= abs(float(value)) < 1e4 else 3
    return np.format_float_positional(float(value), precision=digits, fractional=False, trim="-")


def _line(xs: list[float], ys: list[float]) -> tuple[float, float]:
    """Theil and Sen's slope and intercept. A band that outliers fill does not tilt them."""
    x, y, (first, second) = np.array(xs), np.array(ys), np.triu_indices(len(xs), 1)
    slope = float(np.median((y[second] - y[first]) / (x[second] - x[first]))) if len(xs) > 1 else 0.0
    return slope, float(np.median(y - slope * x))
