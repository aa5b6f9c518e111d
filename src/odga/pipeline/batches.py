"""The input as batches of rows, wherever they are, and what a first pass learns of it."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl

from odga.encode.table_cells import FrameScan
from odga.errors import InputError
from odga.kernels.chunks import n_cores
from odga.kernels.matrix import Array
from odga.pipeline.tables import as_frame, in_template, take
from odga.read import Note, Table

Result = TypeVar("Result")
Progress = Callable[[str, int, int | None], None]  # the stage, the rows done, and all rows if their number is known

_HELD_BATCH_ROWS = 2**18
# Polars and the model have threads of their own. A few batches fill the gaps that they leave; more only take memory.
BATCHES_AT_ONCE = min(n_cores(), 4)


def no_progress(stage: str, done: int, total: int | None) -> None:
    """For a run that nobody watches."""


class Batch(NamedTuple):
    table: Table
    start: int  # the number of rows before it, in all files
    file: int = 0

    @property
    def stop(self) -> int:
        return self.start + self.table.n_rows


class PerRow(Protocol):
    """Something that is known of each row, such as an array of scores."""

    def __getitem__(self, stretch: slice, /) -> Any: ...


class Shipping(NamedTuple):
    """How many rows get from the place where they were made to this process: `receive(send(rows))`."""

    send: Callable[[pl.DataFrame], Any] = pl.DataFrame.clone
    receive: Callable[[Any], pl.DataFrame] = pl.DataFrame.clone


class InputFile(NamedTuple):
    name: str
    start: int  # its first row
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class InputSurvey:
    """The whole input, after its first pass. Every later pass goes through `each`, or through `map` as a `Scan`.

    `sample` has the columns that cover every batch, and the name of the whole input.
    """

    batches: "Batches"
    sample: Table
    sampled: Array  # which rows those are, in rising order
    n_rows: int
    files: tuple[InputFile, ...] = ()
    covering: pl.DataFrame | None = None  # further rows, for the columns that are nearly empty in the sample
    notes: tuple[str, ...] = ()  # on the run
    progress: Progress = no_progress

    @classmethod
    def of(cls, table: Table, n_jobs: int | None = -1, progress: Progress = no_progress) -> "InputSurvey":
        return cls(HeldBatches(table, n_jobs), table, np.arange(table.n_rows), table.n_rows, progress=progress)

    def each(self, work: Callable[..., Result], *per_row: PerRow, stage: str = "") -> Iterator[Result]:
        """As `Batches.map`, with each batch in the columns and types of the whole input."""
        done, progress = 0, self.progress if stage else no_progress
        progress(stage, done, self.n_rows)
        for done, result in self.batches.map(partial(_conforming, work, self.template, self.n_rows), *per_row):
            yield result
            progress(stage, done, self.n_rows)
        if done != self.n_rows:
            raise changed(self.sample)

    def map(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        if self.is_whole:
            return FrameScan(as_frame(self.sample.data)).map(work)
        return self.each(partial(_on_frame, work), stage="Learning")

    @property
    def is_whole(self) -> bool:
        return len(self.sampled) == self.n_rows

    @property
    def template(self) -> Table:
        """The sample's columns, without its rows."""
        return take(self.sample, np.empty(0, np.int64))

    def file_of(self, row: int) -> InputFile:
        return self.files[bisect_right(self.files, row, key=lambda file: file.start) - 1]

    def noting(self, note: str) -> "InputSurvey":
        return replace(self, notes=(*self.notes, note))

    def all_notes(self, quotable: Collection[str]) -> tuple[str, ...]:
        """Those on the files, which may quote a cell of these columns, and then those on the run."""
        noted_in: dict[str, list[str]] = {}
        for file in self.files:
            for note in file.notes:
                noted_in.setdefault(note.sentence(quotable), []).append(file.name)
        on_files = (
            note if len(at) == len(self.files) else f"{named_together(at)}: {note}" for note, at in noted_in.items()
        )
        return (*on_files, *self.notes)


def _conforming(
    work: Callable[..., Result], template: Table, n_rows: int, batch: Batch, *values: Any
) -> tuple[int, Result]:
    if batch.stop > n_rows:
        raise changed(template)
    return batch.stop, work(batch._replace(table=in_template(batch.table, template)), *values)


def _on_frame(work: Callable[[pl.DataFrame], Result], batch: Batch) -> Result:
    return work(as_frame(batch.table.data))


def changed(table: Table) -> InputError:
    return InputError(f"{table.name} changed while it was read. Run again once it is complete.")


def named_together(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} other files"


class Batches(ABC):
    """Rows that can be gone through any number of times."""

    n_jobs: int | None = -1  # threads for the work on one batch

    @abstractmethod
    def map(self, work: Callable[..., Result], *per_row: PerRow) -> Iterator[Result]:
        """`work(batch, *values)` in input order, where `values` are the batch's stretch of each of `per_row`."""

    @contextmanager
    def shipping(self, path: str) -> Iterator[Shipping]:
        """For rows on their way into the file at `path`."""
        yield Shipping()


class LocalBatches(Batches):
    """Batches that this process works through. Reading the next one and using the last one overlap with the work."""

    @property
    def overlaps(self) -> bool:
        return True

    @abstractmethod
    def tables(self) -> Iterable[tuple[int, Table]]:
        """Each batch's file, counted from 0, and its rows."""

    def map(self, work: Callable[..., Result], *per_row: PerRow) -> Iterator[Result]:
        tasks = self._tasks(work, per_row)
        if not self.overlaps:
            yield from (task() for task in tasks)
            return
        with ThreadPoolExecutor(BATCHES_AT_ONCE) as pool:
            yield from in_order(map(pool.submit, tasks), BATCHES_AT_ONCE + 1, lambda future: future.result())

    def _tasks(self, work: Callable[..., Result], per_row: Sequence[PerRow]) -> Iterator[Callable[[], Result]]:
        start = 0
        for file, table in self.tables():
            batch = Batch(table, start, file)
            yield partial(work, batch, *(values[start : batch.stop] for values in per_row))
            start = batch.stop


def in_order(futures: Iterable[Any], window: int, result_of: Callable[[Any], Result]) -> Iterator[Result]:
    """The results of futures that start as they are drawn. Only `window` are under way, so that none pile up."""
    running: deque[Any] = deque()
    for future in futures:
        running.append(future)
        if len(running) >= window:
            yield result_of(running.popleft())
    while running:
        yield result_of(running.popleft())


@dataclass
class HeldBatches(LocalBatches):
    """A table in memory."""

    table: Table
    n_jobs: int | None = -1

    @property
    def overlaps(self) -> bool:
        return self.n_jobs not in (None, 1) and self.table.n_rows > _HELD_BATCH_ROWS

    def tables(self) -> Iterator[tuple[int, Table]]:
        for start in range(0, self.table.n_rows, _HELD_BATCH_ROWS):
            yield 0, take(self.table, slice(start, start + _HELD_BATCH_ROWS))
