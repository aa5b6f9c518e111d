"""The file to which a review adds each verdict. `--verdicts` reads it like any other output."""

import os
from pathlib import Path

import polars as pl

from odga.encode.names import unique_names
from odga.errors import InputError
from odga.pipeline.verdicts import VERDICT
from odga.write.tables import csv_text


class Journal:
    def __init__(self, path: str, results: pl.DataFrame) -> None:
        """`results` has the columns of an output."""
        self.path, self._header = Path(path), _csv(results.clear(), True)

    @property
    def can_grow(self) -> bool:
        """False for a file of another format or with other columns."""
        if not self.path.exists():
            return True
        with self.path.open("rb") as file:
            return file.read(len(self._header)).rstrip() in (b"", self._header.rstrip())

    def append(self, results: pl.DataFrame, is_outlier: bool) -> range:
        """Returns the bytes that the rows take, once they are on the disk."""
        lines = _csv(results, is_outlier).removeprefix(self._header)
        with self.path.open("a+b", buffering=0) as file:
            start = file.seek(0, os.SEEK_END)
            file.seek(max(start - 1, 0))
            content = {b"": self._header, b"\n": b""}.get(file.read(1), b"\n") + lines
            try:
                if file.write(content) != len(content):
                    raise InputError(f"Cannot write {self.path}: the disk is full.")
                os.fsync(file.fileno())
            except (OSError, InputError):
                file.truncate(start)
                raise
        return range(start, start + len(content))

    def take_back(self, appended: range) -> None:
        with self.path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) != appended.stop:
                raise InputError(f"Another program has changed {self.path}. Correct the verdict there.")
            file.truncate(appended.start)
            os.fsync(file.fileno())
        if not appended.start:
            self.path.unlink()


def _csv(results: pl.DataFrame, is_outlier: bool) -> bytes:
    verdicts = pl.lit("outlier" if is_outlier else "fine").alias(unique_names([*results.columns, VERDICT])[-1])
    return csv_text(results.with_columns(verdicts)).encode()
