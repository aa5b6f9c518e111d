"""The centre and spread of measurements, unmoved by absurd cells."""

import numpy as np

from odga.kernels.matrix import Array

# Cells say nothing of their column's spread if they lie this many times further out than nine in ten others,
# or beyond a gap of the second ratio.
_ABSURD_RATIO = 20
_GAP_RATIO = 2.1
_FEWEST_CELLS = 20
# Without any spread to go by, a value that differs by its own size counts like any rare value.
_CONSTANT_SPREAD = 0.25
# Columns whose spreads mostly lie within this factor are taken to have one unit.
_ONE_UNIT_RATIO = 100


def quantiles(ordered: Array, counts: Array, share: float, skipped: Array | int = 0) -> Array:
    """From each sorted row, the value at `share` of the `counts` values that follow the `skipped` ones."""
    places = skipped + (share * np.maximum(counts - 1, 0)).astype(np.int64)
    found = ordered[np.arange(len(ordered)), np.minimum(places, ordered.shape[1] - 1)]
    return np.where(counts > 0, found, 0.0)


def standard_deviations(ordered: Array, centres: Array) -> Array:
    """Of each row of `ordered`, which holds one column's values with NaN for the absent ones."""
    deviations = ordered - centres[:, None]
    sizes = np.sort(np.abs(deviations), axis=1)
    moved = np.count_nonzero(sizes > 0, axis=1)
    unit = quantiles(sizes, moved, 0.9, np.count_nonzero(sizes == 0, axis=1))
    varies = (moved >= np.clip(np.count_nonzero(sizes >= 0, axis=1) - 1, 1, 2)) & np.isfinite(unit)
    # In this unit no square can overflow.
    deviations /= np.where(varies, unit, 1)[:, None]
    sane = np.abs(deviations) <= _sane_reach(sizes / np.where(varies, unit, 1)[:, None], moved)[:, None]
    deviations[~sane] = 0
    counts = np.maximum(sane.sum(axis=1), 1)
    variances = np.square(deviations).sum(axis=1) / counts - np.square(deviations.sum(axis=1) / counts)
    spreads = np.where(varies, np.sqrt(np.maximum(variances, 0)) * unit, _CONSTANT_SPREAD * np.abs(centres))
    return np.where(spreads > 0, spreads, 1.0)


def _sane_reach(sizes: Array, counts: Array) -> Array:
    """`sizes` are sorted, and 1 is the size that nine in ten stay within."""
    # Among a handful of values, wide gaps come by chance.
    patience = np.maximum(_FEWEST_CELLS / np.maximum(counts, 1), 1) ** 2
    before_gap = (sizes[:, :-1] >= 1) & (sizes[:, 1:] > _GAP_RATIO * patience[:, None] * sizes[:, :-1])
    return np.asarray(np.minimum(sizes[:, :-1].min(axis=1, where=before_gap, initial=np.inf), _ABSURD_RATIO * patience))


def in_one_unit(spreads: Array) -> Array:
    """Pull the spreads of very many columns together. In a spectrum or an embedding, the quiet columns are noise."""
    low, shared, high = np.quantile(spreads, [0.25, 0.75, 0.9])
    return np.hypot(spreads, shared) if high < _ONE_UNIT_RATIO * low else spreads
