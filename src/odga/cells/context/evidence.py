"""The facts behind each doubt, and their wording."""

from collections.abc import Callable
from dataclasses import dataclass, field

from odga.cells.plots import ContextPlot


@dataclass(frozen=True)
class LazyPlot:
    """Few rows are ever drawn. A pickle holds the finished plot, and not the model that it comes from."""

    source: ContextPlot | Callable[[], ContextPlot]

    def __call__(self) -> ContextPlot:
        return self.source() if callable(self.source) else self.source

    def __reduce__(self) -> tuple[type, tuple[ContextPlot]]:
        return LazyPlot, (self(),)


@dataclass(frozen=True)
class Usual:
    """What a context usually has, as in "VendorNum 2417 usually has 62 to 104 (31 rows)"."""

    key: str  # the columns that make a group; empty for the whole table
    group: str
    low: str
    high: str
    is_above: bool
    n_rows: int
    plot: LazyPlot = field(compare=False, repr=False)
    time: tuple[str, str] | None = None  # the column and the row's cell, for a curve
    derived: tuple[str, str] | None = None  # the name and the row's value, for a ratio or a gap

    def clause(self) -> str:
        usual = f"{self.group} usually has" if self.group else "rows usually have"
        basis = f"around {self.time[1]}" if self.time else f"({self.n_rows:,} rows)"
        start = "{} is {}, and ".format(*self.derived) if self.derived else ""
        return f"{start}{usual} {self._range} {basis}"

    def pattern(self) -> str:
        side = "far above" if self.is_above else "far below"
        usual = f"the usual for its {self.key}" if self.key else "the usual"
        if self.time:
            usual = f"{usual} at that {self.time[0]}"
        return f"puts {self.derived[0]} {side} {usual}" if self.derived else f"{side} {usual}"

    def expected(self) -> str:
        return "" if self.derived else self._range

    @property
    def _range(self) -> str:
        return self.low if self.low == self.high else f"{self.low} to {self.high}"


@dataclass(frozen=True)
class OddMoment:
    key: str
    group: str
    cycle: str  # "hour" or "weekday"
    own: str  # the row's weekday; empty for an hour, which the cell shows
    usual: str  # "between 8:00 and 18:00", "on Monday to Friday"
    n_usual: int
    n_rows: int
    picture: ContextPlot = field(repr=False)

    def clause(self) -> str:
        rows = f"{self.n_usual:,} of {self.n_rows:,} rows{f' of {self.group}' if self.group else ''}"
        return f"{f'that is a {self.own}, and ' if self.own else ''}{rows} fall {self.usual}"

    def pattern(self) -> str:
        return f"{'on' if self.own else 'at'} an unusual {self.cycle}{f' for its {self.key}' if self.key else ''}"

    def expected(self) -> str:
        return self.usual

    def plot(self) -> ContextPlot:
        return self.picture


@dataclass(frozen=True)
class WrongOrder:
    partner: str
    partners_cell: str
    is_before: bool

    def clause(self) -> str:
        own, usual = ("before", "after") if self.is_before else ("after", "before")
        return f"that is {own} {self.partner} ({self.partners_cell}), and in other rows it comes {usual}"

    def pattern(self) -> str:
        return f"{'before' if self.is_before else 'after'} {self.partner}"

    def expected(self) -> str:
        return f"not {'before' if self.is_before else 'after'} {self.partners_cell}"


@dataclass(frozen=True)
class BrokenFormula:
    formula: str  # "total = price × quantity"
    implied: str

    def clause(self) -> str:
        return f"other rows have {self.formula}, which would make it {self.implied}"

    def pattern(self) -> str:
        return f"breaks the formula {self.formula}"

    def expected(self) -> str:
        return self.implied
