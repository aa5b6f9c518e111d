"""The parts of format 1's model of cells, without their fitting. Nothing here may change."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from odga.findings.blame import RowBlame
from odga.kernels.matrix import Array, product, squared_norms
from odga.stored import stored
from odga.surprise import LinearScale


class Placed(NamedTuple):
    cells: Array
    gaps: Array | None
    islands: Array


@stored("format 1 SecondOpinion")
@dataclass(frozen=True)
class SecondOpinion:
    ruler: LinearScale
    handicap: float
    tail_end: float

    def __call__(self, distances: Array) -> Array:
        steps = self.ruler(distances)
        tail = steps.clip(2, self.tail_end)
        return np.asarray(steps - tail + np.interp(tail, [2, self.tail_end], [2 - self.handicap, 4]))


Rulers = tuple[LinearScale | SecondOpinion | None, ...]


def measured(views: list[Array], rulers: Rulers) -> list[Array]:
    return [ruler(view) if ruler else np.full(len(view), -np.inf) for view, ruler in zip(views, rulers, strict=True)]


@stored("format 1 Straightener")
@dataclass(frozen=True)
class Straightener:
    columns: Array
    origins: Array
    knees: Array
    centres: Array
    spreads: Array
    is_skewed: Array

    def __call__(self, cells: Array) -> Array:
        reach = (cells.take(self.columns, axis=1) - self.origins) / self.knees
        size = np.abs(reach).clip(max=1e18)
        curved, straight = np.copysign(np.log(size + np.sqrt(size * size + 1)), reach), cells.copy()
        straight[:, self.columns] = (curved - self.centres) / self.spreads
        return straight

    def undo(self, straight: Array) -> Array:
        cells = straight.astype(np.float64)
        curved = (cells[:, self.columns] * self.spreads + self.centres).clip(-50, 50)
        cells[:, self.columns] = np.sinh(curved) * self.knees + self.origins
        return cells


@stored("format 1 Neighbourhoods")
@dataclass(frozen=True)
class Neighbourhoods:
    centres: Array
    variances: Array
    islands: Array
    reliefs: Array
    reach: float

    def closest(self, cells: Array, norms: Array) -> tuple[Array, Array]:
        distances = product(cells, np.ascontiguousarray(-2 * self.centres.T))
        distances += squared_norms(self.centres) + self.variances
        crowds, reliefs = distances.argmin(axis=1), self.reliefs[self.islands]
        astray = np.flatnonzero(distances.min(axis=1) + norms > self.reach**2)
        crowds[astray] = ((distances[astray] + norms[astray, None]) / reliefs**2).argmin(axis=1)
        return crowds, np.sqrt(np.maximum(distances[np.arange(len(crowds)), crowds] + norms, 0)) / reliefs[crowds]


@stored("format 1 Families")
@dataclass(frozen=True)
class Families:
    centres: Array
    residual_maps: Array
    doubt: float

    def misfits(self, rows: Placed) -> Array:
        return self._best_fit(rows)[1]

    def blame(self, rows: Placed) -> list[RowBlame]:
        blames = []
        for place, family in enumerate(self._best_fit(rows)[0]):
            [deviations], residual_map = self._deviations(rows, np.array([place]), family), self.residual_maps[family]
            residuals = deviations @ residual_map.astype(np.float64)
            shares, band = np.zeros(len(deviations)), np.tile(deviations + self.centres[family], (3, 1)).astype(float)
            for _ in range(8):
                worst = np.where(shares > 0, 0, np.abs(residuals)).argmax()
                if shares[worst]:
                    break
                shares[worst], deviation = residuals[worst] ** 2, 1 / residual_map[worst, worst]
                band[:, worst] += (np.array([-2, 0, 2]) - residuals[worst]) * deviation
                residuals -= residuals[worst] * deviation * residual_map[worst]
            blames.append(RowBlame(cells=shares, band=band))
        return blames

    def _best_fit(self, rows: Placed) -> tuple[Array, Array]:
        families = (product(rows.cells, -2 * self.centres.T) + squared_norms(self.centres)).argmin(axis=1)
        misfits = np.empty(len(families), np.float32)
        for family in np.unique(families):
            misfits[families == family] = self._misfits(rows, np.flatnonzero(families == family), family)
        doubtful = np.flatnonzero(misfits > self.doubt)
        tries = 1.5 * np.array([self._misfits(rows, doubtful, family) for family in range(len(self.centres))])
        better = tries.min(axis=0) < misfits[doubtful]
        families[doubtful[better]], misfits[doubtful[better]] = tries.argmin(axis=0)[better], tries.min(axis=0)[better]
        return families, misfits

    def _misfits(self, rows: Placed, chosen: Array, family: int) -> Array:
        residuals = product(self._deviations(rows, chosen, family), self.residual_maps[family])
        return np.asarray(np.sqrt(np.sqrt(squared_norms(np.square(residuals)))))

    def _deviations(self, rows: Placed, chosen: Array, family: int) -> Array:
        deviations = rows.cells[chosen] - self.centres[family]
        if rows.gaps is not None:
            absent, residual_map = rows.gaps[chosen], self.residual_maps[family]
            deviations[absent] = 0
            for cell in 4 * np.flatnonzero(absent.any(axis=0)).tolist():
                at = absent[:, cell]
                deviations[at, cell] -= (deviations[at] * residual_map[:, cell]).sum(axis=1) / residual_map[cell, cell]
        return np.asarray(deviations)


@stored("format 1 Span")
@dataclass(frozen=True)
class Span:
    centre: Array
    basis: Array


@stored("format 1 Spans")
@dataclass(frozen=True)
class Spans:
    spans: tuple[Span, ...]

    def misfits(self, rows: Placed) -> Array:
        residuals = np.empty(len(rows.cells))
        for island, span in enumerate(self.spans):
            deviations = rows.cells[rows.islands == island] - span.centre
            explained = squared_norms(product(deviations, span.basis))
            residuals[rows.islands == island] = np.maximum(squared_norms(deviations) - explained, 0)
        return np.asarray(np.sqrt(residuals))

    def blame(self, rows: Placed) -> list[RowBlame]:
        blames = []
        for row, island in zip(rows.cells, rows.islands, strict=True):
            deviation, basis = row - self.spans[island].centre, self.spans[island].basis
            blames.append(RowBlame(cells=np.square(deviation - basis @ (deviation @ basis), dtype=np.float64)))
        return blames
