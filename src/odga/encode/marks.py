"""Which decimal mark each column has, by the evidence of its own cells or else of the other columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.encode.series import as_text, count_by_column, end_to_end
from odga.errors import InputError
from odga.parsing.numbers import AMBIGUOUS, PROOF, is_number

_LOOKS = (8, 64, None)  # rows; the first few settle most columns


def decimal_marks(columns: Sequence[pl.Series]) -> list[str | None]:
    """The mark of each column, or None where nothing shows it."""
    marks: dict[int, str | None] = {
        place: None for place, column in enumerate(columns) if not column.dtype.is_numeric()
    }
    for n_rows in _LOOKS:
        unsettled = [position for position, mark in marks.items() if mark is None]
        heads = [columns[position].slice(0, n_rows) for position in unsettled]
        marks.update(zip(unsettled, end_to_end(_proven, heads), strict=True))
    shown = {
        mark
        for mark in ".,"
        if any(own == mark and _holds_numbers(columns[position]) for position, own in marks.items())
    }
    common = shown.pop() if len(shown) == 1 else None
    return [marks.get(position) or common for position in range(len(columns))]


def refuse_ambiguous(column: pl.Series, values: NDArray[np.float64]) -> None:
    """For a column whose mark is unknown. If all its numbers are like 1,234, the mark only changes their unit."""
    text = as_text(column)
    doubtful = text.filter(text.str.contains(AMBIGUOUS).fill_null(False) & pl.Series(np.isfinite(values)))
    if 0 < len(doubtful) < np.count_nonzero(values[np.isfinite(values)]):
        raise InputError(
            f'In column "{column.name}", the mark in "{doubtful[0].strip()}" could set off decimals or thousands. '
            'Name the decimal mark with --decimal . or --decimal , (in Python, decimal="." or decimal=",").'
        )


def _proven(text: pl.Series, width: int) -> list[str | None]:
    if not text.str.contains("[.,]").any():
        return [None] * width
    clear = ~text.str.contains(AMBIGUOUS)
    points, commas = (count_by_column(clear & text.str.contains(PROOF[mark]), width) for mark in ".,")
    return ["." if p > c else "," if c > p else None for p, c in zip(points, commas, strict=True)]


def _holds_numbers(column: pl.Series) -> bool:
    """Versions like v1.2 say nothing of the other columns."""
    return any(map(is_number, as_text(column.drop_nulls().head(_LOOKS[1]))))
