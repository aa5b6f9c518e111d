"""Placing combined surprises on the common scale, so that the fence lies where a table's ordinary rows end."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.threshold import GAP_RATIO, automatic_threshold
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE, LinearScale

_LEAST_STEP = 0.6  # the views of a table seldom agree, so their weighted sum spreads less than each
_EARLIEST_END, _LATEST_END = 2.0, 4.5
_FEWEST_UNLIKELY = 4
_MISSED = 4  # the tests are strict, so there are about this many times as many outliers as they find
_FEWEST_MINORITY_ROWS = 12
_MINORITY_SHARE = 0.8


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """The median row gets 0, the 90th percentile 1, and the `end` of the ordinary rows the fence."""

    scale: LinearScale
    end: float  # on that scale

    @classmethod
    def fit(cls, combined: Array, n_unlikely: int, rank_scores: Array | None) -> "Calibration":
        """Ordinary rows end at a gap, or sooner if tests have found `n_unlikely` rows.

        `rank_scores` are the normal deviates of each column's ranks, if the rows are those of a table.
        """
        scale = LinearScale.fit(combined, 1 if rank_scores is None else _LEAST_STEP)
        steps = scale(combined)
        end = min(automatic_threshold(steps), _LATEST_END)
        if rank_scores is not None:
            end = max(end, _end_of_minorities(steps, rank_scores))
        # Plain errors pass the tests too, and must not take ordinary rows along.
        if n_unlikely >= max(_FEWEST_UNLIKELY, 2 * np.sum(steps > end)):
            end = float(np.clip(np.sort(steps)[-_MISSED * n_unlikely - 1 :][:2].mean(), _EARLIEST_END, end))
        return cls(scale, end)

    def __call__(self, combined: Array) -> Array:
        steps = self.scale(combined)
        return np.asarray(steps + (FENCE - self.end) * ((steps - 1) / (self.end - 1)).clip(0, 1))


def _end_of_minorities(steps: Array, rank_scores: Array) -> float:
    """Where most rows share a value, the others are a minority, such as a small country or the wet days."""
    differs = rank_scores != 0
    counts = differs.sum(axis=0)
    minorities = differs[:, (counts >= _FEWEST_MINORITY_ROWS) & (counts < len(steps) / 2)]
    return GAP_RATIO * max((float(np.quantile(steps[rows], _MINORITY_SHARE)) for rows in minorities.T), default=0)
