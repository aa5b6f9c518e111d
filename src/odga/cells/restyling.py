"""A later file may write a column's numbers or dates in another way. What is suggested for it must follow."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.copies import can_hold
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_VALUES
from odga.cells.style import Style
from odga.cells.suspects import Suspect
from odga.encode.columns import Column
from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells


class Restyling(NamedTuple):
    fitted: Column
    later: Column
    style: Style  # of the later file

    def __call__(self, texts: pl.Series) -> pl.Series:
        """Cells of the fitted table, as the later file would write them."""
        known = np.flatnonzero(np.isfinite(numbers := self.fitted.numbers(texts)))
        return texts.clone().scatter(known, pl.Series(self.style.written(numbers[known], self.later), dtype=pl.String))


def restylings(fitted: Schema, styles: Mapping[str, Style], table: TableCells) -> dict[str, Restyling]:
    """Of the columns that are written otherwise. A few dates do not show a format, but an order does."""
    rows, found = CellRows(table), {}
    for old, new in zip(fitted.columns, table.schema.columns, strict=True):
        if old.name in styles and rows.is_measured(old.name) and not old.clock and rows.keys(old.name).any():
            is_text, own = table.series(old.name).dtype == pl.String, styles[old.name]
            if old != new or (old.role == "date" and is_text and len(rows) > FEW_VALUES):
                style = replace(Style.fit(rows, old.name), decimals=own.decimals)
                if (old != new or style != own) and (old.role == "number" or style.date_format):
                    found[old.name] = Restyling(old, new, style)
    return found


def fit_for_its_type(suspect: Suspect, table: TableCells) -> Suspect:
    """A model that was fitted on text suggests 2,10 or 06.09.2025, which a column of numbers or dates cannot hold."""
    text, column = suspect.suggestion, table.columns.get(suspect.column)
    if not (text and column and column.role in ("number", "date")):
        return suspect
    if not ((dtype := table.series(column.name).dtype).is_numeric() or dtype in (pl.Date, pl.Datetime)):
        return suspect
    if (column.decimal == "." and can_hold(dtype, text)) or not np.isfinite(value := column.numbers(pl.Series([text]))):
        return suspect
    [plain] = Style(date_format="%F %T" if value[0] % 1 else "%F").written(value, replace(column, decimal="."))
    return suspect._replace(suggestion=plain)
