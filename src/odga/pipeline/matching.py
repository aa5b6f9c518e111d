"""Finding the rows of a spreadsheet in the input again, by values that the spreadsheet may have respelt."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.spelling import DATE_ORDERS
from odga.pipeline.batches import InputSurvey

# What Excel keeps in a CSV file: at least six digits, and times to the minute.
_RELATIVE_ROUNDING, _ROUNDING_OF_DAYS = 1e-5, 1 / (24 * 60)
_ROUNDED_CODE = r"^\d([.,]\d+)?E\+\d+$"


class Match(NamedTuple):
    schema: Schema  # by which the sheet is to be read
    found: Array  # places among the wanted rows, rising
    rows: pl.DataFrame  # the input's row for each


Originals = tuple[Array, pl.DataFrame]  # places among the wanted rows, and the input's row that each may have been


class _Pairs(NamedTuple):
    wanted: Array
    errors: Array
    rows: pl.DataFrame


def find_rows(
    sheet: pl.DataFrame, wanted: Array, decimal_hint: str | None, schema: Schema, survey: InputSurvey
) -> Match:
    """One pass. Where the sheet's cells leave its spelling open, the reading that finds the most rows is taken."""
    readings = [TableCells(reading, sheet[wanted]) for reading in _readings(schema, sheet, decimal_hint)]
    by_batch = list(survey.map(partial(_pairs_in, readings, schema)))
    matches = []
    for reading, parts in zip(readings, zip(*by_batch, strict=True), strict=True):
        places, errors, rows = zip(*parts, strict=True)
        closest = _closest(np.concatenate(places), np.concatenate(errors))
        matches.append(Match(reading.schema, np.concatenate(places)[closest], pl.concat(rows)[closest]))
    return max(matches, key=lambda match: len(match.found))


def find_corrected(sheet: TableCells, schema: Schema, survey: InputSurvey, candidates: Originals) -> Match:
    """Rows in which the user has changed some cells. Most others must agree, since ids may start anew in each file."""
    found = list(survey.map(partial(_namesakes_in, sheet, schema)))
    places = np.concatenate([candidates[0], *(pairs.wanted for pairs in found)])
    rows = pl.concat([candidates[1], *(pairs.rows for pairs in found)])
    own, others = sheet.take(places), TableCells(schema, rows)
    columns = filter(None, (_values(name, own, others) for name in schema.roles))
    differs = [np.abs(one - other) > allowed for one, other, allowed in columns]
    differing = sum(differs, np.zeros(len(places))) / max(len(differs), 1)
    closest = _closest(places, differing)
    closest = closest[differing[closest] < 0.5]
    return Match(sheet.schema, places[closest], rows[closest])


def _namesakes_in(sheet: TableCells, schema: Schema, frame: pl.DataFrame) -> _Pairs:
    cells = TableCells(schema, frame)
    keys = [name for name, role in schema.roles.items() if role == "identifier" and _values(name, sheet, cells)]
    return _pairs(sheet, cells if keys else cells.take(np.empty(0, int)), keys)


def _readings(schema: Schema, sheet: pl.DataFrame, decimal_hint: str | None) -> list[Schema]:
    guesses = [schema]
    for order in DATE_ORDERS:
        columns = (
            replace(column, date_order=order)
            if column.role == "date"
            else replace(column, decimal=decimal_hint or column.decimal)
            for column in schema.columns
        )
        guesses.append(replace(schema, columns=tuple(columns)))
    return list(dict.fromkeys(guess.respelled(sheet) for guess in guesses))


def _pairs_in(readings: Sequence[TableCells], schema: Schema, frame: pl.DataFrame) -> list[_Pairs]:
    cells = TableCells(schema, frame)
    return [_pairs(reading, cells, schema.roles) for reading in readings]


def _pairs(wanted: TableCells, cells: TableCells, names: Iterable[str]) -> _Pairs:
    """Column by column, the rows that agree so far share a number, and those that agree with no wanted row drop out."""
    rows, errors = np.arange(len(cells)), np.zeros(len(cells))
    kinds, wanted_kinds = np.zeros(len(cells), np.int64), np.zeros(len(wanted), np.int64)
    for name in names:
        if (values := _values(name, wanted, cells)) is None:
            continue
        own, others, allowed = values
        distinct, own_places = np.unique(own, return_inverse=True)
        places, gaps = _nearest(distinct, others[rows])
        paths, wanted_kinds = np.unique(wanted_kinds * len(distinct) + own_places, return_inverse=True)
        kinds, strays = _nearest(paths, kinds * len(distinct) + places)
        agree = (strays == 0) & (gaps <= allowed[rows])
        rows, kinds, errors = rows[agree], kinds[agree], (errors + gaps)[agree]
    closest = _closest(kinds, errors)
    found = np.flatnonzero(np.isin(wanted_kinds, kinds))
    chosen = closest[np.searchsorted(kinds[closest], wanted_kinds[found])]
    return _Pairs(found, errors[chosen], cells.frame[rows[chosen]])


def _values(name: str, wanted: TableCells, cells: TableCells) -> tuple[Array, Array, Array] | None:
    """The column in both tables, and by how much each of the input's cells may differ. None if it cannot tell."""
    if name not in wanted or name not in cells:
        return None
    role = cells.columns[name].role if name in cells.columns else "identifier"
    if role in ("number", "date", "boolean"):
        own, others = (np.nan_to_num(table.numbers(name), nan=-2e300).clip(-2e300, 1e300) for table in (wanted, cells))
        allowed = np.full(len(others), _ROUNDING_OF_DAYS) if role == "date" else _RELATIVE_ROUNDING * np.abs(others)
        return own, others, allowed
    if wanted.text(name).str.contains(_ROUNDED_CODE).any():
        return None
    own, others = ((table.keys(name) >> np.uint64(2)).astype(np.int64) for table in (wanted, cells))
    return own, others, np.zeros(len(others))


def _nearest(rising: Array, values: Array) -> tuple[Array, Array]:
    """For each value: the place of the nearest of `rising`, and how far that is."""
    above = np.searchsorted(rising, values).clip(max=len(rising) - 1)
    below = np.maximum(above - 1, 0)
    places = np.where(np.abs(rising[below] - values) < np.abs(rising[above] - values), below, above)
    return places, np.abs(rising[places] - values)


def _closest(kinds: Array, errors: Array) -> Array:
    """For each kind, in rising order, the place of its least error."""
    order = np.lexsort((errors, kinds))
    return order[np.unique(kinds[order], return_index=True)[1]]
