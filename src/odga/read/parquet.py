"""Parquet files, whole or in slices of rows."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from odga.read.columns import check_cell_lengths, check_width, column_names
from odga.read.panics import without_traces
from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table
from odga.read.zones import accept_offsets, offsets_as_utc

_PROBES = 3
_PROBE_ROWS = 100
_BYTES_PER_CELL = 4  # On top of what Polars counts, which is nothing for nulls and empty strings.


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    n_rows, row_bytes = _measure(source)
    if not n_rows:
        return
    step = n_rows if batch_bytes is None else max(1, int(batch_bytes / row_bytes))
    source.check_unpacked(min(step, n_rows) * row_bytes)
    size = source.n_bytes
    for start in range(0, n_rows, step):
        stop = min(start + step, n_rows)
        load = partial(_read_rows, source, start, stop)
        yield Piece(load, size * stop // n_rows - size * start // n_rows, load)


@without_traces()
def _measure(source: Source) -> tuple[int, float]:
    """The number of rows, and the size of one in memory. Compression hides that, so some rows are read."""
    scan = _scan(source)
    width = len(scan.collect_schema())
    check_width(width, source.name)
    n_rows = scan.select(pl.len()).collect().item()
    probes = (scan.slice(n_rows * probe // _PROBES, _PROBE_ROWS).collect() for probe in range(_PROBES))
    return n_rows, max(rows.estimated_size() / max(rows.height, 1) for rows in probes) + _BYTES_PER_CELL * width


def _scan(source: Source) -> pl.LazyFrame:
    accept_offsets()
    return pl.scan_parquet(source.path, glob=False, hive_partitioning=False)


@without_traces()
def _read_rows(source: Source, start: int, stop: int) -> Table:
    frame = _scan(source).slice(start, stop - start).collect()
    frame.columns = column_names(frame.columns, frame.width)
    check_cell_lengths(frame, source.name)
    return Table(source.name, offsets_as_utc(frame), decimal=".")
