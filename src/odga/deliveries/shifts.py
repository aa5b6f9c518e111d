"""How a delivery differs from what its feed usually shows."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class ShiftKind(StrEnum):
    SIZE = "size"
    REPEATS = "repeated rows"
    SENT_BEFORE = "delivered before"
    DAYS = "days covered"
    ABSENT = "absent"
    BLANK = "blank"
    FILLED = "filled"
    MISSING = "missing cells"
    UNREADABLE = "unreadable cells"
    CONSTANT = "constant"
    REPEATED_VALUES = "repeated values"
    NEW_LEVELS = "new levels"
    LOST_LEVELS = "vanished levels"
    MIX = "mix of levels"
    FORMAT = "format"
    ZEROS = "zeros"
    MOVED = "moved"
    CHANGE = "change"


class Point(NamedTuple):
    place: float  # on the scale on which the figure is judged
    text: str
    delivery: str = ""


class Trend(NamedTuple):
    """A figure in the earlier deliveries and, last, in this one."""

    points: tuple[Point, ...]
    bounds: tuple[Point, Point]  # between which it would have passed


@dataclass(frozen=True)
class Shift:
    column: str | int | None  # a name, the index of a matrix's column, or None for the delivery as a whole
    kind: ShiftKind
    sentence: str
    trend: Trend | None = None
    is_broken: bool = False  # the rows are scored without the cells that it is about

    def __str__(self) -> str:
        return self.sentence
