"""A balance is the one before it, plus what came in, less what went out.

A row's score may not depend on its neighbours. So the balance before each fitted row is stored.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import permutations

import numpy as np

from odga.cells.expectation import ODD, RULE_ODDS, Expectation, Facts, Reading
from odga.cells.rows import CellRows, joint_hashes, number_hashes
from odga.cells.scale import FEW_VALUES
from odga.cells.search import MOST_COMBINED, MOST_PARTNERS, Search
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import places_among
from odga.kernels.matrix import Array
from odga.stored import stored

_MOST_PROBED = 64


@stored("balance")
@dataclass(frozen=True)
class Balance(Expectation):
    family, kind = "formula", CellKind.MISFIT

    column: str
    signs: dict[str, int]  # of the amounts, in which a blank is 0
    grain: float
    n_broken: int
    wanders: bool  # up and down, unlike a running total
    # For each fitted row:
    hashes: Array  # sorted
    before: Array
    is_vouched: Array  # The next row goes on from its balance, so if anything is wrong, it is an amount.

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.signs

    @property
    def lesson(self) -> tuple[str, str] | None:
        return self.column, f"expected to change by {self._change}"

    def read(self, rows: CellRows, column: str) -> Reading:
        places = rows.shared(id(self), (), lambda whole: places_among(self.hashes, _hashes(whole, self.columns)))
        before, changes = np.where(places < 0, np.nan, self.before[places]), _changes(rows, self.signs)
        excess, numbers = rows.numbers(self.column) - before - changes, np.nan_to_num(rows.numbers(column))
        implied = np.round(numbers + self.signs.get(column, -1) * excess, round(-np.log10(self.grain)))
        misses = np.rint(np.abs(excess) / self.grain)
        if column not in rows.tried:
            # Of a debit and a credit, the one that is blank is wrong only if both are.
            may_be_wrong = (numbers != 0) | (changes == 0) & (implied > 0) | (len(self.signs) == 1)
            misses *= self.is_vouched[places] & may_be_wrong if column in self.signs else ~self.is_vouched[places]

        def facts() -> Facts:
            return {
                "miss in grains": misses,
                "share of cell": np.abs(excess) / (np.abs(implied) + np.abs(numbers) + self.grain),
                "share broken": self.n_broken / len(self.hashes),
                "is result": True,
                "parts": 1,
            }

        def remark(row: int) -> Remark:
            meant, show = rows.column(column).show(implied[row]), rows.column(self.column).show
            words = f"it was {show(before[row])} before and changes by {self._change}, which would make it {meant}"
            if column != self.column:
                step = f"{show(before[row])} to {rows.shown(self.column, row)}"
                words = f"{self.column} goes from {step}, which would make it {meant}, unless a row is missing"
            return Remark(words, f"breaks the running {self.column}", meant)

        misfit = np.where(misses > 0, ODD + np.log(len(self.hashes) / (self.n_broken + 1)), misses)
        if column != self.column:  # A missing row would make any amount seem to be another, so only slips are tried.
            return Reading(misfit, facts, remark)
        return Reading(misfit, facts, remark, lambda: np.where(misses > 0, implied, np.nan), misses == 0)

    @property
    def _change(self) -> str:
        return " ".join(f"{'+' if sign > 0 else '−'} {name}" for name, sign in self.signs.items()).removeprefix("+ ")


def _hashes(rows: CellRows, columns: tuple[str, ...]) -> Array:
    return reduce(joint_hashes, (number_hashes(np.nan_to_num(rows.numbers(name))) for name in columns))


def _changes(rows: CellRows, signs: dict[str, int]) -> Array:
    return np.asarray(sum(sign * np.nan_to_num(rows.numbers(name)) for name, sign in signs.items()))


def fit(search: Search) -> Iterator[Balance]:
    """The sample must be the whole table. The rows of an account run down or up, and may lie between others'."""
    sample = search.sample
    # A short statement has too few credits for a scale.
    names = [name for name, column in sample.table.columns.items() if column.role == "number"][:MOST_PARTNERS]
    if len(names) < 2:
        return
    keys = [name for name in search.keys if search.are_names([name])][:MOST_COMBINED]
    links = [_links(codes) for codes in (np.ones(len(sample)), *(search.codes[key] for key in keys))]
    links += [pair[::-1] for pair in links]
    forms = [{name: sign} for name in names for sign in (1, -1)] + [{a: 1, b: -1} for a, b in permutations(names, 2)]
    amounts = np.nan_to_num(np.array(list(map(sample.numbers, names))))
    signs, found = np.array([[form.get(name, 0) for name in names] for form in forms]), dict[str, list[Balance]]()
    for earlier, later in links:
        probed = slice(None, None, 1 + len(later) // _MOST_PROBED)
        changes = signs @ amounts[:, later[probed]]
        for name, steps in zip(names, amounts[:, later[probed]] - amounts[:, earlier[probed]], strict=True):
            if name not in search.scales:
                continue
            grain = search.scales[name].grain
            holds = np.sum((2 * np.abs(changes - steps) < grain) & (steps != 0), axis=1)
            # The probed rows may hold no credit, so all forms that they keep equally well are tried.
            for best in np.flatnonzero(holds >= max(holds.max(), np.count_nonzero(steps) / 2, RULE_ODDS)):
                if name not in forms[best]:
                    found.setdefault(name, []).extend(_confirmed(sample, name, forms[best], grain, earlier, later))
    yield from (
        max(own, key=lambda each: len(each.hashes) - RULE_ODDS * each.n_broken) for own in found.values() if own
    )


def _links(groups: Array) -> tuple[Array, Array]:
    """Each row, and the next of its group."""
    order = np.argsort(groups, kind="stable")
    is_same = groups[order[1:]] == groups[order[:-1]]
    return order[:-1][is_same], order[1:][is_same]


def _confirmed(
    sample: CellRows, column: str, signs: dict[str, int], grain: float, earlier: Array, later: Array
) -> Iterator[Balance]:
    balances, before = sample.numbers(column), np.full(len(sample), np.nan)
    openings, is_vouched = balances - _changes(sample, signs), np.ones(len(sample), bool)
    before[later] = balances[earlier]
    before[2 * np.abs(openings) < grain] = 0  # It starts anew, as a total for the year does.
    excess = np.rint((openings - before) / grain)
    # A wrong balance puts the next row off by as much the other way.
    is_undone = (excess[later] != 0) & (excess[earlier] == -excess[later])
    is_vouched[earlier[is_undone]], before[later[is_undone]] = False, openings[later[is_undone]]
    known = np.flatnonzero(~np.isnan(excess))
    n_broken = int(np.count_nonzero(excess[known]) - is_undone.sum())
    # Among small whole numbers, or where little changes, sums hold by chance.
    n_kept = len(np.unique(np.rint(balances / grain)[(excess == 0) & (before != 0)]))
    if n_kept > RULE_ODDS * (n_broken + 1) and 2 * len(known) > np.count_nonzero(~np.isnan(balances)):
        # The bookings of a day may be listed in another order than they were added up.
        for step in range(-FEW_VALUES, FEW_VALUES + 1):
            goes_on = (2 * np.abs(openings - np.roll(balances, step)) < grain) & (openings != balances)
            before[goes_on] = openings[goes_on]
        hashes, firsts = np.unique(_hashes(sample, (column, *signs))[known], return_index=True)
        fewer, more = sorted(int(np.sum(side * (balances - openings) > 0)) for side in (1, -1))
        own = hashes, before[known[firsts]], is_vouched[known[firsts]]
        yield Balance(column, signs, grain, n_broken, RULE_ODDS**2 * fewer > more, *own)
