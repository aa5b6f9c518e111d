"""How much a verdict on one row says about another."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from odga.detectors.auto.verdicts.traits import Traits
from odga.kernels.matrix import Array, product, squared_distances
from odga.stored import stored

_QUANTILES = 127
_MOST_AXES = 64
_LEAST_VARIANCE = 0.05
_BINS, _REACH = 256, 4.0  # Positions lie on a grid, so that a sum over any number of verdicts is one look-up.


class Placed(NamedTuple):
    """Rows in the kernel's own coordinates."""

    traits: Traits
    bins: Array  # columns by rows
    whitened: Array  # rows by axes


@stored("verdict kernel")
@dataclass(frozen=True)
class Kernel:
    """A sum of likenesses: column by column, of whole rows, of words and rare cells, and of scores."""

    quantiles: Array  # of each cell among ordinary rows
    centre: Array
    axes: Array  # they whiten the ordinary rows' positions
    column_weight: float = 1.2
    column_width: float = 0.4
    rarity_power: float = 0.9
    row_weight: float = 0.45
    row_width: float = 1.2
    key_weight: float = 1.5
    bag_weight: float = 1.0
    score_weight: float = 0.02

    @classmethod
    def fit(cls, ordinary: Array) -> "Kernel":
        cells = np.nan_to_num(ordinary)
        picked = ((np.arange(_QUANTILES) + 0.5) / _QUANTILES * len(cells)).astype(np.int64)
        kernel = cls(np.ascontiguousarray(np.sort(cells, axis=0)[picked].T), np.empty(0), np.empty((0, 0)))
        positions = kernel._positions(cells)
        centre = positions.mean(axis=0)
        _, lengths, axes = np.linalg.svd((positions - centre) / np.sqrt(len(cells)), full_matrices=False)
        lengths, axes = lengths[:_MOST_AXES], axes[:_MOST_AXES]
        scaled = axes.T / np.sqrt((np.square(lengths) + _LEAST_VARIANCE) * len(lengths))
        return replace(kernel, centre=centre, axes=scaled.astype(np.float32))

    def place(self, rows: Traits) -> Placed:
        positions = self._positions(rows.cells)
        return Placed(rows, _binned(positions.T), product(positions - self.centre, self.axes))

    def between(self, judged: Placed) -> Array:
        """At [i, j]: what the verdict on row j says about row i."""
        by_column = np.zeros((len(judged.traits),) * 2, np.float32)
        for bins, common in zip(judged.bins, self._commonness, strict=True):
            by_column += (self._closeness[bins][:, bins] - common[bins]) * self._emphasis(common[bins])
        return by_column + self._whole_rows(judged, judged)

    def column_effects(self, judged: Placed, weights: Array) -> Array:
        """Columns by bins: the first likeness, summed over the judged rows with these weights."""
        masses = np.zeros_like(self._commonness)
        np.add.at(masses, (np.arange(len(masses))[:, None], judged.bins), weights)
        masses *= self._emphasis(self._commonness)
        return np.asarray(masses @ self._closeness - (masses * self._commonness).sum(axis=1, keepdims=True))

    def weighted_sum(self, rows: Placed, judged: Placed, weights: Array, column_effects: Array) -> Array:
        by_column = np.take_along_axis(column_effects, rows.bins, axis=1).sum(axis=0, dtype=np.float64)
        return np.asarray(by_column + np.einsum("ij,j->i", self._whole_rows(rows, judged), weights))

    def _whole_rows(self, rows: Placed, judged: Placed) -> Array:
        these, those = rows.traits, judged.traits
        likeness = squared_distances(rows.whitened, judged.whitened)
        np.exp(likeness / -self.row_width, out=likeness)
        weight = np.float32(self.row_weight if len(self.quantiles) else 0)
        for own, other in zip(these.keys.T, those.keys.T, strict=True):
            weight = weight + ((own[:, None] == other) & (other != 0)) * np.float32(
                self.key_weight / these.keys.shape[1]
            )
        likeness *= weight
        likeness += np.outer(self.score_weight * _strangeness(these), _strangeness(those))
        if those.bag.nnz:
            # Beside cells, it counts as about one more column.
            likeness += self.bag_weight / (1 + len(self.quantiles) / 2) * these.cosines(those).toarray()
        return likeness

    def _positions(self, cells: Array) -> Array:
        """Half rank, which tells ordinary values apart, and half size, which tells extreme ones apart."""
        positions = np.arcsinh(cells.T, order="C") / 2
        for position, column, quantiles in zip(positions, cells.T, self.quantiles, strict=True):
            position += (quantiles.searchsorted(column, "left") + quantiles.searchsorted(column, "right")) / len(
                quantiles
            ) - 1
        return np.asarray(positions.T.clip(-_REACH, _REACH))

    def _emphasis(self, commonness: Array) -> Array:
        """To share a rare value says more than to share a common one."""
        return np.asarray(
            self.column_weight / max(len(self.quantiles), 1) / (0.25 + 5 * commonness) ** self.rarity_power
        )

    @cached_property
    def _closeness(self) -> Array:
        grid = np.linspace(-_REACH, _REACH, _BINS, dtype=np.float32)
        return np.asarray(np.exp(np.abs(grid[:, None] - grid) / -self.column_width))

    @cached_property
    def _commonness(self) -> Array:
        """Columns by bins: the mean closeness to ordinary rows."""
        shares = np.zeros((len(self.quantiles), _BINS), np.float32)
        bins = _binned(self._positions(self.quantiles.T).T)
        np.add.at(shares, (np.arange(len(bins))[:, None], bins), 1 / self.quantiles.shape[1])
        return np.asarray(shares @ self._closeness)


def _binned(positions: Array) -> Array:
    return np.asarray(np.rint((positions + _REACH) * ((_BINS - 1) / (2 * _REACH))), np.uint8)


def _strangeness(rows: Traits) -> Array:
    return np.asarray(rows.scores.clip(0, 2), np.float32)
