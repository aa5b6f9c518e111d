"""The judge's last word on the doubtful cells: the chance that each is wrong, and that its proposal is right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from odga.cells.certainties import chances_right, chances_wrong
from odga.cells.expectation import ODD
from odga.cells.first_chances import WORTH_A_LOOK, Heard, joined_facts, surroundings
from odga.cells.hearing import Hearing, Numbers
from odga.cells.judge import SHIFTS, Judge, chances_of
from odga.cells.proposals import Proposals, propose
from odga.cells.recurrence import Recurrence
from odga.cells.scale import FEW_ROWS
from odga.cells.style import Style
from odga.kernels.matrix import Array

_MOST_SHORT_ROWS = 2000  # In a longer table, the first forests take any shape of hundreds of cells for proper.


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
        own.facts | (found.facts(each.rows, doubts) if (found := fitted.recurrences.get(each.column)) else {})
        for (each, doubts), own in zip(heard.doubts, proposals, strict=True)
    ]
    facts = heard.facts | joined_facts(by_column, [len(each.rows) for each in heard.doubtful])
    facts |= {name: values[heard.first > WORTH_A_LOOK] for name, values in around.items()}
    n_wrong, is_misshapen = facts["column: expected"], facts.get("shape: misfit", 0) > ODD
    is_long = is_misshapen & (n_wrong > FEW_ROWS) & (fitted.size[0] > _MOST_SHORT_ROWS)
    return facts | {SHIFTS["long"].mark: np.where(is_long, n_wrong, np.nan)}, proposals


def judged(heard: Heard, fitted: Doubts, judge: Judge, styles: Mapping[str, Style]) -> Iterator[Judged]:
    (facts, proposals), sizes = all_facts(heard, fitted, styles), [len(each.rows) for each in heard.doubtful]
    chances, right = chances_of(judge.log_odds(facts, sum(sizes))), judge.right(facts, sum(sizes))
    wrong, for_rows = chances_wrong(chances, facts)
    for hearing, own, end in zip(heard.doubtful, proposals, np.cumsum(sizes, dtype=int), strict=True):
        cells, n_expected = slice(end - len(hearing.rows), end), fitted.expected.get(hearing.column, 0)
        own_right = chances_right(right[cells], hearing, own)
        yield Judged(hearing, own, wrong[cells], own_right, for_rows[cells], n_expected)
