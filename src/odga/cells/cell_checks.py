"""A view that is a list of checks, each of which doubts some cells. `spelling` and `dependency` are such views."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from odga.cells.suspects import SUSPECT, CellKind, Evidence, Proof, Suspect
from odga.encode.series import distinct_cells
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE, surprise_of

_CELLS_AT_ONCE = 2**16


class Doubt(NamedTuple):
    """What a check says of a value, wherever it stands. The fields are those of a `Suspect`."""

    kind: CellKind
    confidence: float
    suggestion: str | None
    evidence: Evidence
    proof: Proof = Proof.NONE


class Doubted(NamedTuple):
    column: str
    rows: Array
    doubt: Doubt


class Check(Protocol):
    """A stored dataclass."""

    def doubts(self, rows: TableCells) -> Iterator[Doubted]: ...


@dataclass(frozen=True)
class Remark:
    """Evidence without facts of its own."""

    words: str
    title: str

    def clause(self) -> str:
        return self.words

    def pattern(self) -> str:
        return self.title

    def expected(self) -> str:
        return ""


class Count(NamedTuple):
    """Of rows, which may have been counted in a sample."""

    sampled: int
    rows_per_sampled: float

    def __str__(self) -> str:
        if self.rows_per_sampled == 1:
            return f"{self.sampled:,}"
        return f"about {float(f'{self.sampled * self.rows_per_sampled:.2g}'):,.0f}"


@stored("cell checks")
@dataclass(frozen=True)
class CellChecks:
    checks: tuple[Check, ...]
    lessons: Sequence[str] = ()
    least_confidence: float = SUSPECT
    least_surprise: float = FENCE + 0.1

    def surprise(self, rows: TableCells) -> Array:
        """Minus infinity for a row without a doubted cell, which leaves its score as it is."""
        confidences = np.zeros(len(rows))
        for _, places, doubt in self.doubts(rows):
            confidences[places] = np.maximum(confidences[places], doubt.confidence)
        doubted, surprises = np.flatnonzero(confidences), np.full(len(rows), -np.inf)
        surprises[doubted] = self._surprise_at(confidences[doubted])
        return surprises

    def blame(self, rows: TableCells) -> list[Suspect]:
        """One suspect for each cell: the most confident."""
        found: dict[tuple[int, str], Suspect] = {}
        for column, places, doubt in sorted(self.doubts(rows), key=lambda doubted: doubted.doubt.confidence):
            surprise = float(self._surprise_at(doubt.confidence))
            found |= {(row, column): Suspect(row, column, surprise, *doubt) for row in places.tolist()}
        return [found[cell] for cell in sorted(found)]

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        for check in self.checks:
            yield from (found for found in check.doubts(rows) if found.doubt.confidence >= self.least_confidence)

    def _surprise_at(self, confidence: Array | float) -> Array:
        return self.least_surprise + surprise_of(np.maximum(1 - np.asarray(confidence), 1e-4))


def doubted_rows(column: str, rows: Array, values: Array, doubts: Mapping[int, Doubt]) -> Iterator[Doubted]:
    """`values` numbers the value in each of the rows, and `doubts` goes by those numbers."""
    if doubts:
        chosen = np.flatnonzero(np.isin(values, list(doubts)))
        chosen = chosen[np.argsort(values[chosen], kind="stable")]
        for same in np.split(chosen, np.flatnonzero(np.diff(values[chosen])) + 1):
            yield Doubted(column, rows[same], doubts[int(values[same[0]])])


def doubted_texts(
    table: TableCells, column: str, rows: Array, judge: Callable[[pl.Series], Mapping[int, Doubt]]
) -> Iterator[Doubted]:
    """`judge` sees each distinct text of these rows once, and gives its doubts by the text's place."""
    if len(rows):
        cells, values = distinct_cells(table.series(column).gather(rows))
        yield from doubted_rows(column, rows, values, judge(cells))


def rows_outside(rows: TableCells, columns: Sequence[str], ranges: Array) -> Iterator[tuple[int, Array]]:
    """The place of each column with numbers outside its range, and their rows. Short columns go many at a time."""
    step = max(_CELLS_AT_ONCE // max(len(rows), 1), 1)
    for start in range(0, len(columns), step):
        numbers, ends = np.array(list(map(rows.numbers, columns[start : start + step]))), ranges[start : start + step]
        is_outside = (numbers < ends[:, :1]) | (numbers > ends[:, 1:])
        for place in np.flatnonzero(is_outside.any(axis=1)).tolist():
            yield start + place, np.flatnonzero(is_outside[place])


def places_in(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value stands in the sorted array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted
