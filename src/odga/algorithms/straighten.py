"""Taking logarithms where a column asks for them, so that ratios and products become straight lines."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from odga.kernels.matrix import Array

_REACH = 2.3  # standard deviations: the shape is judged from the 1st to the 99th percentile
_KNEES = (0.3, 0.1, 0.03, 0.01, 0.003)
_LEAST_MISFIT = 0.02
_LEAST_GAIN = 0.35
_FEWEST_ROWS = 50


@dataclass(frozen=True)
class Straightener:
    """Some columns become `(asinh((cell - origin) / knee) - centre) / spread`; the others stay as they are."""

    columns: Array
    origins: Array
    knees: Array
    centres: Array
    spreads: Array

    @classmethod
    def fit(cls, cells: Array, measured: Array) -> "Straightener":
        """Bend each `measured` column whose quantiles then lie much closer to those of a normal distribution."""
        columns = np.flatnonzero(measured & (len(cells) >= _FEWEST_ROWS))
        normal = np.linspace(-_REACH, _REACH, 41)
        ordered = np.sort(cells[:, columns].T, axis=1).astype(np.float64)
        shape = ordered[:, np.rint(ndtr(normal) * (len(cells) - 1)).astype(int)]
        edge = len(cells) // 200
        steps = np.diff(shape, axis=1)
        # A knee below the step of a column of counts would only blow up the step from 0 to 1.
        finest = np.where(steps > 0, steps, np.inf).min(axis=1).clip(max=1)
        ends = (ordered[:, edge], shape[:, len(normal) // 2], ordered[:, -1 - edge])
        origins = np.repeat(ends, len(_KNEES), axis=0)
        knees = np.tile(np.maximum(np.outer(_KNEES, np.ptp(shape, axis=1)), finest), (len(ends), 1))
        misfits = _misfit(np.arcsinh((shape - origins[..., None]) / knees[..., None]), normal)
        as_it_is = _misfit(shape, normal)
        bent = np.flatnonzero((as_it_is > _LEAST_MISFIT) & (misfits.min(axis=0) < _LEAST_GAIN * as_it_is))
        best = misfits.argmin(axis=0)[bent]
        origin, knee = origins[best, bent], knees[best, bent]
        curved = np.arcsinh((ordered[bent] - origin[:, None]) / knee[:, None])
        parameters = origin, knee, curved[:, len(cells) // 2], curved.std(axis=1)
        return cls(columns[bent], *(values.astype(np.float32) for values in parameters))

    def __call__(self, cells: Array) -> Array:
        if not len(self.columns):
            return cells
        reach = (cells.take(self.columns, axis=1) - self.origins) / self.knees
        size = np.abs(reach).clip(max=1e18)
        # This is asinh, which NumPy does not vectorise on most processors.
        curved = np.copysign(np.log(size + np.sqrt(size * size + 1)), reach)
        straight = cells.copy()
        straight[:, self.columns] = (curved - self.centres) / self.spreads
        return straight

    def undo(self, straight: Array) -> Array:
        cells = straight.astype(np.float64)
        curved = (cells[:, self.columns] * self.spreads + self.centres).clip(-50, 50)
        cells[:, self.columns] = np.sinh(curved) * self.knees + self.origins
        return cells


def _misfit(shapes: Array, normal: Array) -> Array:
    """The share of each shape's variance that a straight line against `normal` leaves over."""
    centred = shapes - shapes.mean(axis=-1, keepdims=True)
    return np.asarray(1 - (centred @ normal) ** 2 / (np.square(centred).sum(axis=-1) * (normal @ normal) + 1e-300))


def halfway(cells: Array, straight: Array) -> Array:
    """Between a column as it is and its logarithm: a long tail still counts, but does not drown the other columns."""
    return cells if straight is cells else (cells + straight) * np.float32(0.5)
