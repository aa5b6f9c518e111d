"""Placing combined surprises on the common scale, so that the fence lies where a table's ordinary rows end."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.threshold import GAP_RATIO, automatic_threshold
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE, LinearScale

_LEAST_STEP = 0.6  # the views of a table seldom agree, so their weighted sum spreads less than each
_EARLIEST_END, _LATEST_END = 2.0, 4.5
_SOONER = 1.2  # normal scores shorten the tails, so a gap counts sooner than among plain distances
_FEWEST_UNLIKELY = 4
_MISSED = 4  # the tests are strict, so there are about this many times as many outliers as they find
# No real table follows the tests' model, so beyond this share of its rows their count is not multiplied.
_MOST_BLENDING_SHARE = 0.025
_MINORITY_ROWS, _MINORITY_SHARE = (3, 12), 0.03  # fewer rows may be errors
_ORDINARY_SHARE = 0.8  # of a minority
_MINORITY_REACH = 3  # times its median. Outliers differ from the median too, and may be a large part of a minority.


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """The median row gets 0, the 90th percentile 1, and the `end` of the ordinary rows the fence."""

    scale: LinearScale
    end: float  # on that scale

    @classmethod
    def fit(cls, combined: Array, n_unlikely: int, differs: Array | None = None, n_extreme: int = 0) -> "Calibration":
        """Ordinary rows end at a gap, or sooner if tests have found `n_unlikely` rows.

        If the rows are those of a table, `differs` says for each cell whether it differs from its column's median,
        and `n_extreme` of them are flagged for one cell.
        """
        scale = LinearScale.fit(combined, 1 if differs is None else _LEAST_STEP)
        steps = scale(combined)
        end = min(automatic_threshold(steps * _SOONER) / _SOONER, _LATEST_END)
        # Plain errors pass the tests too, and must not take ordinary rows along.
        do_blend_in = n_unlikely >= max(_FEWEST_UNLIKELY, 2 * int(np.sum(steps > end)))
        count = _MISSED * n_unlikely
        if differs is not None:
            end = max(end, _end_of_minorities(steps, differs))
            most = max(int(_MOST_BLENDING_SHARE * len(steps)), n_unlikely) - n_extreme
            count = min(count, max(most, 2 * _FEWEST_UNLIKELY))
        if do_blend_in:
            end = float(np.clip(np.sort(steps)[-count - 1 :][:2].mean(), _EARLIEST_END, end))
        return cls(scale, end)

    def __call__(self, combined: Array) -> Array:
        steps = self.scale(combined)
        return np.asarray(steps + (FENCE - self.end) * ((steps - 1) / (self.end - 1)).clip(0, 1))


def _end_of_minorities(steps: Array, differs: Array) -> float:
    """Where most rows share a value, the others are a minority, such as a small country or the wet days."""
    counts = differs.sum(axis=0)
    minorities = differs[
        :, (counts >= np.clip(_MINORITY_SHARE * len(steps), *_MINORITY_ROWS)) & (counts < len(steps) / 2)
    ]
    quantiles = (np.quantile(steps[rows], [0.5, _ORDINARY_SHARE]) for rows in minorities.T)
    return GAP_RATIO * float(max((min(far, _MINORITY_REACH * max(middle, 1)) for middle, far in quantiles), default=0))
