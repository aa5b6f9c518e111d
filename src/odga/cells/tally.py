"""The one pass over all rows, and the hashed counts that are kept of it.

Tallies merge by sums, minima and maxima, so they do not depend on how the rows are cut into batches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Protocol

import numpy as np
import polars as pl

from odga.cells.expectation import Expectation
from odga.cells.rows import CellRows
from odga.encode.table_cells import TableCells, WholeTable
from odga.kernels.matrix import Array
from odga.stored import stored

MOST_ENTRIES = 8_000_000  # of all tallies together. Beyond it the lowest keys stay, which is a fair draw.
MOST_KEYS = 200_000  # of one expectation; the most frequent
_SLOTS_FOR_EACH, _FEWEST_SLOTTED = 16, 4096  # for each known hash; hashes that repay making the slots
_MERGES = {"n": pl.sum, "low": pl.min, "high": pl.max}


class Plan(Protocol):
    """An expectation that the sample suggests, and that waits for its figures."""

    @property
    def columns(self) -> tuple[str, ...]:
        """All that it reads."""

    def entries(self, rows: CellRows) -> pl.DataFrame:
        """For each row its `key`, whatever else it is counted by, and perhaps a number as `low` and `high`."""

    def fitted(self, tally: pl.DataFrame, sample: CellRows) -> Iterator[Expectation]:
        """The tally has those columns and `n`, and is sorted."""


def carried_out(plans: Sequence[Plan], table: WholeTable) -> Iterator[Expectation]:
    if not plans:
        return
    most, sample = MOST_ENTRIES // len(plans), CellRows(table.sample)
    tallies = reduce(partial(_merged, most), table.map(partial(_tallies, plans, most)))
    for plan, tally in zip(plans, tallies, strict=True):
        if len(tally) == most:  # The last key may have lost some of its entries.
            tally = tally.filter(pl.col("key") != pl.max("key"))
        if len(tally):
            yield from plan.fitted(tally.sort(_counted_by(tally)), sample)


def _tallies(plans: Sequence[Plan], most: int, table: TableCells) -> list[pl.DataFrame]:
    rows = CellRows(table)
    return [_summed(plan.entries(rows).with_columns(n=pl.lit(1, pl.Int64)), most) for plan in plans]


def _merged(most: int, ours: list[pl.DataFrame], theirs: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return [_summed(pl.concat(both), most) for both in zip(ours, theirs, strict=True)]


def _summed(entries: pl.DataFrame, most: int) -> pl.DataFrame:
    by, figures = _counted_by(entries), [merge(name) for name, merge in _MERGES.items() if name in entries]
    tally = entries.lazy().filter(pl.col("key") != 0).drop_nans().group_by(by).agg(figures).collect()
    return tally.bottom_k(most, by=by) if len(tally) > most else tally


def _counted_by(entries: pl.DataFrame) -> list[str]:
    return [name for name in entries.columns if name not in _MERGES]


def places_among(known: Array, hashes: Array) -> Array:
    """Each hash's place among the sorted known ones, or -1."""
    if not len(known):
        return np.full(len(hashes), -1)
    if len(hashes) < max(_SLOTS_FOR_EACH * len(known), _FEWEST_SLOTTED):
        return _searched(known, hashes)
    # Most of many hashes are found by their last bits, which is several times as fast as a search.
    slots = np.zeros(1 << (_SLOTS_FOR_EACH * len(known)).bit_length(), np.intp)
    slots[known.astype(np.intp) & (len(slots) - 1)] = np.arange(len(known))
    places = slots.take(hashes.astype(np.intp) & (len(slots) - 1))
    missed = np.flatnonzero(known.take(places) != hashes)
    places[missed] = _searched(known, hashes[missed])
    return places


def _searched(known: Array, hashes: Array) -> Array:
    places = np.minimum(np.searchsorted(known, hashes), len(known) - 1)
    return np.where(known[places] == hashes, places, -1)


@stored("counts")
@dataclass(frozen=True)
class Counts:
    hashes: Array  # sorted
    counts: Array

    @classmethod
    def of(cls, hashes: Array, rows: Array | None = None, fewest: int = 1) -> "Counts":
        """`rows` says for how many rows each hash stands."""
        distinct, among = np.unique(hashes, return_inverse=True)
        counts = np.bincount(among, rows, len(distinct)).astype(np.float32)
        return cls(distinct[counts >= fewest], counts[counts >= fewest])

    def __getitem__(self, hashes: Array) -> Array:
        """0 for one that was not counted."""
        return np.asarray(np.append(self.counts, 0.0)[places_among(self.hashes, hashes)])


@stored("groups")
@dataclass(frozen=True)
class Groups:
    """The known keys of some columns. Without columns, the whole table is one group."""

    columns: tuple[str, ...]
    hashes: Array  # sorted
    text_bits: int = 0  # of keys from format 2: they are so many bits of the hash of the text, even of a number

    @classmethod
    def of(cls, columns: tuple[str, ...], tally: pl.DataFrame, fewest: int) -> tuple["Groups", pl.DataFrame]:
        """The keys with so many rows; and their entries, in which `key` has become the group's place."""
        keys = Counts.of(tally["key"].to_numpy(), tally["n"].to_numpy(), fewest)
        hashes = keys.hashes[np.sort(np.argsort(-keys.counts, kind="stable")[:MOST_KEYS])]
        places = places_among(hashes, tally["key"].to_numpy())
        return cls(columns, hashes), tally.with_columns(key=places).filter(places >= 0)

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def name(self) -> str:
        return " and ".join(self.columns)

    def keys(self, rows: CellRows) -> Array:
        return rows.joint_keys(self.columns, by_text=bool(self.text_bits))

    def places(self, rows: CellRows) -> Array:
        """Each row's group, or -1."""
        if not self.columns:
            return np.zeros(len(rows), np.intp)
        shift = np.uint64(self.text_bits and np.iinfo(np.uint64).bits - self.text_bits)
        return rows.shared(id(self), self.columns, lambda some: places_among(self.hashes, self.keys(some) >> shift))
