"""How much a verdict on one row says about another."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from odga.encode.normal_scores import NormalScores
from odga.encode.points import Points
from odga.kernels.matrix import Array, empty_sparse, product, squared_distances
from odga.stored import stored
from odga.verdicts.traits import Traits

_MOST_AXES = 64
_LEAST_VARIANCE = 0.05
_LEARNT_SHARE = 0.7  # of the columns' weight. The rest stays even, since a few verdicts single out columns by chance.
# The rest is the file format. Positions lie on a grid, so that a sum over any number of verdicts is one look-up.
_BINS, _REACH = 256, 6.0
_RANK_WEIGHT, _SIZE_WEIGHT = 0.55, 0.3


class Coordinates(NamedTuple):
    """Rows in the kernel's own coordinates."""

    traits: Traits
    bins: Array  # columns by rows
    whitened: Array  # rows by axes
    profiles: Array  # rows by measures: which views are more surprised than the others


@stored("verdict kernel")
@dataclass(frozen=True)
class Kernel:
    """A sum of likenesses: column by column, of whole rows, of their words, and of what the views said of them."""

    ranks: NormalScores
    shares: Array  # columns by bins: of the ordinary rows
    centre: Array
    axes: Array  # they whiten the ordinary rows' positions
    column_weight: float = 1.45
    column_growth: float = 0.2  # together, n columns weigh n to this power times as much as one
    column_width: float = 0.7
    tie_weight: float = 0.2
    tie_width: float = 0.03
    rarity_power: float = 0.85
    row_weight: float = 0.8
    row_width: float = 1.35
    key_weight: float = 2.0
    bag_weight: float = 2.8
    view_weight: float = 0.8
    profile_weight: float = 0.35
    profile_width: float = 0.15
    score_weight: float = 0.035
    column_factors: Array | None = None  # learnt from the verdicts; their mean is 1

    @classmethod
    def fit(cls, ordinary: Array) -> "Kernel":
        cells = np.nan_to_num(ordinary)
        ranks = NormalScores.of_ranks(_as_points(cells))
        positions = _positions(cells, ranks)
        shares = _histograms(_binned(positions), np.full(len(cells), 1 / len(cells)))
        centre = positions.mean(axis=0)
        _, lengths, axes = np.linalg.svd((positions - centre) / np.sqrt(len(cells)), full_matrices=False)
        lengths, axes = lengths[:_MOST_AXES], axes[:_MOST_AXES]
        axes = axes.T / np.sqrt((np.square(lengths) + _LEAST_VARIANCE) * len(lengths))
        return cls(ranks, shares, centre, axes.astype(np.float32))

    def place(self, rows: Traits) -> Coordinates:
        positions = _positions(rows.cells, self.ranks)
        return Coordinates(
            rows, _binned(positions), product(positions - self.centre, self.axes), _profiles(rows.surprises)
        )

    def between(self, judged: Coordinates) -> Array:
        """At [i, j]: what the verdict on row j says about row i."""
        commonness, emphasis = (np.take_along_axis(each, judged.bins, 1) for each in (self._commonness, self._emphasis))
        likeness = self._across_columns(judged, judged) - (commonness * emphasis).sum(axis=0)
        for bins, weights in zip(judged.bins, emphasis, strict=True):
            likeness += self._closeness[bins].take(bins, axis=1) * weights
        return np.asarray(likeness)

    def column_effects(self, judged: Coordinates, weights: Array) -> Array:
        """Columns by bins: the likeness in each column, summed over the judged rows with these weights."""
        masses = _histograms(judged.bins, weights) * self._emphasis
        return np.asarray(masses @ self._closeness - (masses * self._commonness).sum(axis=1, keepdims=True))

    def refocused(self, judged: Coordinates, weights: Array) -> "Kernel":
        """Each column weighs by how much of the regression with these weights it carries."""
        carried = np.maximum(np.take_along_axis(self.column_effects(judged, weights), judged.bins, 1) @ weights, 1e-9)
        factors = 1 - _LEARNT_SHARE + _LEARNT_SHARE * len(carried) * carried / carried.sum()
        return replace(self, column_factors=factors.astype(np.float32))

    def weighted_sum(self, rows: Coordinates, judged: Coordinates, weights: Array, column_effects: Array) -> Array:
        """For each row, the sum of its likenesses to the judged rows."""
        by_column = np.take_along_axis(column_effects, rows.bins, axis=1).sum(axis=0, dtype=np.float64)
        return np.asarray(by_column + np.einsum("ij,j->i", self._across_columns(rows, judged), weights))

    def _across_columns(self, rows: Coordinates, judged: Coordinates) -> Array:
        these, those, n_cells = rows.traits, judged.traits, len(self.shares)
        weight = np.float32(self.row_weight if n_cells else 0)
        for own, other in zip(these.keys.T, those.keys.T, strict=True):
            shares_key = (own[:, None] == other) & (other != 0)
            weight = weight + shares_key * np.float32(self.key_weight / these.keys.shape[1])
        likeness = weight * np.exp(squared_distances(rows.whitened, judged.whitened) / -self.row_width)
        likeness += product(self._strangeness(rows), self._strangeness(judged).T)
        if rows.profiles.shape[1]:
            gaps = squared_distances(rows.profiles, judged.profiles)
            likeness += self.profile_weight * np.exp(gaps / -self.profile_width)
        if those.bag.nnz:  # Beside cells, it counts as about one more column.
            likeness += self.bag_weight / (1 + n_cells) * these.cosines(those).toarray()
        return np.asarray(likeness)

    def _strangeness(self, rows: Coordinates) -> Array:
        """Its products teach which view to trust more than the others, and how far to trust the score."""
        parts = rows.profiles * np.sqrt(self.view_weight), rows.traits.scores.clip(0, 2) * np.sqrt(self.score_weight)
        return np.column_stack(parts).astype(np.float32)

    @cached_property
    def _closeness(self) -> Array:
        """Bins by bins. The very same value, such as a code, says more than a near one."""
        grid = np.linspace(-_REACH, _REACH, _BINS, dtype=np.float32)
        gaps = np.abs(grid[:, None] - grid)
        return np.asarray(np.exp(gaps / -self.column_width) + self.tie_weight * np.exp(gaps / -self.tie_width))

    @cached_property
    def _commonness(self) -> Array:
        """Columns by bins: the mean closeness to ordinary rows, which is what chance would give."""
        return np.asarray(self.shares @ self._closeness)

    @cached_property
    def _emphasis(self) -> Array:
        """Columns by bins. To share a rare value says more than to share a common one."""
        weight = self.column_weight * max(len(self.shares), 1) ** (self.column_growth - 1)
        factors = 1 if self.column_factors is None else self.column_factors[:, None]
        return np.asarray(weight * factors / (0.25 + 5 * self._commonness) ** self.rarity_power)


def _positions(cells: Array, ranks: NormalScores) -> Array:
    """Ranks tell ordinary values apart, and sizes extreme ones."""
    return np.asarray(_RANK_WEIGHT * ranks(_as_points(cells)).cells + _SIZE_WEIGHT * np.arcsinh(cells))


def _profiles(surprises: Array) -> Array:
    # In C order, so that a lone row is summed as it is in a batch.
    sizes, n_measures = np.arcsinh(surprises, order="C"), max(surprises.shape[1], 1)
    return np.asarray((sizes - sizes.sum(axis=1, keepdims=True) / n_measures) / np.sqrt(n_measures), np.float32)


def _as_points(cells: Array) -> Points:
    return Points(cells, None, empty_sparse((len(cells), 1)), None)


def _binned(positions: Array) -> Array:
    steps = (positions.T.clip(-_REACH, _REACH) + _REACH) * ((_BINS - 1) / (2 * _REACH))
    return np.ascontiguousarray(np.rint(steps), np.uint8)


def _histograms(bins: Array, weights: Array) -> Array:
    sums = np.zeros((len(bins), _BINS), np.float32)
    np.add.at(sums, (np.arange(len(bins))[:, None], bins), weights.astype(np.float32))
    return sums
