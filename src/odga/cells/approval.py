"""From a table of suspect cells, as a user has sorted, filtered and edited it, to the changes that it marks."""

import re
from collections.abc import Sequence
from decimal import Decimal

import polars as pl

from odga.cells.suspects import CellKind
from odga.encode.names import by_loose_name, did_you_mean, places_of
from odga.encode.series import as_text, cell_texts
from odga.errors import InputError
from odga.parsing.booleans import parse_boolean
from odga.parsing.text import fold
from odga.wording import excerpt

BLANK = "(blank)"  # the suggestion that empties a cell, where an empty one could as well be none
_NEEDED = ("row", "column", "value", "suggestion", "apply")
_CHANGES = {"row": pl.Int64, "column": pl.String, "value": pl.String, "suggestion": pl.String, "origin": pl.String}
# Without leading zeros or long runs of digits, which a spreadsheet would have lost from the suggestion too.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?")


def marked_changes(
    cells: pl.DataFrame, columns: Sequence[str], n_rows: int, name: str = "cells", places: Sequence[str] | None = None
) -> pl.DataFrame:
    """The changes by row: row, column, value, suggestion ("" is a blank), and their `origin`, for errors.

    `columns` and `n_rows` are those of the table to change, and `places` what a user calls each line of `cells`.
    """
    found = places_of(_NEEDED, cells.columns, table=name, why="as a list of suspect cells has.")
    texts = pl.DataFrame([as_text(cells.to_series(place)) for place in found])
    kinds = as_text(cells["kind"]) if "kind" in cells else [None] * len(cells)
    names = by_loose_name(columns) | dict(zip(columns, columns, strict=True))
    changes: dict[tuple[int, str], tuple[int, str, str, str, str]] = {}
    for at, ((row, column, value, new, mark), kind) in enumerate(zip(texts.iter_rows(), kinds, strict=True)):
        origin = f"{name}, {f'row {at}' if places is None else places[at]}"
        if not _is_marked(mark or "", origin):
            continue
        if not (number := re.fullmatch(r" *([0-9]{1,18})(?:[.,]00?)? *", row or "")) or int(number[1]) >= n_rows:
            raise InputError(f'{origin}: "row" must be a row of the table, from 0 to {n_rows - 1:,}.')
        if (own := names.get(column, names.get(fold(column or "")))) is None:
            hint = did_you_mean(column or "", columns)
            raise InputError(f"{origin}: the table has no column {excerpt(column or '')}.{hint}")
        if new is None and kind != CellKind.UNKNOWN:
            raise InputError(f"{origin} is marked, but has no suggestion. Type one, or {BLANK} to empty the cell.")
        change = int(number[1]), own, value or "", "" if new is None or fold(new) == BLANK else new
        if (earlier := changes.setdefault(change[:2], (*change, origin)))[:-1] != change:
            raise InputError(f"{origin} marks the same cell as {earlier[-1]}, for another change. Keep one of them.")
    return pl.DataFrame(sorted(changes.values()), _CHANGES, orient="row")


def check_values(frame: pl.DataFrame, changes: pl.DataFrame) -> None:
    """The errors quote no cell of the table, since it may be private."""
    for (name,), own in changes.group_by("column", maintain_order=True):
        cells = cell_texts(frame[name], own["row"].to_numpy())
        for cell, (value, origin) in zip(cells, own.select("value", "origin").iter_rows(), strict=True):
            if not _is_same(cell, value):
                raise InputError(
                    f"{origin}: that cell of {excerpt(name)} does not hold {excerpt(value)}. List the cells anew if "
                    "the table has changed, and as .xlsx if a spreadsheet has respelt the value."
                )


def _is_marked(mark: str, origin: str) -> bool:
    if fold(mark) in ("", "nan", "x"):
        return fold(mark) == "x"
    if (meaning := parse_boolean(mark)) not in (0, 1):
        raise InputError(f'{origin}: {excerpt(mark)} in column "apply" is neither yes nor no.')
    return meaning == 1


def _is_same(cell: str, listed: str) -> bool:
    """A spreadsheet that saves a CSV file drops the last zero of 1.50, and writes true as TRUE."""
    if _PLAIN_NUMBER.fullmatch(cell) and _PLAIN_NUMBER.fullmatch(listed) and not {".", ","} <= {*cell, *listed}:
        return Decimal(cell.replace(",", ".")) == Decimal(listed.replace(",", "."))
    return cell == listed or (listed in ("TRUE", "FALSE") and cell.upper() == listed)
