"""The one rule for which suggestions are put in unasked. Every other one waits for the user's approval."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.copies import can_hold
from odga.cells.suspects import SUSPECT, Proof, Suspect
from odga.encode.series import as_text, cell_texts
from odga.encode.table_cells import TableCells
from odga.parsing.booleans import parse_boolean

YES = "yes"  # in the column `apply`
Value = tuple[str, str]  # a column, named as in the input, and a cell's text

_LEAST_CODE = 100  # Smaller numbers, such as 0, 99 and -99, are too often meant.
_OPEN_END = float(np.datetime64("2099-01-01").astype(int))  # From here on, a date says "until further notice".
_A_FEW_TIMES, _RARE_SHARE = 5, 0.001
_RARE_BESIDE = 0.2  # of the rows that hold the suggestion


class ValueCounts(NamedTuple):
    """How often the values that `to_count` names occur in a whole file."""

    n_rows: int
    counts: Mapping[Value, int]

    def is_rare(self, column: str, value: str, suggestion: str) -> bool:
        """A typing error may recur a few times, but stays rare in the file and beside what was meant."""
        if (count := self.counts.get((column, value))) is None:
            return False
        beside = _RARE_BESIDE * self.counts.get((column, suggestion), 0)
        return count == 1 or count <= min(max(_A_FEW_TIMES, _RARE_SHARE * self.n_rows), beside)


def accepted_proof(suspect: Suspect, table: TableCells) -> Proof:
    """The suspect's proof, unless the change is one that is never made unasked."""
    name, new = suspect.column, suspect.suggestion
    if suspect.proof is Proof.NONE or new is None or suspect.confidence < SUSPECT or name not in table.columns:
        return Proof.NONE  # Identifiers are not among the scored columns.
    column, [old] = table.columns[name], cell_texts(table.series(name), [suspect.row])
    if not can_hold(table.series(name).dtype, new):
        return Proof.NONE
    if column.role != "number" and math.isfinite(parse_boolean(old)):
        return Proof.NONE
    if column.role not in ("number", "date"):
        return suspect.proof if new or suspect.proof is Proof.FAR_CODE else Proof.NONE
    before = table.numbers(name)[suspect.row]
    if not new:
        may_be_meant = before >= _OPEN_END if column.role == "date" else abs(before) < _LEAST_CODE
        return Proof.FAR_CODE if suspect.proof is Proof.FAR_CODE and not may_be_meant else Proof.NONE
    flips_sign = column.role == "number" and np.isfinite(before) and before * column.numbers(pl.Series([new]))[0] < 0
    return Proof.NONE if flips_sign else suspect.proof


def to_count(suspects: Iterable[Suspect], table: TableCells) -> set[Value]:
    """The values and suggestions whose repair depends on how often they occur."""
    wanted = set()
    for suspect in suspects:
        if suspect.proof is Proof.WITNESSES and suspect.suggestion:
            cells = table.series(suspect.column)
            wanted |= {(cells.name, text) for text in (*cell_texts(cells, [suspect.row]), suspect.suggestion)}
    return wanted


def count_values(wanted: Iterable[Value], frame: pl.DataFrame) -> Counter[Value]:
    """Those of a file's batches add up."""
    texts: dict[str, list[str]] = {}
    for name, text in wanted:
        texts.setdefault(name, []).append(text)
    counts: Counter[Value] = Counter()
    for name, own in texts.items():
        cells = as_text(frame[name]).fill_null("").alias("text")
        counts.update({(name, text): n for text, n in cells.filter(cells.is_in(own)).value_counts().iter_rows()})
    return counts


def with_apply(cells: pl.DataFrame, counts: ValueCounts) -> pl.DataFrame:
    """A `cell_table` whose `proof` has given way to `apply`.

    A respelling or a code may recur. Any other value that recurs is a fact or a change, such as a rise in price.
    """
    marks = [
        YES if (counts.is_rare(*change) if proof == Proof.WITNESSES else proof != Proof.NONE) else None
        for proof, *change in cells.select("proof", "column", "value", "suggestion").iter_rows()
    ]
    return cells.drop("proof").with_columns(apply=pl.Series(marks, dtype=pl.String))


def applied(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.filter(pl.col("apply") == YES)
