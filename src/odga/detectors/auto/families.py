"""The interpolation view for tables: how far a row's cells are from those of the closest child.

A family is a k-means cluster of parents. The blend of its rows that best matches all but one of a row's cells is a
ridge regression, and it says what the remaining cell should be. One product with the family's precision matrix does
that for every cell at once.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from odga.detectors.auto.grain import Ridges
from odga.detectors.auto.islands import Placed
from odga.detectors.auto.kinship import find_families
from odga.detectors.auto.minorities import spared_rows
from odga.encode.points import Attributes
from odga.explain.blame import RowBlame
from odga.kernels.matrix import Array, product, squared_norms
from odga.stored import stored

_MOST_FAMILIES = 12
_POOLED_ROWS_PER_CELL = 1.0
_MISFIT_SHARE = 0.05
_DOUBT = 1.25  # times the 90th percentile
_STRANGER = 1.5  # a family that is not the nearest must fit this much better, or the loosest would excuse every row
_FILLING_SWEEPS = 4
_MOST_REPAIRS = 8
_EXCEPTION_SHARE, _FEWEST_EXCEPTIONS = 0.03, 3  # of a family's rows
_HABIT_RESIDUAL = 3.5


class Membership(NamedTuple):
    labels: Array  # the family that each fitted row is a member of, or -1
    weights: Array  # of one member in each family's covariance


@stored("format 1 Families")
@dataclass(frozen=True)
class Families:
    centres: Array
    # For each family, deviations from the centre times this give each cell's residual, in standard deviations.
    residual_maps: Array
    doubt: float = np.inf  # the misfit from which a row tries every family

    @classmethod
    def fit(
        cls, rows: Placed, selected: Array, attributes: Attributes, measured_share: float, rng: np.random.Generator
    ) -> tuple["Families", Array]:
        """The model, and each row's misfit with the row itself left out. Rows come in random order."""
        # Indicators, or a single column, have no curves for more families to follow.
        most = round(_MOST_FAMILIES * measured_share) if np.count_nonzero(rows.cells.any(axis=0)) > 1 else 1
        labels, homes = find_families(rows, selected, max(1, most), rng)
        ridges = Ridges.of(rows.cells, attributes.is_level, measured_share)
        model, membership = cls._learn(rows.cells, labels, homes, ridges)
        misfits = model._best_fit(rows, membership)[1]
        # A second selection: parents whose cells do not fit together would loosen their family.
        spared = spared_rows(rows.cells, attributes.is_indicator, misfits)
        for family in range(len(homes)):
            members = labels == family
            worst = misfits > np.quantile(misfits[members], 1 - _MISFIT_SHARE, method="higher")
            labels[members & worst & ~spared] = -1
        model, membership = cls._learn(model._filled(rows, labels), labels, homes, ridges)
        model = model._with_habits(rows, attributes.is_indicator)
        model = replace(model, doubt=_DOUBT * float(np.quantile(model._best_fit(rows, membership)[1], 0.9)))
        return model, model._best_fit(rows, membership)[1]

    def misfits(self, rows: Placed) -> Array:
        """The 4-norm of each row's residuals: mostly its worst cell, and a little of the others."""
        return self._best_fit(rows)[1]

    def blame(self, rows: Placed) -> list[RowBlame]:
        """Repair the worst cell, then the next. One wrong cell upsets its partners too, but they take no share."""
        families, _ = self._best_fit(rows)
        blames = []
        for row, family in zip(self._filled(rows, families), families, strict=True):
            residual_map = self.residual_maps[family].astype(np.float64)
            residuals = (row - self.centres[family]) @ residual_map
            shares, band = np.zeros(len(row)), np.tile(row.astype(np.float64), (3, 1))
            for _ in range(min(_MOST_REPAIRS, len(row))):
                worst = np.where(shares > 0, 0, np.abs(residuals)).argmax()
                if shares[worst]:
                    break
                shares[worst], deviation = residuals[worst] ** 2, 1 / residual_map[worst, worst]
                band[:, worst] += (np.array([-2, 0, 2]) - residuals[worst]) * deviation
                residuals -= residuals[worst] * deviation * residual_map[worst]
            blames.append(RowBlame(cells=shares, band=band))
        return blames

    @classmethod
    def _learn(cls, cells: Array, labels: Array, homes: Array, ridges: Ridges) -> tuple["Families", Membership]:
        members = [cells[labels == family].astype(np.float64) for family in range(len(homes))]
        centres = np.array([rows.mean(axis=0) for rows in members])
        scatters = np.array([(rows - c).T @ (rows - c) for rows, c in zip(members, centres, strict=True)])
        sizes = np.array([len(rows) for rows in members])
        # A small family borrows from the others on its island.
        borrowed = _POOLED_ROWS_PER_CELL * cells.shape[1]
        share = borrowed / np.bincount(homes, sizes)[homes]
        mixture = (np.eye(len(homes)) + share[:, None] * (homes[:, None] == homes)) / (sizes + borrowed)[:, None]
        covariances = np.tensordot(mixture, scatters, 1)
        maps = _residual_maps(covariances + np.diag(ridges.strict))
        if ridges.is_level.any():
            maps = np.where(ridges.is_level, _residual_maps(covariances + np.diag(ridges.lenient)), maps)
        return cls(centres.astype(np.float32), maps.astype(np.float32)), Membership(labels, np.diag(mixture))

    def _with_habits(self, rows: Placed, is_indicator: Array) -> "Families":
        """Selection may remove every row of a minority. But what many rows do is a habit, and breaks no rule."""
        if not is_indicator.any():
            return self
        families, maps = self._best_fit(rows)[0], self.residual_maps.copy()
        for family in np.unique(families):
            members = np.flatnonzero(families == family)
            residuals = np.sort(np.abs(self._deviations(rows, members, family) @ maps[family][:, is_indicator]), axis=0)
            exceptions = max(_FEWEST_EXCEPTIONS, int(_EXCEPTION_SHARE * len(members)))
            habitual = residuals[max(len(members) - 1 - exceptions, 0)]
            maps[family][:, is_indicator] /= np.maximum(habitual / _HABIT_RESIDUAL, 1)
        return replace(self, residual_maps=maps)

    def _best_fit(self, rows: Placed, own: Membership | None = None) -> tuple[Array, Array]:
        """Each row's family and misfit. A row that fits its nearest family badly tries all the others."""
        families = (product(rows.cells, -2 * self.centres.T) + squared_norms(self.centres)).argmin(axis=1)
        misfits = np.empty(len(families), np.float32)
        order = np.argsort(families.astype(np.uint8), kind="stable")
        for family, chosen in enumerate(np.split(order, np.cumsum(np.bincount(families))[:-1])):
            misfits[chosen] = self._misfits(rows, chosen, family, own)
        doubtful = np.flatnonzero(misfits > self.doubt)
        if len(doubtful) and len(self.centres) > 1:
            tries = np.array([self._misfits(rows, doubtful, family, own) for family in range(len(self.centres))])
            tries *= _STRANGER
            better = tries.min(axis=0) < misfits[doubtful]
            families[doubtful[better]], misfits[doubtful[better]] = (
                tries.argmin(axis=0)[better],
                tries.min(axis=0)[better],
            )
        return families, misfits

    def _misfits(self, rows: Placed, chosen: Array, family: int, own: Membership | None) -> Array:
        deviations = self._deviations(rows, chosen, family)
        residuals = product(deviations, self.residual_maps[family])
        if own is not None:
            self._leave_out(deviations, residuals, own.labels[chosen] == family, family, own.weights[family])
        return np.asarray(np.sqrt(np.sqrt(squared_norms(np.square(residuals, out=residuals)))))

    def _leave_out(self, deviations: Array, residuals: Array, members: Array, family: int, weight: float) -> None:
        """Take each member out of the covariance, by the Sherman-Morrison formula."""
        own = residuals[members]
        leverage = weight * (1 + (deviations[members] * own) @ np.diag(self.residual_maps[family]))
        rest = np.maximum(1 - leverage, 0.01)[:, None]
        residuals[members] = own / np.sqrt(rest * (rest + weight * own**2))

    def _deviations(self, rows: Placed, chosen: Array, family: int) -> Array:
        """From the family's centre, with each gap filled by the value that the row's other cells suggest."""
        deviations = rows.cells.take(chosen, axis=0)
        deviations -= self.centres[family]
        if rows.gaps is not None:
            absent, residual_map = rows.gaps[chosen], self.residual_maps[family]
            deviations[absent] = 0
            holes = [(cell, np.flatnonzero(absent[:, cell])) for cell in np.flatnonzero(absent.any(axis=0))]
            for cell, at in holes * _FILLING_SWEEPS:
                deviations[at, cell] -= (deviations[at] * residual_map[:, cell]).sum(axis=1) / residual_map[cell, cell]
        return np.asarray(deviations)

    def _filled(self, rows: Placed, families: Array) -> Array:
        if rows.gaps is None:
            return rows.cells
        filled = rows.cells.copy()
        for family, centre in enumerate(self.centres):
            members = np.flatnonzero(families == family)
            filled[members] = self._deviations(rows, members, family) + centre
        return filled


def _residual_maps(covariances: Array) -> Array:
    precisions = np.linalg.inv(covariances)
    return np.asarray(precisions / np.sqrt(np.diagonal(precisions, axis1=1, axis2=2))[:, None, :])
