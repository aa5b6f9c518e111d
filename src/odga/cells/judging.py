"""From a table's rows to the judge's chances for their doubtful cells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from odga.cells.hearing import Hearing, Numbers
from odga.cells.judge import Judge, chances_of
from odga.cells.proposals import Proposals, propose
from odga.cells.recurrence import Recurrence
from odga.cells.rows import CellRows
from odga.cells.style import Style
from odga.cells.suspects import SUSPECT
from odga.kernels.matrix import Array

WORTH_A_LOOK = 0.01  # Below this first chance, a cell gets no proposal and counts as right.
SURE = 0.9
# Facts that hold however usual a cell looks, and however many others are like it.
_LEAST_CHANCES = {
    "second unit: is in it": SURE,
    "spelling: respelt": (1 + SUSPECT) / 2,  # not sure, so that a habit of writing flags few rows
    "order: breaks firm rule": SUSPECT / 2,  # Such a row is as likely wrong as right, and has two cells to blame.
    "others: breaks firm rule": SUSPECT / 2,
}


@dataclass(frozen=True, eq=False)
class Judged:
    """Some cells of one column."""

    hearing: Hearing
    proposals: Proposals
    wrong: Array  # the chance for each
    right: Array  # that its proposal is
    for_rows: Array  # the chance by which it ranks its row
    n_expected: float  # of the column's cells in the fitted sample seemed wrong

    @property
    def odds(self) -> Array:
        return self.for_rows / (1 + WORTH_A_LOOK - self.for_rows)

    @property
    def rows(self) -> Array:
        assert self.hearing.rows.places is not None
        return self.hearing.rows.places


class Heard(NamedTuple):
    """The cells of all columns to which something objects, end to end."""

    rows: Array
    columns: list[str]
    sizes: list[int]  # of each column, in cells
    first: Array  # chances
    misfits: Array  # from the regression
    doubtful: list[Hearing]  # of the cells that are worth a look
    facts: Numbers  # of those
    doubts: dict[str, tuple[CellRows, Array]]  # by column: their rows and first chances

    @classmethod
    def of(cls, hearings: Iterable[Hearing], judge: Judge) -> "Heard":
        columns, figures, doubtful, facts, doubts = [], [np.empty((3, 0))], [], [], {}
        for each in hearings:
            own, n = each.facts(), len(each.rows)
            first = np.maximum(judge.first(own, n), _least_chances(own).clip(max=2 * WORTH_A_LOOK))
            columns.append(each.column)
            figures.append(np.array([each.rows.places, first, own.get("others: misfit", np.zeros(n))]))
            if len(kept := np.flatnonzero(first > WORTH_A_LOOK)):
                doubtful.append(Hearing.of(each.column, each.rows.at(kept), each.witnesses))
                doubts[each.column] = doubtful[-1].rows, first[kept]
                facts.append({name: values[kept] for name, values in own.items()})
        rows, first, misfits = np.hstack(figures)
        sizes, joined = (
            [each.shape[1] for each in figures[1:]],
            joined_facts(facts, [len(each.rows) for each in doubtful]),
        )
        return cls(rows.astype(np.intp), columns, sizes, first, misfits, doubtful, joined, doubts)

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


class Doubts(NamedTuple):
    """What the first chances said of the fitted sample."""

    size: tuple[int, int]
    expected: Mapping[str, float]  # by column: how many cells seemed wrong
    recurrences: Mapping[str, Recurrence]


def all_facts(heard: Heard, fitted: Doubts, styles: Mapping[str, Style]) -> tuple[Numbers, list[Proposals]]:
    """Of the doubtful cells."""
    in_column = np.repeat([fitted.expected.get(name, 0.0) for name in heard.columns], heard.sizes)
    around = surroundings(heard.first, heard.rows, in_column, sum(fitted.expected.values()), fitted.size, heard.misfits)
    proposals = [propose(each, styles.get(each.column, Style())) for each in heard.doubtful]
    by_column = [
        own.facts | (found.facts(*heard.doubts[each.column]) if (found := fitted.recurrences.get(each.column)) else {})
        for each, own in zip(heard.doubtful, proposals, strict=True)
    ]
    facts = heard.facts | joined_facts(by_column, [len(each.rows) for each in heard.doubtful])
    return facts | {name: values[heard.first > WORTH_A_LOOK] for name, values in around.items()}, proposals


def judged(heard: Heard, fitted: Doubts, judge: Judge, styles: Mapping[str, Style]) -> Iterator[Judged]:
    (facts, proposals), sizes = all_facts(heard, fitted, styles), [len(each.rows) for each in heard.doubtful]
    log_odds, right = judge.wrong.log_odds(facts, sum(sizes)), judge.right(facts, sum(sizes))
    # The shifts were learnt with the errors of published tables as right cells, so rows are ranked by half of them.
    shifted = log_odds + np.outer([1, 1 / 2], judge.shifts(facts, log_odds))
    chances = np.maximum(chances_of(shifted), _least_chances(facts))
    # In a second unit, the moved point that brings a number back among the others is the right one.
    is_moved_back = np.equal(facts.get("second unit: is in it", 0) * facts.get("proposal: from point", 0), 1)
    right[is_moved_back & np.equal(facts.get("proposal: left objecting", 0), 0) & (right < SUSPECT)] = SUSPECT
    # What is written like the column's other dates and is none, such as 30 February, needs no weighing.
    chances[:, np.equal(facts.get("shape: unreadable", 0), 1) & (2 * facts.get("shape: letters share", 0) > 1)] = 1
    ends = np.cumsum(sizes, dtype=int)
    for hearing, own, start, end in zip(heard.doubtful, proposals, ends - sizes, ends, strict=True):
        own_right = np.maximum(right[start:end] * ~_breaks_a_formula(hearing, own), own.keeps_meaning)
        wrong, for_rows = _certain_if_unreadable(hearing, chances[:, start:end])
        yield Judged(hearing, own, wrong, own_right, for_rows, fitted.expected.get(hearing.column, 0))


def _least_chances(facts: Numbers) -> Array:
    chances = (np.equal(facts.get(name, 0), 1) * chance for name, chance in _LEAST_CHANCES.items())
    return np.asarray(reduce(np.maximum, chances))


def _breaks_a_formula(hearing: Hearing, proposals: Proposals) -> Array:
    """Whether each proposal would upset a sum or a product that its row keeps."""
    formulas = [witness.family == "formula" for witness in hearing.witnesses]
    return np.asarray(((hearing.misfits == 0) & ~proposals.is_settled)[formulas].any(axis=0))


def _certain_if_unreadable(hearing: Hearing, wrong: Array) -> Array:
    """So that such a cell outranks every doubt, and fails a check at any threshold that fitted rows have set."""
    if not hearing.rows.is_measured(hearing.column):
        return wrong
    return np.where(np.isinf(hearing.rows.parsed(hearing.column)) & (wrong >= SURE), 1, wrong)
