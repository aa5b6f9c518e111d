"""Columns that have changed as a whole since the model was fitted."""

from dataclasses import dataclass
from enum import StrEnum

from odga.findings.clues import column_name

MOST_NAMED = 3  # levels in one sentence


class ShiftKind(StrEnum):
    BLANK = "blank"
    FILLED = "filled"
    MISSING = "missing cells"
    UNREADABLE = "unreadable cells"
    CONSTANT = "constant"
    NEW_LEVELS = "new levels"
    LOST_LEVELS = "vanished levels"
    MIX = "mix of levels"
    ZEROS = "zeros"
    MOVED = "moved"


@dataclass(frozen=True)
class Shift:
    column: str | int  # a name, or the index of a matrix's column
    kind: ShiftKind
    is_broken: bool = False  # so many cells are now of a sort that was rare that they would bury the outliers
    now: float = 0.0  # the share of the rows that the kind is about
    then: float = 0.0  # the same at fitting
    values: tuple[str, ...] = ()  # the levels or the one value; for MOVED, the quartiles now and then
    has_zeros: bool = False  # which those quartiles leave out

    def __str__(self) -> str:
        name, values = column_name(self.column), ", ".join(self.values)
        then = f"against {_percent(self.then)} when the model was fitted"
        shares = f"{_percent(self.now)} of its cells"
        match self.kind:
            case ShiftKind.BLANK:
                return f"{name} has changed as a whole: all its cells are missing, {then}."
            case ShiftKind.FILLED:
                return f"{name} was empty when the model was fitted, and now has values. They are not scored."
            case ShiftKind.MISSING:
                return f"{name} has changed as a whole: {shares} are missing, {then}."
            case ShiftKind.UNREADABLE:
                return f"{name} has changed as a whole: {shares} cannot be read, such as {values}."
            case ShiftKind.CONSTANT:
                return f"{name} has changed as a whole: it has gone constant, at {values}."
            case ShiftKind.NEW_LEVELS:
                return f"{name} has changed as a whole: {shares} hold values new to the model, such as {values}."
            case ShiftKind.LOST_LEVELS:
                return f"{name} has lost {values}, which made up {_percent(self.then)} when the model was fitted."
            case ShiftKind.MIX:
                return f"{name} has another mix of values: {shares} are {values}, {then}."
            case ShiftKind.ZEROS:
                return f"{name} has changed as a whole: {shares} are 0, {then}."
            case ShiftKind.MOVED:
                ranges = [
                    low if low == high else f"{low} to {high}" for low, high in (self.values[:2], self.values[2:])
                ]
                return (
                    f"{name} has shifted as a whole: half of its values{' other than 0' if self.has_zeros else ''} "
                    f"lie within {ranges[0]}, against {ranges[1]} when the model was fitted."
                    f"{' Is it in another unit?' if self.is_broken else ''}"
                )


def _percent(share: float) -> str:
    """A part is never rounded to none or all."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
