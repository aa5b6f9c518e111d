"""The first pass: all rows if they fit in memory, and otherwise a uniform sample of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.sampling import covering_rows, lots_of, lowest_lots
from odga.kernels.matrix import Array
from odga.pipeline.batches import Batch, Batches, InputFile, InputSurvey, Progress, named_together, no_progress
from odga.pipeline.tables import join, row_bytes, table_bytes, take
from odga.read import Note, Table, merged_notes

HELD_BYTES = 512 * 2**20
SAMPLE_BYTES = 256 * 2**20


class _Catch(NamedTuple):
    table: Table
    rows: Array
    lots: Array

    def at(self, places: Array) -> "_Catch":
        if len(places) == len(self.rows):
            return self
        return _Catch(take(self.table, places), self.rows[places], self.lots[places])

    def with_covering(self, places: Array) -> "_Catch":
        """Those rows, and the ones that keep a seldom filled column in view."""
        if len(places) < len(self.rows) and isinstance(self.table.data, pl.DataFrame):
            places = np.union1d(places, covering_rows(self.table.data, self.lots))
        return self.at(places)

    def winners(self) -> Array:
        best = lowest_lots(self.lots)
        return np.asarray(best[lowest_lots(self.lots[best], row_bytes(self.at(best).table), SAMPLE_BYTES)])


class _Seen(NamedTuple):
    file: int
    name: str
    start: int
    n_rows: int
    notes: tuple[Note, ...]


@dataclass
class _Sieve:
    """Lets through the rows that can still win. A worker may have an older cutoff, which only lets more through."""

    seed: int
    cutoff: float = 1.0

    def __call__(self, batch: Batch) -> tuple[_Seen, _Catch]:
        table, start = batch.table, batch.start
        lots = lots_of(self.seed, start, table.n_rows)
        seen = _Seen(batch.file, table.name, start, table.n_rows, table.notes)
        return seen, _Catch(table, np.arange(start, batch.stop), lots).with_covering(
            np.flatnonzero(lots <= self.cutoff)
        )


def survey_of(batches: Batches, seed: int, progress: Progress = no_progress) -> InputSurvey:
    sieve, passed, catches, held_bytes = _Sieve(seed), [], [], 0
    for seen, catch in batches.map(sieve):
        passed.append(seen)
        catches.append(catch)
        held_bytes += table_bytes(catch.table)
        # A lone batch is in memory already, whatever its size.
        if held_bytes > HELD_BYTES and len(catches) > 1:
            if sieve.cutoff == 1:  # Thinning each batch first takes far less memory than pooling all rows.
                catches = [each.with_covering(lowest_lots(each.lots)) for each in catches]
            pool = _pooled(catches)
            if len(winners := pool.winners()) < seen.start + seen.n_rows:
                sieve.cutoff = float(pool.lots[winners].max())
            catches = [pool.with_covering(winners)]
            del pool
        progress("Reading", seen.start + seen.n_rows, None)
    return _survey(batches, _pooled(catches), sieve.cutoff, passed)


def _pooled(catches: Sequence[_Catch]) -> _Catch:
    tables, *arrays = zip(*catches, strict=True)
    return _Catch(join(tables), *map(np.concatenate, arrays))


def _survey(batches: Batches, catch: _Catch, cutoff: float, passed: list[_Seen]) -> InputSurvey:
    by_file = (list(own) for _, own in groupby(passed, lambda seen: seen.file))
    files = tuple(
        InputFile(file[0].name, file[0].start, tuple(merged_notes(seen.notes for seen in file))) for file in by_file
    )
    uniform, others = catch.at(np.flatnonzero(catch.lots <= cutoff)), np.flatnonzero(catch.lots > cutoff)
    covering = catch.table.data[others] if isinstance(catch.table.data, pl.DataFrame) and len(others) else None
    sample = replace(uniform.table, name=named_together([file.name for file in files]), notes=())
    return InputSurvey(batches, sample, uniform.rows, passed[-1].start + passed[-1].n_rows, files, covering)
