"""The cells that some expectation objects to, and all the numbers that the judge gets on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from odga.cells.expectation import ODD, USUAL, Expectation, Reading
from odga.cells.expectations import OF_THE_COLUMN
from odga.cells.rows import CellRows
from odga.kernels.matrix import Array

Numbers = dict[str, Array]  # facts by name, each with a number for every cell
Kind = TypeVar("Kind", bound=Expectation)
_ROLES = "number", "date", "boolean", "category", "text", "identifier"


class Witness(NamedTuple):
    """An expectation that bears on a column."""

    expectation: Expectation
    column: str  # that it reads. If that is another one, the column is among its keys.
    family: str

    @property
    def looks_at_row(self) -> bool:
        return self.family not in OF_THE_COLUMN

    def read(self, rows: CellRows) -> Reading:
        return self.expectation.read(rows, self.column)


def witnesses_of(expectations: Sequence[Expectation], rows: CellRows) -> dict[str, list[Witness]]:
    """By column. A later file may lack an identifier column."""
    found: dict[str, list[Witness]] = {}
    for each in expectations:
        if all(name in rows.table for name in (*each.columns, *each.context)):
            for name in each.columns:
                found.setdefault(name, []).append(Witness(each, name, each.family))
            for name in each.context:
                found.setdefault(name, []).append(Witness(each, each.columns[0], f"key of {each.family}"))
    return found


@dataclass(frozen=True)
class Hearing:
    """Some cells of one column."""

    column: str
    rows: CellRows
    witnesses: list[Witness]
    readings: list[Reading]

    @classmethod
    def of(cls, column: str, rows: CellRows, witnesses: list[Witness]) -> "Hearing":
        return cls(column, rows, witnesses, [witness.read(rows) for witness in witnesses])

    @cached_property
    def misfits(self) -> Array:
        """Witnesses by cells."""
        return np.array([reading.misfit for reading in self.readings], np.float64)

    def expectations(self, kind: type[Kind]) -> Iterator[Kind]:
        """The column's own, of one class."""
        own = (witness.expectation for witness in self.witnesses if witness.column == self.column)
        return (each for each in own if isinstance(each, kind))

    def facts(self) -> Numbers:
        """Of each family: how many object and how many are content, and the facts of the one that objects most."""
        n, misfits, column = len(self.rows), self.misfits, self.rows.column(self.column)
        found = {
            "role": np.full(n, _ROLES.index(column.role) - column.clock / 2),
            "blank": self.rows.keys(self.column) == 0,
        }
        for family in dict.fromkeys(witness.family for witness in self.witnesses):
            own = [place for place, witness in enumerate(self.witnesses) if witness.family == family]
            votes = {"misfit": np.fmax.reduce(misfits[own])} if family in OF_THE_COLUMN else _votes(misfits[own])
            found |= {f"{family}: {name}": value for name, value in votes.items()}
            speakers = np.nan_to_num(misfits[own], nan=-1).argmax(axis=0)
            for speaker in np.unique(speakers).tolist() if not family.startswith("key of") else ():
                is_heard = (speakers == speaker) & ~np.isnan(misfits[own[speaker]])
                for name, values in self.readings[own[speaker]].facts().items():
                    np.copyto(found.setdefault(f"{family}: {name}", np.full(n, np.nan)), values, where=is_heard)
        in_row = [witness.looks_at_row and witness.column == self.column for witness in self.witnesses]
        found |= {
            f"row: {name}": value for name, value in _votes(np.vstack([misfits[in_row], np.full(n, np.nan)])).items()
        }
        return found | {"cost": cost_of(misfits), "worst": np.fmax.reduce(misfits)}


def cost_of(misfits: Array) -> Array:
    """Of a value, for all witnesses together. One that knows nothing of it is as good as mildly surprised."""
    return np.asarray(np.log1p(np.square(np.nan_to_num(misfits, nan=1).clip(max=1e100))).sum(axis=0))


def _votes(misfits: Array) -> Numbers:
    return {
        "misfit": np.fmax.reduce(misfits),
        "least": np.fmin.reduce(misfits),
        "objecting": np.sum(misfits > ODD, axis=0),
        "content": np.sum(misfits <= USUAL, axis=0),
    }


class Screened(NamedTuple):
    hearings: list[Hearing]  # of the cells to which something objects
    excused: dict[str, Array]  # by column: whether each row's cell is usual for its context


def screen(expectations: Sequence[Expectation], rows: CellRows) -> Screened:
    """The only work that is done on all rows."""
    witnesses = witnesses_of(expectations, rows)
    odd = {name: np.zeros(len(rows), bool) for name in witnesses}
    vouched, doubted = dict[str, Array](), {name: np.zeros(len(rows), bool) for name in witnesses}
    for witness, columns in _distinct(witnesses):
        reading = witness.read(rows)
        objects = reading.misfit > ODD
        for name in columns:
            odd[name] |= objects
            if reading.can_excuse is not None:
                vouched[name] = vouched.get(name, False) | (reading.can_excuse & (reading.misfit <= ODD))
                doubted[name] |= objects & reading.can_excuse & (name == witness.column)
    excused = {name: is_vouched & ~doubted[name] for name, is_vouched in vouched.items()}
    heard = (
        Hearing.of(name, rows.at(np.flatnonzero(odd[name])), own) for name, own in witnesses.items() if odd[name].any()
    )
    return Screened(list(heard), excused)


def _distinct(witnesses: dict[str, list[Witness]]) -> Iterator[tuple[Witness, tuple[str, ...]]]:
    """Each reading once, with the columns that it bears on."""
    for name, own in witnesses.items():
        for witness in own:
            if witness.family == witness.expectation.family and witness.expectation.can_object:
                yield witness, (name, *(witness.expectation.context if name == witness.expectation.columns[0] else ()))
