"""Parquet files, whole or in slices of rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table
from odga.read.typed_files import check_schema, polars_reading, typed_table

_PROBES = 3
_PROBE_ROWS = 100
_BYTES_PER_CELL = 4  # On top of what Polars counts, which is nothing for nulls and empty strings.
_LAST_NANOSECOND = 2**63 - 1


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    with polars_reading():
        schema = _find_schema(source)
        n_rows, row_bytes = _measure(_scan(source, schema))
    if not n_rows:
        return
    step = n_rows if batch_bytes is None else max(1, int(batch_bytes / row_bytes))
    source.check_unpacked(min(step, n_rows) * row_bytes)
    size = source.n_bytes
    for start in range(0, n_rows, step):
        stop = min(start + step, n_rows)
        load = partial(_read_rows, source, schema, start, stop)
        yield Piece(load, size * stop // n_rows - size * start // n_rows, load)


def _find_schema(source: Source) -> pl.Schema | None:
    """None if the file's own will do. Spark's INT96 moments are cut off at the year 2262 if read as nanoseconds."""
    scan = _scan(source, None)
    schema = scan.collect_schema()
    check_schema(schema, source.name)
    places = [place for place, dtype in enumerate(schema.dtypes()) if dtype == pl.Datetime("ns")]
    latest = scan.select(pl.nth(places).to_physical().max()).collect() if places else pl.DataFrame()
    cut_off = {column.name: pl.Datetime("us") for column in latest if column[0] == _LAST_NANOSECOND}
    return pl.Schema({**schema, **cut_off}) if cut_off else None


def _measure(scan: pl.LazyFrame) -> tuple[int, float]:
    """The number of rows, and the size of one in memory. Compression hides that, so some rows are read."""
    n_rows = scan.select(pl.len()).collect().item()
    probes = [scan.slice(n_rows * probe // _PROBES, _PROBE_ROWS).collect() for probe in range(_PROBES)]
    return n_rows, max(rows.estimated_size() / max(rows.height, 1) + _BYTES_PER_CELL * rows.width for rows in probes)


def _scan(source: Source, schema: pl.Schema | None) -> pl.LazyFrame:
    return pl.scan_parquet(source.path, glob=False, hive_partitioning=False, schema=schema)


def _read_rows(source: Source, schema: pl.Schema | None, start: int, stop: int) -> Table:
    with polars_reading():
        table = typed_table(source.name, _scan(source, schema).slice(start, stop - start).collect())
    return replace(table, is_parquet=True)
