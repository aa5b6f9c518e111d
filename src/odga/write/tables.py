"""Result tables, written batch after batch in the format that the extension names."""

import io
import os
import sys
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Protocol

import polars as pl

from odga.atomic import replacing
from odga.errors import InputError
from odga.write import excel_limits
from odga.write.plain_cells import defuse_formulas, flatten
from odga.write.streams import STANDARD_OUTPUT, byte_output, write_all

_TEXT_FORMATS = (".csv", ".tsv", ".jsonl", ".ndjson")
_FORMATS = (*_TEXT_FORMATS, *(f"{extension}.gz" for extension in _TEXT_FORMATS), ".parquet", ".xlsx")
_STREAMS = (*STANDARD_OUTPUT, os.devnull)
_CELLS_AT_ONCE = 1_000_000
_FEWEST_ROWS = 1024  # Each column costs a call, however short it is.
_HELD_PARQUET_BYTES = 64 * 2**20


class Write(Protocol):
    def __call__(self, batch: pl.DataFrame, cells: pl.DataFrame | None = None) -> None:
        """Append rows. A workbook colours the `cells`, which are given by `row` in this batch and `column` name."""


def has_format(path: str | Path) -> bool:
    return str(path).lower().endswith(_FORMATS)


def check_format(path: str | Path) -> None:
    """Refuse an output whose extension names no format that can be written."""
    _extension(path)


def check_size(path: str | Path, n_rows: int, n_columns: int = 0) -> None:
    """Refuse more rows or columns than the format holds."""
    if _extension(path) == ".xlsx":
        excel_limits.check_sheet(str(path), n_rows, n_columns)


def csv_text(frame: pl.DataFrame) -> str:
    """What a .csv output of these rows would hold."""
    _text_writer(content := io.BytesIO(), ".csv")(frame)
    return content.getvalue().decode()


@contextmanager
def table_writer(path: str | Path, numeric: Collection[str] = ()) -> Iterator[Write]:
    """Yield a function that appends rows to `path`, or as CSV to standard output for "-".

    Every batch must have the same columns. The file appears when the block ends, and only if it succeeds. In a
    workbook, text in the `numeric` columns that spells a plain number becomes that number.
    """
    extension = _extension(path)
    if str(path) == "-":
        sys.stdout.flush()
        yield _text_writer(sys.stdout.buffer, extension)
        sys.stdout.buffer.flush()
    elif extension == ".parquet":
        with replacing(path) as draft, _parquet_writer(draft) as write:
            yield write
    elif extension == ".xlsx":
        from odga.write.workbook import workbook_writer

        with replacing(path) as draft, workbook_writer(draft, str(path), numeric) as write:
            yield write
    else:
        with byte_output(path) as file:
            yield _text_writer(file, extension.removesuffix(".gz"))


def _extension(path: str | Path) -> str:
    if str(path) in _STREAMS or Path(path).parent == Path("/dev/fd"):
        return ".csv"
    for extension in _FORMATS:
        if str(path).lower().endswith(extension):
            return extension
    raise InputError(f"Cannot tell the format of {path}. End its name in .csv, .tsv, .parquet, .xlsx or .jsonl.")


def _text_writer(stream: IO[bytes], extension: str) -> Write:
    separator = {".csv": ",", ".tsv": "\t"}.get(extension)
    needs_header = True

    def write(batch: pl.DataFrame, cells: pl.DataFrame | None = None) -> None:
        nonlocal needs_header
        if separator and needs_header:
            names = pl.DataFrame([batch.columns], orient="row")
            write_all(stream, _as_lines(names, separator))
            needs_header = False
        slices = batch.iter_slices(max(_CELLS_AT_ONCE // max(batch.width, 1), _FEWEST_ROWS))
        with ThreadPoolExecutor(1) as ahead:  # The next lines are made while these are written.
            for lines in ahead.map(partial(_as_lines, separator=separator), slices):
                write_all(stream, lines)

    return write


def _as_lines(rows: pl.DataFrame, separator: str | None) -> bytes:
    """In memory: Python does the writing, so that a full disk or a closed pipe raises its usual error."""
    lines = io.BytesIO()
    if separator:
        # Spreadsheets take Polars' own forms, with a T and six or nine zeros, for text.
        defuse_formulas(flatten(rows)).write_csv(
            lines, separator=separator, include_header=False, datetime_format="%F %T%.f", time_format="%T%.f"
        )
    else:
        flatten(rows, keep_nested=True).write_ndjson(lines)
    return lines.getvalue()


@contextmanager
def _parquet_writer(draft: Path) -> Iterator[Write]:
    """Polars cannot append to Parquet, so batches wait, first in memory and then on disk, to go into one file."""
    held: list[pl.DataFrame] = []
    parts: list[Path] = []

    def write(batch: pl.DataFrame, cells: pl.DataFrame | None = None) -> None:
        if sum(frame.estimated_size() for frame in held) > _HELD_PARQUET_BYTES:
            parts.append(draft.with_name(f"{len(parts)}.parquet"))
            with _as_os_error():
                pl.concat(held).write_parquet(parts[-1], compression="lz4", statistics=False, row_group_size=2**16)
            held.clear()
        held.append(batch)

    yield write
    earlier = [pl.scan_parquet(parts, glob=False, hive_partitioning=False)] if parts else []
    with _as_os_error():
        pl.concat([*earlier, *(frame.lazy() for frame in held)] or [pl.LazyFrame()]).sink_parquet(draft)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error)) from error
