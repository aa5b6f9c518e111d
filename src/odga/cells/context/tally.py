"""The one pass over all rows: for each key and bin, how many rows there are and where their values lie.

Tallies merge by whole-number sums, minima and maxima, so they do not depend on how the rows are cut into batches.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from odga.cells.context.rule import KEY_BITS, GroupedRows, Rule, key_of, places_among
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

MOST_KEYS = 200_000
N_BINS = 2 ** (64 - KEY_BITS)
_MOST_COUNTED_KEYS = 1_000_000
_FEWEST_ROWS = 3  # of two rows that disagree, neither can be blamed
_MERGES: dict[str, np.ufunc] = {
    "rows": np.add,
    "total": np.add,
    "low": np.minimum,
    "high": np.maximum,
    "first": np.minimum,
    "last": np.maximum,
}


@dataclass(frozen=True)
class Tally:
    codes: Array  # ascending. Each holds a key and a bin, because sorting one array is the fastest way to group.
    figures: dict[str, Array]  # "rows", and any others of `_MERGES`

    @classmethod
    def of(cls, codes: Array, figures: dict[str, Array]) -> "Tally":
        """Without "rows", each code is one row."""
        order = np.argsort(codes, kind="stable") if figures else None
        codes = np.sort(codes) if order is None else codes[order]
        starts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]][: len(codes)])
        merged = {name: _MERGES[name].reduceat(column[order], starts) for name, column in figures.items()}
        return cls(codes[starts], {"rows": np.diff(starts, append=len(codes))} | merged)

    @classmethod
    def merged(cls, parts: Sequence["Tally"]) -> "Tally":
        figures = {name: np.concatenate([part.figures[name] for part in parts]) for name in parts[0].figures}
        return cls.of(np.concatenate([part.codes for part in parts]), figures)

    @property
    def keys(self) -> Array:
        return (self.codes // np.uint64(N_BINS)).astype(np.int64)

    @property
    def bins(self) -> Array:
        return (self.codes % np.uint64(N_BINS)).astype(np.int64)

    def where(self, kept: Array) -> "Tally":
        return Tally(self.codes[kept], {name: column[kept] for name, column in self.figures.items()})

    def among(self, hashes: Array) -> "Tally":
        """Only these keys, each known by its place among them."""
        places = places_among(hashes, self.keys)
        return Tally(_codes(places, self.bins), self.figures).where(places >= 0)


class Plan(Protocol):
    """A rule that the sample suggests, and that waits for its figures."""

    @property
    def keys(self) -> tuple[str, ...]: ...

    def entries(self, cells: TableCells) -> tuple[Array, dict[str, Array]]:
        """Each row's bin, which is NaN to leave it out, and its figures."""

    def rules(self, tally: Tally, n_groups: int, sample: GroupedRows, n_plans: int) -> list[Rule]:
        """The tally's keys are the groups' numbers."""


@dataclass(frozen=True)
class Tallier:
    """For the plans that share a key. Its tallies are one of the keys' rows, and then one for each plan."""

    keys: tuple[str, ...]
    plans: tuple[Plan, ...]
    sampled: Array  # the sorted hashes of the sample's keys, which the frequent ones are among

    def of_batch(self, cells: TableCells) -> list[Tally]:
        hashes = key_of(cells, self.keys)
        tallies = [Tally.of(_codes(hashes[hashes != 0], np.zeros(1)), {})]
        for plan in self.plans:
            bins, figures = plan.entries(cells)
            kept = np.flatnonzero((hashes != 0) & ~np.isnan(bins))
            codes = _codes(hashes[kept], np.clip(bins[kept], 0, N_BINS - 1))
            tallies.append(Tally.of(codes, {name: column[kept] for name, column in figures.items()}))
        return tallies

    def merged(self, batches: Sequence[list[Tally]]) -> list[Tally]:
        """Beyond a limit, keys give way in an order that is fixed beforehand, so those that stay lose no rows."""
        tallies = batches[0] if len(batches) == 1 else [Tally.merged(parts) for parts in zip(*batches, strict=True)]
        hashes = tallies[0].keys
        if len(hashes) <= _MOST_COUNTED_KEYS:
            return tallies
        kept = _first(hashes, places_among(self.sampled, hashes) < 0, _MOST_COUNTED_KEYS)
        return [tally.where(places_among(kept, tally.keys) >= 0) for tally in tallies]


def tally_batch(talliers: Sequence[Tallier], cells: TableCells) -> list[list[Tally]]:
    return [tallier.of_batch(cells) for tallier in talliers]


def merge_batches(talliers: Sequence[Tallier], batches: Iterable[list[list[Tally]]]) -> list[list[Tally]]:
    """Batches wait until they are as large as what is merged already, which keeps the work linear."""

    def merge() -> list[list[Tally]]:
        return [tallier.merged(parts) for tallier, *parts in zip(talliers, *waiting, strict=True)]

    waiting: list[list[list[Tally]]] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(_n_entries, waiting[1:])) > _n_entries(waiting[0]):
            waiting = [merge()]
    return merge()


def frequent_keys(counts: Tally) -> Array:
    frequent = counts.where(counts.figures["rows"] >= _FEWEST_ROWS)
    return _first(frequent.keys, -frequent.figures["rows"], MOST_KEYS)


def _first(hashes: Array, ranks: Array, most: int) -> Array:
    return np.asarray(hashes[np.sort(np.argsort(ranks, kind="stable")[:most])])


def _codes(keys: Array, bins: Array) -> Array:
    return np.asarray(keys.astype(np.uint64) * np.uint64(N_BINS) + bins.astype(np.uint64))


def _n_entries(batch: list[list[Tally]]) -> int:
    return sum(len(tally.codes) for tallies in batch for tally in tallies)
