"""The scales on which figures are judged. On each, a figure's noise is about the same wherever it stands."""

import math

import numpy as np

from odga.deliveries.delivery import Reading
from odga.kernels.matrix import Array

_DECIMALS = 6
_NOISE = 1.5  # So few stretches often differ by this many times their noise.


def angle_of(share: float | Array) -> Array:
    return np.asarray(np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def angle_error(total: float) -> float:
    """The standard error of any share's angle."""
    return 1 / (2 * math.sqrt(total))


def share_of(angle: float) -> float:
    return math.sin(min(max(angle, 0), math.pi / 2)) ** 2


def show_share(angle: float) -> str:
    """A part is never rounded to none or all."""
    percent = round(100 * share_of(angle), _DECIMALS - 2)
    return f"{percent:.2g}%" if 0 < percent < 1 else "over 99%" if 99 < percent < 100 else f"{percent:.0f}%"


def show_count(logarithm: float) -> str:
    return f"{math.exp(logarithm):,.0f}"


def show_number(number: float) -> str:
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{number:z.3g}"


def show_size(logarithm: float) -> str:
    return show_number(math.exp(min(logarithm, math.log(1e308))))


def count_reading(count: float, n_counted: float = math.inf) -> Reading:
    """Its noise is that of a count of `n_counted` rows."""
    return math.log(max(count, 1)), 1 / math.sqrt(max(n_counted, 1)), 0.0


def share_reading(count: float, total: float) -> Reading:
    return share_readings(np.array([[count]]), np.array([total]))[0]


def share_readings(counts: Array, totals: Array) -> list[Reading]:
    """`counts` has a row for each share, and a column for each stretch of time. `totals` are those stretches' sizes."""
    total, used = max(totals.sum(), 1), totals > 0
    variances = angle_error(1) ** 2 / totals[used]
    wanders = _wanders(angle_of(counts[:, used] / totals[used]), variances)
    errors = np.full(len(counts), angle_error(total))
    readings = np.column_stack([angle_of(counts.sum(axis=1) / total), errors, wanders]).round(_DECIMALS)
    return list(map(tuple, readings.tolist()))


def mean_reading(values: Array, stretches: Array, clipped_share: float = 0.15) -> tuple[Reading, float]:
    """The mean and the spread of the values, with a share clipped at each end so that outliers do not move them."""
    place, kept = int(clipped_share * len(values)), 1 - 2 * clipped_share
    clipped = values.clip(*np.sort(values)[[place, -1 - place]])
    spread, counts = float(clipped.std()) / kept, np.bincount(stretches)
    means = np.bincount(stretches, clipped)[counts > 0] / counts[counts > 0]
    [wander] = _wanders(means[None] / kept, spread**2 / counts[counts > 0])
    return (float(clipped.mean()), spread / math.sqrt(len(values)), float(wander)), spread


def _wanders(by_stretch: Array, variances: Array) -> Array:
    if len(variances) < 2:
        return np.zeros(len(by_stretch))
    weights = 1 / np.maximum(variances, 1e-300)
    weights /= weights.sum()
    deviations = by_stretch - (by_stretch @ weights)[:, None]
    return np.asarray(np.sqrt(np.maximum(deviations**2 @ weights - _NOISE * variances @ weights, 0)))
