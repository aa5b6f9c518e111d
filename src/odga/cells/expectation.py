"""What all expectations have in common. Each states facts about cells, and none decides anything."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from odga.cells.rows import CellRows
from odga.cells.suspects import CellKind, Relation, Remark
from odga.kernels.matrix import Array

# Of misfits. Above the first an expectation objects, and the judge hears the cell. Up to the second it is content.
ODD, USUAL = 3.0, 2.0
RULE_ODDS = 12  # A rule is kept at least so many times as often as it is broken.
Facts = Mapping[str, ArrayLike]


class Reading(NamedTuple):
    """What one expectation makes of one column's cells. Only the misfit is worked out for all rows."""

    misfit: Array  # about in standard deviations; NaN where nothing is known
    facts: Callable[[], Facts]  # for the judge: each has a number for every row, or one for all
    remark: Callable[[int], Remark]  # on one row
    proposal: Callable[[], Array | pl.Series] | None = None  # numbers or texts; NaN or null for none
    can_excuse: Array | None = None  # where a good fit shows that a cell is proper, however rare it is in the table
    is_direct: bool = True  # or else it says only that the cell does not fit others, which may have better reasons


class Expectation(ABC):
    """A stored dataclass."""

    family: ClassVar[str]  # The judge knows a fact by the family and its own name.
    kind: ClassVar[CellKind]

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """Those that it can read."""

    @abstractmethod
    def read(self, rows: CellRows, column: str) -> Reading: ...

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        """What its objection to that column's cells is called."""
        return self.kind

    def consulted_for(self, column: str) -> tuple[str, ...]:
        """The columns on whose cells its opinion of that one rests."""
        return *self.columns, *self.context

    @property
    def can_object(self) -> bool:
        """If no cell's misfit can be odd, it is read only for the cells that others object to."""
        return True

    @property
    def context(self) -> tuple[str, ...]:
        """The keys and the time that it relies on. If it objects, one of them may be the wrong cell."""
        return ()

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that say whose row it is, such as the vendor."""
        return ()

    @property
    def lesson(self) -> tuple[str, str] | None:
        """A subject, and what is said of it after "is" or "are"."""
        return None

    @property
    def relation(self) -> Relation | None:
        return None


class ColumnExpectation(Expectation):
    """One that judges the cells of a single column."""

    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


def misfit_of(chance: ArrayLike) -> Array:
    """Of something that a right cell shows with this probability."""
    return np.asarray(np.sqrt(-2 * np.log(np.clip(chance, 1e-30, 1))))


def quoted(name: str) -> str:
    """A column's name in SQL."""
    return '"{}"'.format(name.replace('"', '""'))
