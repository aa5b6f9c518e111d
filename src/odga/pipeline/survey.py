"""The first pass: all rows if they fit in memory, and otherwise a uniform sample of them.

Each row draws a lot from the seed and its place in the input, and the lowest lots win. So the sample does not depend
on how the input is cut into batches, or on where they are read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from odga.kernels.matrix import Array
from odga.pipeline.batches import Batch, Batches, InputSurvey, Progress, no_progress
from odga.pipeline.tables import join, row_bytes, take
from odga.read import Table
from odga.read.columns import merged_notes

HELD_BYTES = 256 * 2**20
SAMPLE_ROWS = 20_000
_FEWEST_SAMPLE_ROWS = 512


class _Catch(NamedTuple):
    table: Table
    rows: Array
    lots: Array
    sizes: Array

    def at(self, places: Array) -> "_Catch":
        if len(places) == len(self.rows):
            return self
        return _Catch(take(self.table, places), self.rows[places], self.lots[places], self.sizes[places])


class _Seen(NamedTuple):
    file: int
    name: str
    start: int
    n_rows: int
    notes: tuple[str, ...]


@dataclass
class _Sieve:
    """Lets through the rows that can still win. A worker may have an older cutoff, which only lets more through."""

    seed: int
    cutoff: float = 1.0

    def __call__(self, batch: Batch) -> tuple[_Seen, _Catch]:
        table, start = batch.table, batch.start
        lots = np.random.Generator(np.random.PCG64(self.seed).advance(start)).random(table.n_rows)
        catch = _Catch(table, np.arange(start, start + table.n_rows), lots, row_bytes(table))
        seen = _Seen(batch.file, table.name, start, table.n_rows, table.notes)
        return seen, catch.at(np.flatnonzero(lots <= self.cutoff))


def survey_of(batches: Batches, seed: int, progress: Progress = no_progress) -> InputSurvey:
    sieve, passed, catches, held_bytes = _Sieve(seed), [], [], 0
    for seen, catch in batches.map(sieve):
        passed.append(seen)
        catches.append(catch)
        held_bytes += int(catch.sizes.sum())
        # A lone batch is in memory already, whatever its size.
        if held_bytes > HELD_BYTES and len(catches) > 1:
            pool = _pooled(catches)
            catches = [_winners(pool)]
            if len(catches[0].rows) < len(pool.rows):
                sieve.cutoff = float(catches[0].lots.max())
            del pool
        progress("Reading", seen.start + seen.n_rows, None)
    files: dict[int, list[_Seen]] = {}
    for seen in passed:
        files.setdefault(seen.file, []).append(seen)
    return _survey(_pooled(catches), list(files.values()))


def _pooled(catches: Sequence[_Catch]) -> _Catch:
    tables, *arrays = zip(*catches, strict=True)
    return _Catch(join(tables), *map(np.concatenate, arrays))


def _winners(pool: _Catch) -> _Catch:
    order = np.argsort(pool.lots)[:SAMPLE_ROWS]
    # The row that crosses the limit stays, so that no smaller row with a worse lot can later take its place.
    affordable = np.searchsorted(np.cumsum(pool.sizes[order]), HELD_BYTES) + 1
    return pool.at(np.sort(order[: max(affordable, _FEWEST_SAMPLE_ROWS)]))


def _survey(catch: _Catch, files: list[list[_Seen]]) -> InputSurvey:
    names = [file[0].name for file in files]
    noted_in: dict[str, list[str]] = {}
    for file in files:
        for note in merged_notes(seen.notes for seen in file):
            noted_in.setdefault(note, []).append(file[0].name)
    notes = tuple(note if where == names else f"{_listed(where)}: {note}" for note, where in noted_in.items())
    last = files[-1][-1]
    sample = replace(catch.table, name=_listed(names), notes=notes)
    return InputSurvey(
        sample, catch.rows, last.start + last.n_rows, tuple((file[0].name, file[0].start) for file in files)
    )


def _listed(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} other files"
