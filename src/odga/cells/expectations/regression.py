"""Each column from all the others at once. One precision matrix holds every such regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, USUAL, Expectation, Facts, Reading, misfit_of
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, TAIL, Misses, Scale, spread_of
from odga.cells.search import Search
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import places_among
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.wording import joined, rounded_outward, shortened

MOST_FEATURES, _MOST_LEVELS, _MOST_ROWS = 300, 40, 4096
_RIDGE, _WORTHWHILE = 0.2, 0.9  # The latter is the share of a column's variance that a regression may leave.


@stored("regressor")
@dataclass(frozen=True)
class Regressor:
    """One column as features: its number without the far ends, and a mark for each of its frequent levels."""

    column: str
    scale: Scale | None
    ends: Array  # on the scale, and then in the column's own units
    levels: Array  # sorted hashes; 0 is the blank
    names: pl.Series  # of the levels of a category

    def features(self, rows: CellRows) -> Array:
        """Features by rows. NaN for a number that is missing."""
        marks = self.levels[:, None] == rows.keys(self.column) if len(self.levels) else np.empty((0, len(rows)))
        return np.vstack([self._scaled(rows).clip(*self.ends[:2]), marks]) if self.scale else marks

    def doubts(self, rows: CellRows) -> Array:
        """The variance of its number's feature: 1 if that is missing, or the square of what was cut off a far one."""
        scaled = self._scaled(rows)
        return np.where(np.isnan(scaled), 1, (scaled - scaled.clip(*self.ends[:2])) ** 2)

    def _scaled(self, rows: CellRows) -> Array:
        assert self.scale
        return self.scale.of(rows, self.column)


@stored("regressed")
@dataclass(frozen=True)
class Regressed:
    regressor: Regressor
    first: int  # among the predictions
    spread: float
    left: float  # the share of the variance
    misses: Misses
    partners: tuple[str, ...]  # those that tell most


@stored("regression")
@dataclass(frozen=True)
class Regression(Expectation):
    family, kind = "others", CellKind.MISFIT

    regressors: tuple[Regressor, ...]
    means: Array
    weights: Array  # features by predictions
    offsets: Array
    targets: dict[str, Regressed]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.targets)

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return self.kind if rows.is_measured(column) else CellKind.DEPENDENCY

    def consulted_for(self, column: str) -> tuple[str, ...]:
        return self.targets[column].partners

    def read(self, rows: CellRows, column: str) -> Reading:
        target = self.targets[column]
        # A column is predicted from the others alone, so a value that is tried changes nothing.
        predicted = rows.shared(
            id(self), (), self._predicted, slice(target.first, target.first + _width(target.regressor) + 1)
        )
        common: Facts = {"left": target.left, "lacking": predicted[:, -1]}
        return (_of_level if target.regressor.scale is None else _of_number)(target, predicted, rows, common)

    def _predicted(self, rows: CellRows) -> Array:
        """For each target its predictions, and then the variance that missing and far cells add to the first."""
        features = np.vstack([regressor.features(rows) for regressor in self.regressors], dtype=np.float64)
        np.copyto(features, self.means[:, None], where=np.isnan(features))
        predicted = self.weights.T @ features
        predicted += (self.offsets - self.means @ self.weights)[:, None]
        firsts = np.array([target.first for target in self.targets.values()])
        lasts = firsts + [_width(target.regressor) for target in self.targets.values()]
        predicted[lasts] = _added_variances(self.regressors, self.weights[:, firsts], _doubts(self.regressors, rows))
        return np.asarray(predicted.T)


def _doubts(regressors: Sequence[Regressor], rows: CellRows) -> Array:
    return np.vstack([np.empty((0, len(rows))), *(each.doubts(rows) for each in regressors if each.scale)])


def _added_variances(regressors: Sequence[Regressor], weights: Array, doubts: Array) -> Array:
    """The numbers come first among the regressors."""
    starts = np.cumsum([0, *(1 + len(each.levels) for each in regressors if each.scale)])[:-1]
    return np.asarray(weights[starts].T ** 2 @ doubts)


def _width(regressor: Regressor) -> int:
    return 1 if regressor.scale else len(regressor.levels)


def _of_number(target: Regressed, predicted: Array, rows: CellRows, common: Facts) -> Reading:
    scale, name, centre = target.regressor.scale, target.regressor.column, predicted[:, 0]
    assert scale
    scaled, spread = scale.of(rows, name), np.sqrt(target.spread**2 + predicted[:, -1])
    misses = (scaled - centre) / spread

    def facts() -> Facts:
        own = {"spread": spread * target.misses.unit, "distance": np.abs(scaled - centre), "centre": np.abs(centre)}
        return {**target.misses.facts(misses), **common, **own, "outward": np.abs(scaled) - np.abs(centre)}

    def remark(row: int) -> Remark:
        width, column, extremes = USUAL * target.misses.unit * spread[row], rows.column(name), target.regressor.ends[2:]
        ends = scale.possible(scale.backward([centre[row] - width, centre[row] + width]).clip(*extremes))
        ends = np.rint(ends) if column.role == "date" else rounded_outward(*ends, *extremes)
        usual, side = " to ".join(dict.fromkeys(map(column.show, ends))), "above" if misses[row] > 0 else "below"
        words = f"the other cells, above all {joined(target.partners)}, suggest {usual}"
        if ends[0] == ends[1] == rows.numbers(name)[row] and abs(scaled[row] - centre[row]) > width:  # past all values
            further = ("earlier", "later") if column.role == "date" else ("less", "more")
            words, usual = f"{words.removesuffix(usual)}even {further[side == 'below']}", ""
        return Remark(words, f"far {side} what the other cells suggest", usual, side)

    return Reading(target.misses.misfit(misses), facts, remark)


def _of_level(target: Regressed, predicted: Array, rows: CellRows, common: Facts) -> Reading:
    regressor, chances = target.regressor, predicted[:, :-1]
    keys = rows.keys(regressor.column)
    places, best = places_among(regressor.levels, keys), chances.argmax(axis=1)
    own, top = (np.take_along_axis(chances, each[:, None], 1)[:, 0] for each in (places, best))
    margins = np.where((keys == 0) | (places < 0), np.nan, top - own)
    rarity = misfit_of(target.misses.beyond(margins) / target.misses.ranks[-1])
    misfit = np.where(2 * margins > 1, np.maximum(rarity, ODD * margins / np.sqrt(target.left)), margins * USUAL)

    def facts() -> Facts:
        figures = {
            "own level": own,
            "best level": top,
            "margin": margins,
            "rarity": rarity,
            "breaks firm rule": (misfit > FEW_ROWS * ODD) & (target.misses.beyond(margins) <= FEW_ROWS),
        }
        return {**common, **figures, "levels": len(regressor.levels), "margins beyond": target.misses.beyond(margins)}

    def remark(row: int) -> Remark:
        usual = shortened(regressor.names[int(best[row])] or "")
        words = f"the other cells, above all {joined(target.partners)}, are those of {usual or 'a blank'}"
        return Remark(words, "does not fit the other cells", usual)

    def proposal() -> pl.Series:
        return regressor.names.gather(best).set(pl.Series(margins == 0), None)

    return Reading(misfit, facts, remark, proposal, is_direct=False)


class _Solution:
    """Every feature's regression on those of the other columns."""

    def __init__(self, blocks: list[Array]) -> None:
        features, self.edges = np.hstack(blocks), np.cumsum([0, *(block.shape[1] for block in blocks)])
        self.is_missing, trust = np.isnan(features), np.ones(len(features))
        self.means = np.nansum(features, axis=0) / np.maximum((~self.is_missing).sum(axis=0), 1)
        self.features = np.where(self.is_missing, 0, features - self.means)
        for _ in range(2):  # The second round all but goes without the rows that may be wrong.
            self.precision = np.linalg.inv((self.features.T * trust) @ self.features + _RIDGE * np.eye(len(self.means)))
            self.pulls, self.trust = self.features @ self.precision, trust
            self.reach = np.einsum("ij,ij->i", self.pulls, self.features)
            trust = np.minimum(np.quantile(self.reach, _WORTHWHILE) / (self.reach + 1e-12), 1) ** 2

    def of(self, place: int, width: int) -> tuple[Array, Array, Array]:
        """For a column's first features: the coefficients, the values, and each row's residuals when left out."""
        own = slice(self.edges[place], self.edges[place + 1])
        inverse = np.linalg.inv(self.precision[own, own])
        coefficients, residuals = -self.precision[:, own] @ inverse[:, :width], self.pulls[:, own] @ inverse
        coefficients[own] = 0
        leverages = (self.reach - np.einsum("ij,ij->i", residuals, self.pulls[:, own])) * self.trust
        residuals /= 1 - leverages.clip(0, _WORTHWHILE)[:, None]
        return coefficients, (self.features[:, own] + self.means[own])[:, :width], residuals[:, :width]


def fit(search: Search) -> Iterator[Regression]:
    sample = search.sample.at(search.shuffled[:_MOST_ROWS])
    regressors = list(_regressors(search, min(MOST_FEATURES, len(sample) // 2)))
    if len(regressors) < 2:
        return
    solved = _Solution([regressor.features(sample).T for regressor in regressors])
    doubts = _doubts(regressors, sample)
    targets, weights, offsets, variances = {}, [], list[float](), solved.features.var(axis=0)
    for place, regressor in enumerate(regressors):
        coefficients, truths, residuals = solved.of(place, _width(regressor))
        is_there, predicted = ~solved.is_missing[:, solved.edges[place]], truths - residuals
        left = float(np.sum(residuals[is_there] ** 2) / (len(truths) * truths.var(axis=0).sum() + 1e-12))
        if left > _WORTHWHILE or not truths.var(axis=0).any():
            continue
        if scale := regressor.scale:
            lacking = _added_variances(regressors, coefficients[:, 0], doubts)
            errors = scale.forward(sample.numbers(regressor.column)) - predicted[:, 0]
            spread = spread_of(errors[lacking <= np.median(lacking[is_there])])
            spread = max(spread, float(scale.rounding(np.zeros(1))[0]), TAIL**2)
            misses = errors / np.sqrt(spread**2 + lacking)
        else:
            spread, marks = 1.0, truths.round() > 0
            misses = (predicted.max(axis=1) - (predicted * marks).sum(axis=1))[marks.any(axis=1)]
        sways = np.add.reduceat((coefficients**2).sum(axis=1) * variances, solved.edges[:-1])
        strongest = np.argsort(-sways, kind="stable")[:2]
        partners = [regressors[at].column for at in strongest if sways[at] * FEW_ROWS > sways.max()]
        targets[regressor.column] = Regressed(regressor, len(offsets), spread, left, Misses.of(misses), (*partners,))
        weights += [coefficients, np.zeros((len(variances), 1))]
        offsets += [*truths.mean(axis=0), 0]
    if targets:
        yield Regression(tuple(regressors), solved.means, np.hstack(weights), np.array(offsets), targets)


def _regressors(search: Search, most: int) -> Iterator[Regressor]:
    """The numbers come first. The levels share what room they leave."""
    sample, numbers = search.sample, list(search.scales)[:most]
    labels = [name for name in search.keys if name not in search.scales and name in sample.table.columns]
    room = min((most - len(numbers)) // max(len(labels) + len(numbers) // 2, 1), _MOST_LEVELS)
    for name in [*numbers, *labels[: (most - len(numbers)) // 2]]:
        levels, firsts, counts = np.unique(sample.keys(name), return_index=True, return_counts=True)
        scale, is_kept = search.scales.get(name), counts > 2
        if scale:  # Only a few distinct numbers are levels, but a blank always is one.
            is_kept &= (levels == 0) | (2 < len(levels) <= min(FEW_VALUES, room))
        kept = np.sort(np.argsort(-counts * is_kept, kind="stable")[: min(max(room, 2), is_kept.sum())])
        if scale:
            values = sample.numbers(name)
            low, high = np.nanquantile(scale.forward(values), [TAIL / 2, 1 - TAIL / 2])
            ends = np.array([low - 1 / 2, high + 1 / 2, np.nanmin(values), np.nanmax(values)])
            yield Regressor(name, scale, ends, levels[kept], pl.Series([], dtype=pl.String))
        elif len(kept) and 2 * counts[kept].sum() > len(sample) / 2:
            texts = sample.at(firsts[kept]).texts(name)
            yield Regressor(name, None, np.empty(0), levels[kept], texts.set(pl.Series(levels[kept] == 0), None))
