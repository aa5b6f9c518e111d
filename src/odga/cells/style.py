"""How a column writes its numbers or dates, so that a suggestion looks like its other cells."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from odga.cells.rows import CellRows
from odga.cells.scale import TAIL, decimals_of
from odga.encode.columns import Column
from odga.kernels.matrix import Array
from odga.parsing.clocks import DAY
from odga.parsing.text import fold
from odga.parsing.units import Unit, unit_named
from odga.stored import stored

# One number, with what stands before and after it. A cell with brackets or other signs is never rewritten.
NUMBER_CELL = re.compile(
    r"\s*(?P<minus>-?)(?P<before>[^\d.,()<>≤≥~+−–-]*)(?P<digits>\.?\d(?:[\d.,' \xa0\u202f]*\d)?)"
    r"(?P<after>[^\d()+-]*?)\s*"
)
_MOST_PROBED, _MOST_LABEL_WORDS = 60, 3
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %-d, %Y", "%B %-d, %Y", "%-d %B %Y"]
_DAYS += [
    mark.join([f"%{pad}{first}", f"%{pad}{second}", year])
    for mark, pad, (first, second), year in product("/.-", ("", "-"), (("d", "m"), ("m", "d")), ("%Y", "%y"))
]
_TIMES = "", " %H:%M", " %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ", " %H:%M:%S%.6f"


@stored("style")
@dataclass(frozen=True)
class Style:
    decimals: int = 0  # that the column's values keep to
    padding: int = 0  # those that are written even if they are zeros
    thousands: str = ""
    before: str = ""
    after: str = ""
    date_format: str | None = None  # for `strftime`

    @classmethod
    def fit(cls, sample: CellRows, name: str) -> "Style":
        column, filled = sample.column(name), np.flatnonzero(sample.keys(name))
        probe = filled[:: 1 + len(filled) // _MOST_PROBED]
        texts = sample.at(probe).texts(name)
        if column.role == "date":
            return cls(date_format=_date_format(texts, sample.numbers(name)[probe]))
        cells = list(filter(None, map(NUMBER_CELL.fullmatch, texts)))
        decimals = decimals_of(sample.numbers(name)) if column.role == "number" else 0
        # A category may be a few sizes with their unit.
        if not cells or (
            column.role != "number" and 2 * sum(bool(unit_in(cell["after"])) for cell in cells) <= len(texts)
        ):
            return cls(decimals)
        wholes, _, fractions = zip(*(cell["digits"].partition(column.decimal) for cell in cells), strict=True)
        [(label, _)] = Counter((cell["before"], cell["after"]) for cell in cells).most_common(1)
        marks = re.findall(r"\D", "".join(wholes))
        padding = sorted(map(len, fractions))[int(2 * TAIL * len(cells))]
        return cls(decimals, padding, marks[0] if len(marks) > 1 else "", *label)

    def written(self, values: Array, column: Column) -> list[str | None]:
        if column.role == "date":
            return list(_moments(values).dt.to_string(self.date_format)) if self.date_format else [None] * len(values)
        return [None if column.clock else self._number(value, column.decimal) for value in values.tolist()]

    def _number(self, value: float, mark: str) -> str:
        whole, _, fraction = np.format_float_positional(abs(value), trim="-").partition(".")
        whole, fraction = f"{int(whole):,}".replace(",", self.thousands), fraction.ljust(self.padding, "0")
        return f"{'-' * (value < 0)}{self.before}{whole}{mark * bool(fraction)}{fraction}{self.after}"


def unit_in(label: str) -> Unit | None:
    """The known unit that stands beside a number, as in "oz. can". A longer label is a text: "km south of Cobb"."""
    words = fold(label).split()
    return unit_named(words[0]) if 0 < len(words) <= _MOST_LABEL_WORDS else None


def _date_format(texts: pl.Series, days: Array) -> str | None:
    moments = _moments(days)
    times = _TIMES if texts.str.contains(":").any() else _TIMES[:1]
    formats = (day + time for day in _DAYS for time in times)
    return next((own for own in formats if 2 * (moments.dt.to_string(own) == texts).sum() > len(texts)), None)


def _moments(days: Array) -> pl.Series:
    return pl.Series(np.rint(days * DAY).astype("M8[s]").astype("M8[ms]"))
