"""What is said against a cell, before it is put into words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

from odga.cells.plots import LazyPlot

SUSPECT = 0.5  # From this confidence on, a cell is listed.


class CellKind(StrEnum):
    """What is wrong with a cell. The values are shown to users."""

    RULE = "rule"  # of the user's
    TYPO = "typo"
    PATTERN = "pattern"  # a code of another shape than its column's
    FORMAT = "format"  # a number or date that is written in another way
    UNIT = "unit"
    UNKNOWN = "code for unknown"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    DEPENDENCY = "dependency"  # a level that its key, or the measurements, contradict
    GROUP = "group"  # a number that is wrong for its key
    TIME = "time"
    MISFIT = "misfit"  # a value that the row's other cells contradict
    EXTREME = "extreme"
    RARE = "rare"
    DUPLICATE = "duplicate"


class Proof(StrEnum):
    """Why a suggestion is known to be right. Only `repair` decides whether it is then put in."""

    NONE = "none"
    RESPELLING = "respelling"  # the same meaning: a date with one reading, a decimal mark, garbled letters, a unit
    FAR_CODE = "far code"  # -999 or the like, far outside its column
    WITNESSES = "witnesses"  # two independent ones agree, such as the spelling and the row's other columns


class Evidence(Protocol):
    """Why a view of tables doubts a cell: a frozen dataclass of facts, which words itself only when asked."""

    def clause(self) -> str:
        """What follows "Amount is 8,000; ", such as "VendorNum 2417 usually has 62 to 104 (31 rows)"."""

    def pattern(self) -> str:
        """What follows the column in the title of a group, such as "far above the usual for its VendorNum"."""

    def expected(self) -> str:
        """The value or range that was expected, or else nothing."""


@dataclass(frozen=True)
class Remark:
    """An expectation's `Evidence`."""

    words: str
    title: str
    usual: str = ""
    direction: str = ""  # such as "above". Verdicts are saved with it, so it is never a word that users see.

    def plotted(self, plot: LazyPlot) -> "PlottedRemark":
        return PlottedRemark(**vars(self), plot=plot)

    def clause(self) -> str:
        return self.words

    def pattern(self) -> str:
        return self.title

    def expected(self) -> str:
        return self.usual


@dataclass(frozen=True, kw_only=True)
class PlottedRemark(Remark):
    plot: LazyPlot = field(compare=False, repr=False)


class Relation(NamedTuple):
    """What nearly all rows keep, in the terms of a rules file."""

    kind: str  # "formula", "order", "follows", "unique" or "rising"
    columns: tuple[str, ...]  # The first is the judged one.
    sql: str | None  # as a `check`
    kept: int
    of: int  # rows


class Suspect(NamedTuple):
    """A view of tables' blame on one cell."""

    row: int
    column: str
    surprise: float  # above the fence wherever the confidence reaches `SUSPECT`, so that the row is flagged
    kind: CellKind
    confidence: float  # the chance that the cell is wrong
    suggestion: str | None  # spelt as in the input; "" is a blank cell, and None is no suggestion
    wording: Callable[[], Evidence]  # Many suspects are only counted.
    proof: Proof = Proof.NONE
    relation: Relation | None = None  # that the cell breaks
    alternatives: frozenset[str] = frozenset()  # the columns where one wrong cell would account for every objection
    is_direct: bool = True  # as in `Reading`

    @property
    def evidence(self) -> Evidence:
        return self.wording()
