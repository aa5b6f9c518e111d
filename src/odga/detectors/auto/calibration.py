"""Placing combined surprises on the common scale, so that the fence lies where a table's ordinary rows end."""

import math
from dataclasses import dataclass

import numpy as np

from odga.detectors.threshold import GAP_RATIO, automatic_threshold
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE, LinearScale, normal_deviates

_LEAST_STEP = 0.6  # the views of a table seldom agree, so their weighted sum spreads less than each
_EARLIEST_END = 2.0
# Unlikely rows are believed only where scores run on beyond this, and then at most so many times as many as do.
_TAIL, _USUAL_TAIL, _TAIL_FACTOR = 2.8, 0.002, 12
_FALSE_DISCOVERIES = 0.6
_RIDGE = 0.05
_MUL = 1
_FEWEST_MINORITY_ROWS = 12


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """The median row gets 0, the 90th percentile 1, and the `end` of the ordinary rows the fence."""

    scale: LinearScale
    end: float  # on that scale

    @classmethod
    def fit(cls, combined: Array, rank_scores: Array | None) -> "Calibration":
        """`rank_scores` are the normal deviates of each column's ranks, if the rows are those of a table.

        Ordinary rows end at a gap, or sooner if a test finds more unlikely rows than that.
        """
        scale = LinearScale.fit(combined, 1 if rank_scores is None else _LEAST_STEP)
        steps = scale(combined)
        end = automatic_threshold(steps)
        n_unlikely = _TAIL_FACTOR * int(np.sum((steps > _TAIL) & (steps < end)) - _USUAL_TAIL * len(steps))
        if rank_scores is None:
            n_unlikely = min(n_unlikely, _count_discoveries(steps))
        else:
            n_unlikely = min(n_unlikely, int(_MUL*_count_unlikely_rows(rank_scores)))
            end = max(end, _end_of_minorities(steps, rank_scores))
        if 0 < n_unlikely < len(steps):
            end = float(np.clip(np.sort(steps)[-n_unlikely - 1 :][:2].mean(), _EARLIEST_END, end))
        return cls(scale, end)

    def __call__(self, combined: Array) -> Array:
        steps = self.scale(combined)
        return np.asarray(steps + (FENCE - self.end) * ((steps - 1) / (self.end - 1)).clip(0, 1))


def _end_of_minorities(steps: Array, rank_scores: Array) -> float:
    """Where most rows share a value, the others are a minority: a small country, or the wet days. They are ordinary."""
    differs = rank_scores != 0
    counts = differs.sum(axis=0)
    minorities = differs[:, (counts >= _FEWEST_MINORITY_ROWS) & (counts < len(steps) / 2)]
    return GAP_RATIO * max((float(np.quantile(steps[rows], 0.95)) for rows in minorities.T), default=0)


def _count_unlikely_rows(rank_scores: Array) -> int:
    """Under a Gaussian copula, as a whole or in one cell. It sees only ranks, so no column's own long tail counts."""
    scores = rank_scores - rank_scores.mean(axis=0)
    covariance = (scores.T @ scores).astype(np.float64) / len(scores)
    # Tied ranks stand for a stretch of deviates, which is the variance that they lack.
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 1) + _RIDGE)
    precision = np.linalg.inv(covariance).astype(np.float32)
    pulls = scores @ precision
    squared = np.maximum(np.einsum("ij,ij->i", pulls, scores), 0)
    freedom = len(precision)
    squared += freedom - squared.mean()
    # Wilson and Hilferty's normal deviate of a chi-squared value.
    whole = (np.cbrt(squared / freedom) - 1 + 2 / (9 * freedom)) / math.sqrt(2 / (9 * freedom))
    worst = np.abs(pulls / np.sqrt(precision.diagonal())).max(axis=1)
    return max(_count_discoveries(whole), _count_discoveries(worst, n_tests=2 * len(precision)))


def _count_discoveries(deviates: Array, n_tests: int = 1) -> int:
    """Benjamini and Hochberg's count, for each row's largest of `n_tests` normal deviates. One row alone is none."""
    tail = -np.sort(-deviates[deviates > normal_deviates(0.95)]).astype(np.float64)
    expected = len(deviates) * n_tests * np.array(list(map(math.erfc, (tail / math.sqrt(2)).tolist()))) / 2
    return int(np.flatnonzero(expected <= _FALSE_DISCOVERIES * np.arange(len(tail))).max(initial=-1) + 1)
