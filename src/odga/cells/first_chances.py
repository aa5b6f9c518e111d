"""The judge's first look at the heard cells, each by itself, and what that says of their rows and columns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from odga.cells.certainties import least_chances
from odga.cells.hearing import Hearing, Numbers
from odga.cells.judge import SHIFTS, Judge
from odga.kernels.matrix import Array

WORTH_A_LOOK = 0.01  # Below this first chance, a cell gets no proposal and counts as right.


class Heard(NamedTuple):
    """The cells of all columns to which something objects, end to end."""

    rows: Array
    columns: list[str]
    sizes: list[int]  # of each column, in cells
    first: Array  # chances
    misfits: Array  # from the regression
    doubtful: list[Hearing]  # of the cells that are worth a look
    facts: Numbers  # of those

    @classmethod
    def of(cls, hearings: Iterable[Hearing], judge: Judge) -> "Heard":
        columns, figures, doubtful, facts = [], [np.empty((3, 0))], [], []
        for each in hearings:
            own, n = each.facts(), len(each.rows)
            needs_a_look = (least_chances(own) > 0) | ~np.isnan(own.get(SHIFTS["adjacent"].mark, np.nan))
            first = np.maximum(judge.first(own, n), 2 * WORTH_A_LOOK * needs_a_look)
            columns.append(each.column)
            figures.append(np.array([each.rows.places, first, own.get("others: misfit", np.zeros(n))]))
            if len(kept := np.flatnonzero(first > WORTH_A_LOOK)):
                doubtful.append(Hearing.of(each.column, each.rows.at(kept), each.witnesses))
                facts.append({name: values[kept] for name, values in own.items()})
        rows, first, misfits = np.hstack(figures)
        sizes = [each.shape[1] for each in figures[1:]]
        joined = joined_facts(facts, [len(each.rows) for each in doubtful])
        return cls(rows.astype(np.intp), columns, sizes, first, misfits, doubtful, joined)

    @property
    def doubts(self) -> list[tuple[Hearing, Array]]:
        """Each column's doubtful cells, with their first chances."""
        ends = np.cumsum([len(each.rows) for each in self.doubtful], dtype=int)
        return list(zip(self.doubtful, np.split(self.first[self.first > WORTH_A_LOOK], ends), strict=False))

    @property
    def expected(self) -> dict[str, float]:
        """By column: how many cells seem wrong."""
        return dict(
            zip(self.columns, np.add.reduceat(self.first, np.cumsum([0, *self.sizes])[:-1]).tolist(), strict=True)
        )


def joined_facts(parts: Sequence[Numbers], sizes: Sequence[int]) -> Numbers:
    joined, ends = dict[str, Array](), np.cumsum(sizes, dtype=int)
    for part, size, end in zip(parts, sizes, ends, strict=True):
        for name, values in part.items():
            if name not in joined:
                joined[name] = np.full(ends[-1], np.nan, np.float32)
            with np.errstate(over="ignore"):
                joined[name][end - size : end] = values
    return joined


def surroundings(
    first: Array, rows: Array, expected: Array, in_table: float, size: tuple[int, int], misfits: Array
) -> Numbers:
    """What the first chances of other cells say of each.

    `expected` is the number of wrong cells that the fitted sample seemed to have in each cell's column, and `in_table`
    that in all its columns. `size` is the sample's, and `misfits` are the cells' from the regression.
    """
    among = np.unique(rows, return_inverse=True)[1]

    def highest_other(values: Array) -> Array:
        order, tops = np.lexsort((values, among)), np.zeros((2, among.max(initial=0) + 1))
        is_top = np.append(np.diff(among[order]) > 0, True)[: len(order)]
        for place, own in enumerate((order[is_top], order[~is_top])):
            tops[place, among[own]] = values[own]
        return np.asarray(np.where(values == tops[0, among], tops[1, among], tops[0, among]))

    others, misfits = np.maximum(expected - first, 0), np.nan_to_num(misfits).clip(max=1e30)
    other_first = highest_other(first)
    return {
        "first": first,
        "row: other first": other_first,
        "row: lead": first / (other_first + WORTH_A_LOOK),
        "row: other firsts": np.bincount(among, first)[among] - first,
        "row: other cells heard": np.bincount(among)[among] - 1,
        "row: lead in misfit": misfits / (highest_other(misfits) + 1),
        "column: expected": others,
        "column: share expected": others / size[0],
        "table: share expected": np.maximum(in_table - np.maximum(expected, first), 0) / size[0] / max(size[1] - 1, 1),
        "table: rows": np.full(len(first), size[0]),
        "table: columns": np.full(len(first), size[1]),
    }
