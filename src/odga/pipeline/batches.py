"""The input as batches of rows, wherever they are, and what a first pass learns of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from odga.kernels.matrix import Array
from odga.pipeline.tables import take
from odga.read import Table
from odga.write.tables import table_writer

Result = TypeVar("Result")
Progress = Callable[[str, int, int | None], None]  # the stage, the rows done, and all rows if their number is known

_HELD_BATCH_ROWS = 2**17


def no_progress(stage: str, done: int, total: int | None) -> None:
    """For a run that nobody watches."""


class Batch(NamedTuple):
    table: Table
    start: int  # the number of rows before it, in all files
    file: int = 0

    @property
    def stop(self) -> int:
        return self.start + self.table.n_rows


class Output(NamedTuple):
    """`pack` takes result rows where they were made; `append` takes what it returns, in input order."""

    pack: Callable[[pl.DataFrame], Any]
    append: Callable[[Any], None]


@dataclass(frozen=True)
class InputSurvey:
    """`sample` has the columns that cover every batch, and the name and the notes of the whole input."""

    sample: Table
    sampled: Array  # which rows those are, in rising order
    n_rows: int
    files: tuple[tuple[str, int], ...] = ()  # each one's name and first row
    notes: tuple[str, ...] = ()  # on the run; those on the files are the sample's

    @classmethod
    def of(cls, table: Table) -> "InputSurvey":
        return cls(table, np.arange(table.n_rows), table.n_rows)

    @property
    def is_whole(self) -> bool:
        return len(self.sampled) == self.n_rows

    @property
    def template(self) -> Table:
        """The sample's columns, without its rows."""
        return take(self.sample, np.empty(0, np.int64))

    def noting(self, note: str) -> "InputSurvey":
        return replace(self, notes=(*self.notes, note))


class Batches(ABC):
    """Rows that can be gone through any number of times."""

    n_jobs: int | None = -1  # threads for the work on one batch

    @abstractmethod
    def map(self, work: Callable[..., Result], *per_row: Array) -> Iterator[Result]:
        """`work(batch, *values)` in input order, where `values` are the batch's stretch of each of `per_row`."""

    @contextmanager
    def output(self, path: str, numeric: Collection[str]) -> Iterator[Output]:
        with table_writer(path, numeric) as write:
            yield Output(pl.DataFrame.clone, write)


class LocalBatches(Batches):
    """Batches that this process works through, one at a time."""

    @abstractmethod
    def tables(self) -> Iterable[tuple[int, Table]]:
        """Each batch's file, counted from 0, and its rows."""

    def map(self, work: Callable[..., Result], *per_row: Array) -> Iterator[Result]:
        start = 0
        for file, table in self.tables():
            yield work(Batch(table, start, file), *(values[start : start + table.n_rows] for values in per_row))
            start += table.n_rows


@dataclass
class HeldBatches(LocalBatches):
    """A table in memory."""

    table: Table
    n_jobs: int | None = -1

    def tables(self) -> Iterator[tuple[int, Table]]:
        for start in range(0, self.table.n_rows, _HELD_BATCH_ROWS):
            yield 0, take(self.table, slice(start, start + _HELD_BATCH_ROWS))
