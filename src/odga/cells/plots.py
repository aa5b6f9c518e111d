"""What a small plot needs to show a cell in its context. All figures are in the column's own units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable


@dataclass(frozen=True)
class GroupPlot:
    """A value beside the other rows of its group, as a box with whiskers."""

    title: str  # "Amount within VendorNum 2417 (31 rows)"
    value: float
    marks: tuple[float, float, float, float, float]  # the others' least, usual low, median, usual high and most
    labels: tuple[str, str, str]  # of the value, the usual low and the usual high
    is_logarithmic: bool  # if so, all figures are positive


@dataclass(frozen=True)
class CurvePlot:
    """A value beside the band that its series follows over time."""

    title: str  # "life of country Peru over year"
    time: float
    value: float
    times: tuple[float, ...]  # ascending, at most 61, and `time` is among them
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    labels: tuple[str, str, str]  # of the value, the first time and the last time


@dataclass(frozen=True)
class CyclePlot:
    """A moment among the hours of the day or the days of the week, as bars."""

    title: str  # "login by hour"
    place: int  # the row's bar
    counts: tuple[int, ...]
    labels: tuple[str, ...]  # one for each bar; most are empty where there are many


ContextPlot = GroupPlot | CurvePlot | CyclePlot


@dataclass(frozen=True)
class LazyPlot:
    """Few rows are ever drawn. A pickle holds the finished plot, and not the model that it comes from."""

    source: ContextPlot | Callable[[], ContextPlot]

    def __call__(self) -> ContextPlot:
        return self.source() if callable(self.source) else self.source

    def __reduce__(self) -> tuple[type, tuple[ContextPlot]]:
        return LazyPlot, (self(),)


@runtime_checkable
class Plottable(Protocol):
    """Evidence that can be drawn."""

    def plot(self) -> ContextPlot: ...
