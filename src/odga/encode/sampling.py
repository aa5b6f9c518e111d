"""The rows that a model learns from: a uniform sample, and a few more for what such a sample would miss.

Where the number of rows is known, the sample is drawn at once. In a stream, each row draws a lot from the seed and its
place, and the lowest lots win. The winners among the winners of all batches are those of the whole input, so the sample
does not depend on how the input is cut into batches, or on where they are read.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from odga.encode.series import end_to_end
from odga.kernels.matrix import Array
from odga.parsing.text import MISSING

SAMPLE_ROWS = 20_000
FEWEST_SAMPLE_ROWS = 512
ENOUGH_CELLS = 256  # for a column's role and scale
_MOST_COVERING_CELLS = 2**24


def drawn_rows(n_rows: int, size: int, rng: np.random.Generator) -> Array:
    """In random order, so that the first ones are a uniform sample too."""
    return rng.choice(n_rows, min(n_rows, size), replace=False)


def lots_of(seed: int, start: int, n_rows: int) -> Array:
    return np.random.Generator(np.random.PCG64(seed).advance(start)).random(n_rows)


def lowest_lots(lots: Array, sizes: Array | None = None, most_bytes: int | None = None) -> Array:
    """The places of the uniform sample, in rising order. It is smaller where its rows' `sizes` pass `most_bytes`."""
    order = _lowest(lots, SAMPLE_ROWS)
    if sizes is not None and most_bytes is not None:
        # The row that crosses the limit stays, so that no smaller row with a worse lot can later take its place.
        affordable = int(np.searchsorted(np.cumsum(sizes[order]), most_bytes)) + 1
        order = order[: max(affordable, FEWEST_SAMPLE_ROWS)]
    return np.sort(order)


def covering_rows(frame: pl.DataFrame, lots: Array) -> Array:
    """The places, in rising order, of rows that give every column its due, however few of its cells are filled.

    They hold each column's filled cells with the lowest lots, and the extremes of whole numbers, which tell a
    measurement with a wild value from a serial number.
    """
    # If each column of a wide table is filled in rows of its own, the cells grow with the square of the width.
    quota = int(np.clip(_MOST_COVERING_CELLS // max(frame.width, 1) ** 2, 2, ENOUGH_CELLS))
    order = _lowest(lots, 4 * quota)
    columns, head = frame.get_columns(), frame[order].get_columns()
    kept = np.zeros(frame.height, bool)
    thin = []
    for column, first, filled in zip(columns, head, _filled(head), strict=True):
        kept[order[filled][:quota]] = True
        if filled.sum() < quota and len(order) < frame.height and column.count() > filled.sum():
            thin.append(column)
        if quota == ENOUGH_CELLS and _are_whole(first, int(filled.sum())):
            whole = column.cast(pl.Int64, strict=False)
            kept[[row for row in (whole.arg_min(), whole.arg_max()) if row is not None]] = True
    for filled in _filled(thin):
        rows = np.flatnonzero(filled)
        kept[rows[_lowest(lots[rows], quota)]] = True
    return np.flatnonzero(kept)


def _lowest(lots: Array, count: int) -> Array:
    """The places of the lowest lots, the very lowest first."""
    places = np.flatnonzero(lots <= np.partition(lots, count)[count]) if count < len(lots) else np.arange(len(lots))
    return places[np.argsort(lots[places], kind="stable")[:count]]


def _filled(columns: Sequence[pl.Series]) -> Iterator[Array]:
    """For each column, which cells hold a value."""
    written = iter(end_to_end(_hold_values, [column for column in columns if not _is_typed(column)]))
    for column in columns:
        if not _is_typed(column):
            yield next(written)
        else:
            yield (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null().to_numpy()


def _hold_values(text: pl.Series, width: int) -> Array:
    distinct = text.drop_nulls().unique()
    blank = distinct.filter(distinct.str.strip_chars().str.to_lowercase().is_in(list(MISSING)))
    return (~text.is_in(blank.to_list())).fill_null(False).to_numpy().reshape(width, len(text) // width)


def _is_typed(column: pl.Series) -> bool:
    return column.dtype not in (pl.String, pl.Categorical, pl.Enum)


def _are_whole(cells: pl.Series, n_filled: int) -> bool:
    if cells.dtype == pl.String:
        return cells.cast(pl.Int64, strict=False).count() > n_filled / 2
    return cells.dtype.is_integer() or (
        cells.dtype.is_float() and n_filled > 0 and bool((cells == cells.floor()).all())
    )
