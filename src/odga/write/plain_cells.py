"""Cells in a form that text files and spreadsheets can hold safely."""

from contextlib import suppress
from typing import Any

import polars as pl

from odga.parsing.text import text_of

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
# A signed amount, or the dashes that mark a missing value. Neither can call a function or refer to a cell.
_HARMLESS = r"^ *(?:[+\-] ?\p{Sc}? ?[.,]?\d[\d.,'’\p{Zs}]*(?:[eE][+\-]?\d+)? ?[%‰\p{Sc}]?|-+|\+) *$"
# In seconds from 1970: the years 1 to 9999, which Python has, and about all that Polars can spell.
_PYTHON_MOMENTS = (-62_135_596_800, 253_402_300_799)
_FURTHEST_MOMENT = 2**42


def flatten(frame: pl.DataFrame, keep_nested: bool = False) -> pl.DataFrame:
    """Turn categories, bytes, durations, nested values, and moments with a zone or an absurd year into text."""
    if set(frame.dtypes) <= {pl.String(), pl.Float64(), pl.Int64(), pl.Boolean()}:  # Spares a wide table the calls.
        return frame
    changed = [
        _as_text(column)
        for column in frame.get_columns()
        if _has_odd_moments(column) or not (_is_plain_inside if keep_nested else _is_plain)(column.dtype)
    ]
    return frame.with_columns(changed) if changed else frame


def defuse_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""
    texts = [column for column in frame.get_columns() if column.dtype == pl.String]
    # End to end, because a call for each of thousands of columns is slow.
    if not texts or not _is_formula(_doubtful(pl.concat(texts, rechunk=frame.width > frame.height))).any():
        return frame
    return frame.with_columns(
        text.str.replace("^", "'").zip_with(is_formula, text)
        for text in texts
        if (is_formula := _is_formula(text)).any()
    )


def without_defusing(text: pl.Series) -> pl.Series:
    """Undoes `defuse_formulas`."""
    bare = text.str.strip_prefix("'")
    return bare.zip_with(_is_formula(bare).fill_null(False), text)


def encodable(text: str) -> str:
    """A file's name may hold bytes that are no text, which Python keeps as surrogates that cannot be written."""
    return text.encode(errors="replace").decode()


def _is_formula(text: pl.Series) -> pl.Series:
    return (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)


def _doubtful(text: pl.Series) -> pl.Series:
    """A look at the first byte clears most cells, and a cast the negative numbers. Both are faster than a pattern."""
    first = text.cast(pl.Binary).bin.get(0, null_on_oob=True)
    text = text.filter((first < ord("0")) | (first == ord("=")) | (first == ord("@")) | (first > ord("z")))
    return text.filter(~text.cast(pl.Float64, strict=False).is_finite().fill_null(False))


def _is_plain(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Null))


def _is_plain_inside(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        return all(_is_plain_inside(field.dtype) for field in dtype.fields)
    return _is_plain_inside(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else _is_plain(dtype)


def _has_odd_moments(column: pl.Series) -> bool:
    if column.dtype not in (pl.Date, pl.Datetime):
        return False
    return bool(getattr(column.dtype, "time_zone", None)) or not column.dt.epoch("s").is_between(*_PYTHON_MOMENTS).all()


def _moments_as_text(column: pl.Series) -> pl.Series:
    """Databases store "infinity" as the largest integer."""
    zone = "%:z" if getattr(column.dtype, "time_zone", None) else ""
    seconds = column.dt.epoch("s")
    is_late, is_early = seconds > _FURTHEST_MOMENT, seconds < -_FURTHEST_MOMENT
    finite = column.clone().scatter((is_late | is_early).arg_true(), None)
    text = finite.dt.to_string("%F" if column.dtype == pl.Date else f"%FT%T%.f{zone}")
    return text.scatter(is_late.arg_true(), "infinity").scatter(is_early.arg_true(), "-infinity")


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Date, pl.Datetime):
        return _moments_as_text(column)
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if column.dtype == pl.Binary:  # Parquet's JSON, and the strings of older writers, arrive as bytes.
        with suppress(pl.exceptions.ComputeError):
            if not (text := column.cast(pl.String)).str.contains(r"[\x00-\x08\x0e-\x1f]").any():
                return text
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return pl.Series(column.name, [None if value is None else text_of(value) for value in column.to_list()], pl.String)
