"""Result tables, written batch after batch in the format that the extension names."""

import gzip
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from odga.atomic import replacing
from odga.errors import InputError
from odga.write.plain_cells import defuse_formulas, flatten

Write = Callable[[pl.DataFrame], None]

_TEXT_FORMATS = (".csv", ".tsv", ".jsonl", ".ndjson")
_FORMATS = (*_TEXT_FORMATS, *(f"{extension}.gz" for extension in _TEXT_FORMATS), ".parquet", ".xlsx")
_STREAMS = ("-", "/dev/stdout", "/dev/null")
_CELLS_AT_ONCE = 1_000_000


def check_format(path: str | Path) -> None:
    """Refuse an output whose extension names no format that can be written."""
    _extension(path)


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
        return
    with replacing(path) as draft:
        if extension == ".parquet":
            with _parquet_writer(draft) as write:
                yield write
        elif extension == ".xlsx":
            from odga.write.workbook import workbook_writer

            with workbook_writer(draft, str(path), numeric) as write:
                yield write
        elif extension.endswith(".gz"):
            # With no name or time in it, the same rows give the same bytes.
            with draft.open("wb") as file, gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                yield _text_writer(cast(IO[bytes], packed), extension.removesuffix(".gz"))
        else:
            with draft.open("wb") as file:
                yield _text_writer(file, extension)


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

    def write(batch: pl.DataFrame) -> None:
        nonlocal needs_header
        if separator and needs_header:
            names = pl.DataFrame([batch.columns], orient="row")
            _write_all(stream, defuse_formulas(names).write_csv(separator=separator, include_header=False).encode())
            needs_header = False
        # Python does the writing, so that a full disk or a closed pipe raises its usual error.
        for rows in batch.iter_slices(_CELLS_AT_ONCE // max(batch.width, 1) + 1):
            if separator:
                # Spreadsheets take Polars' own forms, with a T and six or nine zeros, for text.
                text = defuse_formulas(flatten(rows)).write_csv(
                    separator=separator, include_header=False, datetime_format="%F %T%.f", time_format="%T%.f"
                )
            else:
                text = flatten(rows, keep_nested=True).write_ndjson()
            _write_all(stream, text.encode())

    return write


def _write_all(stream: IO[bytes], content: bytes) -> None:
    """Unbuffered standard output, as with PYTHONUNBUFFERED, may take only a part and raise nothing."""
    rest = memoryview(content)
    while rest:
        rest = rest[stream.write(rest) :]


@contextmanager
def _parquet_writer(draft: Path) -> Iterator[Write]:
    """Polars cannot append to Parquet, so batches wait on disk and are then streamed into one file."""
    with tempfile.TemporaryDirectory(prefix=".odga-", dir=draft.parent) as folder:
        batches: list[Path] = []

        def write(batch: pl.DataFrame) -> None:
            batches.append(Path(folder, f"{len(batches)}.parquet"))
            with _as_os_error():
                batch.write_parquet(batches[-1], compression="lz4", statistics=False, row_group_size=2**16)

        yield write
        with _as_os_error():
            rows = pl.scan_parquet(batches, glob=False, hive_partitioning=False) if batches else pl.LazyFrame()
            rows.sink_parquet(draft)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error)) from error
