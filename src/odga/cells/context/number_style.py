"""Writing a repaired number as its column writes numbers."""

import re
from dataclasses import dataclass

import numpy as np

from odga.cells.context.rule import finite_numbers
from odga.cells.context.scale import digits_of
from odga.encode.table_cells import TableCells
from odga.stored import stored

# What stands before and after the digits has no sign or brackets, unless it is the one leading minus.
_CELL = re.compile(
    r"(?P<minus>-?)(?P<before>[^\d.,()+−-]*)(?P<digits>\d(?:[\d.,' \xa0\u202f]*\d)?)(?P<after>[^\d()-]*)"
)
_PROBE = 200


@stored("context number style")
@dataclass(frozen=True)
class NumberStyle:
    digits: int  # the decimal places that the column's values keep to
    padding: int  # those that are written even if they are zeros
    is_grouped: bool  # into thousands

    @classmethod
    def fit(cls, cells: TableCells, name: str) -> "NumberStyle":
        mark, numbers = cells.columns[name].decimal, finite_numbers(cells, name)
        probe = np.flatnonzero(~np.isnan(numbers))[:_PROBE]
        parts = [
            found["digits"].partition(mark) for text in cells.text(name)[probe] if (found := _CELL.fullmatch(text))
        ]
        places = sorted(len(fraction) for _, _, fraction in parts) or [0]
        is_grouped = any(not whole.isdecimal() for whole, _, _ in parts)
        return cls(digits_of(numbers), places[len(places) // 25], is_grouped)

    def spell(self, value: float, like: str, mark: str) -> str | None:
        """With the unit and separators of the cell `like`. None where that would be a guess."""
        cell = _CELL.fullmatch(like.strip())
        if cell is None:
            return None
        separators = re.findall(r"\D", cell["digits"].partition(mark)[0])
        whole, _, fraction = np.format_float_positional(abs(value), self.digits, trim="-").partition(".")
        if separators or self.is_grouped:
            whole = f"{int(whole):,}".replace(",", separators[0] if separators else "." if mark == "," else ",")
        fraction = fraction.ljust(self.padding, "0")
        return f"{'-' if value < 0 else ''}{cell['before']}{whole}{mark * bool(fraction)}{fraction}{cell['after']}"
