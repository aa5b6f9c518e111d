"""Cells in a form that text files and spreadsheets can hold safely."""

import json
from typing import Any

import polars as pl

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
# A signed amount, or the dashes that mark a missing value. Neither can call a function or refer to a cell.
_HARMLESS = r"^ *(?:[+\-] ?\p{Sc}? ?[.,]?\d[\d.,'’\p{Zs}]*(?:[eE][+\-]?\d+)? ?[%‰\p{Sc}]?|-+|\+) *$"


def flatten(frame: pl.DataFrame, keep_nested: bool = False) -> pl.DataFrame:
    """Turn categories, bytes, durations and nested values into text."""
    changed = [
        _as_text(column)
        for column in frame.get_columns()
        if not _is_plain(column.dtype) and not (keep_nested and _is_plain_inside(column.dtype))
    ]
    return frame.with_columns(changed) if changed else frame


def defuse_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return frame.with_columns(pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text).name.keep())


def _is_plain(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Null))


def _is_plain_inside(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        return all(_is_plain_inside(field.dtype) for field in dtype.fields)
    return _is_plain_inside(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else _is_plain(dtype)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return pl.Series(column.name, [None if value is None else _spell(value) for value in column.to_list()], pl.String)


def _spell(value: object) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_spell)
    return value.hex() if isinstance(value, bytes) else str(value)
