"""A cell beside those of the adjacent rows, in a column that is sorted, runs in blocks, repeats or drifts.

A row's score may not depend on its neighbours. So the few fitted rows that are out of step are known by a hash.
To be in step shows nothing, since tables are sorted with their errors in them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, RULE_ODDS, ColumnExpectation, Facts, Reading
from odga.cells.row_order import Course, Fit
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, TAIL
from odga.cells.search import MOST_KEY_COLUMNS, Search
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import places_among
from odga.kernels.matrix import Array
from odga.parsing.levels import mixed_bits
from odga.stored import stored
from odga.wording import shortened

_MOST_PROBED = 600


@stored("adjacency")
@dataclass(frozen=True)
class Adjacency(ColumnExpectation):
    family, kind = "adjacent", CellKind.MISFIT

    column: str
    lag: int
    hashed: tuple[str, ...]  # the columns by which a row is known
    # For each row that is out of step:
    hashes: Array  # sorted
    facts: dict[str, Array]
    ends: Array  # the lowest and the highest of the neighbours' numbers
    meant: Array | pl.Series  # where the neighbours agree, or rise evenly

    @classmethod
    def of(cls, rows: CellRows, name: str, course: Course, fit: Fit, hashed: tuple[str, ...]) -> "Adjacency":
        hashes, is_odd = _row_hashes(hashed, rows), fit.misfits > ODD
        at = np.flatnonzero(is_odd & ~np.isin(hashes, hashes[~is_odd]))  # An equal row may be in step.
        at = at[np.unique(hashes[at], return_index=True)[1]]
        figures = fit.facts | {"surprise": fit.misfits, "odd cells": len(at), "left": course.left, "lag": course.lag}
        facts = {fact: np.full(len(rows), own, np.float32)[at] for fact, own in figures.items()}
        if not rows.is_measured(name):
            _, before, after, _ = course.shifted(course.values)[:, at]
            is_told = (before == after) & (name in rows.table.columns)  # No identifier is kept as text.
            texts = rows.at(np.maximum(at - course.lag, 0)).texts(name).set(pl.Series(~is_told), None)
            return cls(name, course.lag, hashed, hashes[at], facts, np.empty((2, 0)), texts)
        first, before, after, last = around = course.shifted(rows.numbers(name))[:, at]
        is_even = np.isclose(2 * (before - first), after - before) & np.isclose(before - first, last - after)
        meant = np.where(is_even | (before == after), (before + after) / 2, np.nan)
        ends = np.array([np.fmin.reduce(around), np.fmax.reduce(around)])
        return cls(name, course.lag, hashed, hashes[at], facts, ends, meant)

    def read(self, rows: CellRows, column: str) -> Reading:
        places = places_among(self.hashes, _row_hashes(self.hashed, rows))

        def of_rows(values: Array) -> Array:
            return np.asarray(np.append(values, np.nan)[places])

        def proposal() -> Array | pl.Series:
            if isinstance(self.meant, pl.Series):
                return self.meant.extend_constant(None, 1).gather(places)
            return of_rows(self.meant)

        misfit = np.nan_to_num(of_rows(self.facts["surprise"]))
        if column in rows.tried and isinstance(self.meant, pl.Series):
            misfit *= (rows.texts(column) != proposal()).fill_null(False).to_numpy()
        elif column in rows.tried:
            written = rows.shared(("as written", column), (), lambda own: own.numbers(column))
            numbers = np.array([rows.numbers(column), written])
            tried_gap, gap = np.abs(numbers - numbers.clip(*map(of_rows, self.ends)))
            misfit *= np.nan_to_num(np.minimum(tried_gap / gap, 1))  # A right value need not lie between the others.

        def facts() -> Facts:
            return {name: of_rows(values) for name, values in self.facts.items()}

        def remark(row: int) -> Remark:
            near, own = "around it" if self.lag == 1 else f"{self.lag} before and after it", int(places[row])
            if isinstance(self.meant, pl.Series):
                usual = shortened(self.meant[own] or "")
            else:
                usual = " to ".join(dict.fromkeys(map(rows.column(column).show, self.ends[:, own])))
            words = f"the rows {near} have {usual}" if usual else f"it is out of step with the rows {near}"
            return Remark(words, "out of step with the adjacent rows", usual)

        return Reading(misfit, facts, remark, proposal)


def _row_hashes(names: tuple[str, ...], rows: CellRows) -> Array:
    """Of the rows as they were written, whatever is tried in them."""
    return rows.shared(("row hashes", names), (), partial(_hashed, names))


def _hashed(names: tuple[str, ...], rows: CellRows) -> Array:
    keys = (rows.keys(name) for name in names if name in rows.table)
    return reduce(lambda hashes, own: mixed_bits(hashes + own), keys, np.ones(len(rows), np.uint64))


def fit(search: Search) -> Iterator[Adjacency]:
    """The sample must be the whole table."""
    rows, n, rng = search.sample, len(search.sample), np.random.default_rng(search.shuffled[0])
    probe = rows.at(np.arange(n)[max(n - _MOST_PROBED, 0) // 2 :][:_MOST_PROBED])
    varying = [name for name, codes in search.codes.items() if codes.max() > 1 and n > RULE_ODDS]
    courses = {name: own for name in varying if (own := Course.found(probe, rows, name, search.scales.get(name), rng))}
    if not courses or not (hashed := _telling_apart(rows, varying)):
        return
    # A row that is out of step in several columns just stands in the wrong place.
    fits = {name: course.fit() for name, course in courses.items()}
    states = np.array([[each.misfits > ODD, each.n_equal == 2, each.n_equal == 0] for each in fits.values()])
    for (name, each), others in zip(fits.items(), states.sum(axis=0) - states, strict=True):
        facts = each.facts | dict(zip(("others odd", "others steady", "others new"), others, strict=True))
        found = Adjacency.of(rows, name, courses[name], each._replace(facts=facts), hashed)
        if 0 < len(found.hashes) <= max(TAIL * n, FEW_ROWS):  # An order that many rows break is no rule.
            yield found


def _telling_apart(rows: CellRows, names: list[str]) -> tuple[str, ...]:
    """The columns to hash, or none if a later row would often pass for a fitted one. It may lack an identifier."""
    scored = tuple(name for name in names if name in rows.table.columns)[:MOST_KEY_COLUMNS]
    if len(np.unique(_row_hashes(scored, rows))) > (1 - TAIL) * len(rows):
        return scored
    every = *scored, *(name for name in names if name not in rows.table.columns)
    return every if 2 * len(np.unique(_row_hashes(every, rows))) > len(rows) else ()
