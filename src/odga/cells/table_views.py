"""What a model knows of a table's cells, and how the judge's chances join the score of the rows' points."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from odga.cells.conclusions import suspects_of, worth_telling
from odga.cells.excuses import discounted, minorities_of, own_gap_words
from odga.cells.expectation import USUAL, Expectation
from odga.cells.expectations import MOST_COLUMNS, fit_expectations
from odga.cells.expectations.dependencies import Dependency
from odga.cells.first_chances import Heard
from odga.cells.flagging import LISTED, Flagging
from odga.cells.hearing import screen
from odga.cells.judge import Judge, trained_judge
from odga.cells.judging import Doubts, Judged, judged
from odga.cells.recurrence import Recurrence, fit_recurrences
from odga.cells.restyling import Restyling
from odga.cells.rows import CellRows
from odga.cells.style import Style
from odga.cells.suspects import SUSPECT, CellKind, Relation, Suspect
from odga.encode.table_cells import TableCells, WholeTable
from odga.kernels.chunks import serial_blas
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE
from odga.wording import joined

_MOST_NAMED = 4  # columns in a lesson
_TIE_BREAK = 0.01  # Trees give many cells the same chance. Their rows rank by their points.


class Outcome(NamedTuple):
    """For one batch of rows."""

    columns: list[Judged]
    surprises: list[Array]  # of those columns' cells
    scores: Array  # for each row; minus infinity without a doubtful cell
    odds: Array  # that each row has a wrong cell
    excused: dict[str, Array]


@stored("cell model")
@dataclass(frozen=True)
class TableViews:
    expectations: tuple[Expectation, ...] = ()
    styles: dict[str, Style] = field(default_factory=dict)
    judge: Judge | None = None
    size: tuple[int, int] = (1, 1)  # of the sample
    expected: dict[str, float] = field(default_factory=dict)  # by column: how many of the sample's cells seemed wrong
    flagging: Flagging = field(default_factory=Flagging)
    minorities: dict[str, Array] = field(default_factory=dict)  # for some columns, the hashes of small, proper levels
    recurrences: dict[str, Recurrence] = field(default_factory=dict)  # for the columns with many doubtful cells

    @classmethod
    def fit(cls, table: WholeTable, rng: np.random.Generator) -> "TableViews":
        with np.errstate(all="ignore"):
            expectations, sample = tuple(fit_expectations(table, rng)), CellRows(table.sample)
            names = {name: None for each in expectations for name in each.columns}
            styles = {name: Style.fit(sample, name) for name in names if name in table.sample.columns}
            judge, size = trained_judge(), (len(sample), len(names))
            heard = Heard.of(screen(expectations, sample).hearings, judge)
            has_formula = any(each.family == "formula" for each in expectations)
            is_matrix = not has_formula and all(sample.column(name).role == "number" for name in names)
            recurrences = fit_recurrences(sample, expectations, heard.doubts)
            columns = judged(heard, Doubts(size, heard.expected, recurrences), judge, styles)
            flagging = Flagging.fit(list(columns), len(sample), is_matrix)
        return cls(expectations, styles, judge, size, heard.expected, flagging, minorities_of(table), recurrences)

    @property
    def lessons(self) -> list[str]:
        """What was learnt, for the notes: "Amount is judged within VendorNum"."""
        subjects: dict[str, dict[str, None]] = {}
        for subject, how in filter(None, (each.lesson for each in self.expectations)):
            subjects.setdefault(how, {})[subject] = None
        told = (f"{_listed(list(names))} {'are' if len(names) > 1 else 'is'} {how}" for how, names in subjects.items())
        return [re.sub("^the ", "The ", lesson) for lesson in told]

    @property
    def relations(self) -> list[Relation]:
        return list(filter(None, (each.relation for each in self.expectations)))

    def without(self, relations: Collection[Relation]) -> "TableViews":
        return replace(self, expectations=tuple(each for each in self.expectations if each.relation not in relations))

    def apart_from(self, unchecked: Collection[object], moved: Collection[object]) -> "TableViews":
        """Neither kind of column says anything of the other cells of its rows."""
        named = ((each, {*each.columns, *each.context}) for each in self.expectations)
        kept = tuple(each for each, own in named if own.isdisjoint([*unchecked, *(moved if len(own) > 1 else ())]))
        return self if len(kept) == len(self.expectations) else replace(self, expectations=kept)

    def restyled(self, ways: Mapping[str, Restyling]) -> "TableViews":
        expectations = tuple(
            replace(each, texts=ways[each.column](each.texts))
            if isinstance(each, Dependency) and each.column in ways
            else each
            for each in self.expectations
        )
        return replace(self, expectations=expectations, styles=self.styles | {name: ways[name].style for name in ways})

    def covers(self, rows: TableCells) -> bool:
        """Whether every scored column has its expectations."""
        return bool(self.expectations) and len(rows.columns) <= MOST_COLUMNS

    def keys_of(self, column: str) -> tuple[str, ...]:
        """The key columns within which a column is judged: ("VendorNum",) for "Amount"."""
        return self._keys.get(column, ())

    def score(self, rows: TableCells, scores: Array, shares_of: Callable[[Array], Array]) -> Array:
        """`scores` are those of the rows' points. `shares_of(some_rows)` divides them among the scored columns."""
        outcome = self._outcome(rows)
        of_cells = outcome.scores + _TIE_BREAK * (1 + np.tanh(scores / FENCE)) / 2
        of_cells[(outcome.scores <= FENCE) & (of_cells > FENCE)] = FENCE  # Breaking a tie flags no row.
        scores = discounted(scores, rows, outcome.excused, self.minorities, shares_of)
        if self.covers(rows):
            return np.asarray(np.maximum(self.flagging.raised(scores, outcome.odds), of_cells))
        # Mere doubts would favour the columns that are checked.
        return np.where(of_cells < LISTED, scores, np.maximum(scores, of_cells))

    def blame(self, rows: TableCells) -> list[Suspect]:
        outcome = self._outcome(rows)
        with np.errstate(all="ignore"):
            pairs = zip(outcome.columns, outcome.surprises, strict=True)
            return worth_telling([each for column, own in pairs for each in suspects_of(column, own)])

    def excused(self, rows: TableCells) -> dict[str, Array]:
        """For some columns, the cells that are accounted for, so that their rarity in the table is no reason."""
        return self._outcome(rows).excused

    def breaches(self, table: TableCells) -> Iterator[tuple[Relation, CellKind, Array]]:
        """For each relation: 1 for the rows that break it, 0 for those that keep it, and NaN for the others."""
        rows = CellRows(table)
        for each in self.expectations:
            if (relation := each.relation) and all(name in table for name in relation.columns):
                with np.errstate(all="ignore"):
                    misfit = each.read(rows, relation.columns[0]).misfit
                yield (
                    relation,
                    each.kind_in(rows, relation.columns[0]),
                    np.where(np.isnan(misfit), np.nan, misfit > USUAL),
                )

    def _outcome(self, table: TableCells) -> Outcome:
        """Scores, suspects and excuses of one batch are asked for in turn, and share the work."""
        known = _OUTCOMES.get(table)
        if known is None or known[0] is not self.expectations:
            with serial_blas(), np.errstate(all="ignore"):
                # On a copy, so that nothing that is remembered keeps the batch alive.
                known = _OUTCOMES[table] = self.expectations, self._weighed(CellRows(replace(table)))
        return known[1]

    def _weighed(self, rows: CellRows) -> Outcome:
        hearings, excused = screen(self.expectations, rows)
        fitted = Doubts(self.size, self.expected, self.recurrences)
        columns = list(judged(Heard.of(hearings, self.judge), fitted, self.judge, self.styles)) if self.judge else []
        excused |= {name: own | excused.get(name, False) for name, own in own_gap_words(hearings, len(rows))}
        surprises, scores = [], np.full(len(rows), -np.inf)
        for each, (own, recurs) in zip(columns, self.flagging.surprises(columns, len(rows)), strict=True):
            surprises.append(own)
            np.maximum.at(scores, each.rows, own)
            # The points must not make many surprises of one cause either.
            if len(recurring := each.rows[recurs & (each.wrong >= SUSPECT) & ((own > FENCE) | (own == LISTED))]):
                excused.setdefault(each.hearing.column, np.zeros(len(rows), bool))[recurring] = True
        return Outcome(columns, surprises, scores, self.flagging.row_odds(columns, len(rows)), excused)

    @cached_property
    def _keys(self) -> dict[str, tuple[str, ...]]:
        return {name: each.keys for each in reversed(self.expectations) if each.keys for name in each.columns}


_OUTCOMES: WeakKeyDictionary[TableCells, tuple[tuple[Expectation, ...], Outcome]] = WeakKeyDictionary()


def _listed(names: list[str]) -> str:
    return joined(
        names if len(names) <= _MOST_NAMED + 1 else [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    )
