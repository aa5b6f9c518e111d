"""Taking logarithms where a column asks for them, so that ratios and products become straight lines."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from odga.detectors.auto.products import product_columns
from odga.kernels.matrix import Array
from odga.stored import stored

_REACH = 2.3  # standard deviations: the shape is judged from the 1st to the 99th percentile
_KNEES = (0.3, 0.1, 0.03, 0.01, 0.003)
_LEAST_MISFIT = 0.02
_LEAST_GAIN = 0.35
_FEWEST_ROWS = 50
_PRODUCT_ROWS = 1024
_PRODUCT_KNEE = 0.05  # of a small value in the column: above that, the curve is a true logarithm


@stored("format 1 Straightener")
@dataclass(frozen=True)
class Straightener:
    """Some columns become `(asinh((cell - origin) / knee) - centre) / spread`; the others stay as they are."""

    columns: Array
    origins: Array
    knees: Array
    centres: Array
    spreads: Array
    is_skewed: Array  # by cell

    @classmethod
    def fit(cls, cells: Array, measured: Array, zeros: Array) -> "Straightener":
        """Bend the `measured` columns that are skewed or take part in a product.

        `zeros` is where each column has its 0. Rows come in random order.
        """
        origins, knees = _curves_against_skew(cells, measured & (len(cells) >= _FEWEST_ROWS))
        is_skewed = knees > 0
        unskewed = cls._of(cells, origins, knees, is_skewed)
        judged = cells[:_PRODUCT_ROWS]
        factors = product_columns(unskewed(judged), judged - zeros, measured) if measured.any() else np.empty(0, int)
        for column in factors:
            sizes = cells[:, column] - zeros[column]
            origins[column], knees[column] = zeros[column], _PRODUCT_KNEE * np.quantile(sizes[sizes > 0], 0.01)
        return cls._of(cells, origins, knees, is_skewed) if len(factors) else unskewed

    @classmethod
    def _of(cls, cells: Array, origins: Array, knees: Array, is_skewed: Array) -> "Straightener":
        columns = np.flatnonzero(knees)
        curved = np.arcsinh((cells[:, columns] - origins[columns]) / knees[columns])
        parameters = origins[columns], knees[columns], np.median(curved, axis=0), curved.std(axis=0)
        origins, knees, centres, spreads = (values.astype(np.float32) for values in parameters)
        return cls(columns, origins, knees, centres, spreads, is_skewed)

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

    def halfway(self, cells: Array, straight: Array) -> Array:
        """Between a skewed column and its logarithm: a long tail still counts, but does not drown the others."""
        return cells + (straight - cells) * (self.is_skewed * np.float32(0.5)) if self.is_skewed.any() else cells

    def undo(self, straight: Array) -> Array:
        cells = straight.astype(np.float64)
        curved = (cells[:, self.columns] * self.spreads + self.centres).clip(-50, 50)
        cells[:, self.columns] = np.sinh(curved) * self.knees + self.origins
        return cells


def _curves_against_skew(cells: Array, measured: Array) -> tuple[Array, Array]:
    """Each column's origin and knee, if its quantiles then lie much closer to a normal distribution's; or else 0."""
    normal = np.linspace(-_REACH, _REACH, 41)
    ordered = np.sort(cells[:, measured].T, axis=1).astype(np.float64)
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
    best, curves = misfits.argmin(axis=0)[bent], np.zeros((2, len(measured)))
    curves[:, np.flatnonzero(measured)[bent]] = origins[best, bent], knees[best, bent]
    return curves[0], curves[1]


def _misfit(shapes: Array, normal: Array) -> Array:
    """The share of each shape's variance that a straight line against `normal` leaves over."""
    centred = shapes - shapes.mean(axis=-1, keepdims=True)
    return np.asarray(1 - (centred @ normal) ** 2 / (np.square(centred).sum(axis=-1) * (normal @ normal) + 1e-300))
