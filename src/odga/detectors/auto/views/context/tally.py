"""The one pass over all rows: for each key and bin, how many rows there are and where their values lie.

Tallies merge by whole-number sums, minima and maxima, so they do not depend on how the rows are cut into batches.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from odga.detectors.auto.views.context.rule import GroupedRows, Rule, key_of, places_among
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

MOST_KEYS = 200_000
_MOST_COUNTED_KEYS = 1_000_000
_FEWEST_ROWS = 3  # of two rows that disagree, neither can be blamed
_MERGES = {"rows": pl.sum, "total": pl.sum, "low": pl.min, "high": pl.max, "first": pl.min, "last": pl.max}


class Plan(Protocol):
    """A rule that the sample suggests, and that waits for its figures."""

    @property
    def keys(self) -> tuple[str, ...]: ...

    def entries(self, cells: TableCells) -> dict[str, Array]:
        """For each row, its "bin" (NaN leaves it out), and any of "total", "low", "high", "first" and "last"."""

    def rules(self, tally: pl.DataFrame, n_groups: int, sample: GroupedRows, n_plans: int) -> list[Rule]:
        """`tally` holds the merged entries, with "group" and "rows", in the order of group and bin."""


@dataclass(frozen=True)
class Tallier:
    """For the plans that share a key. Its tallies are one of the keys' rows, and then one for each plan."""

    keys: tuple[str, ...]
    plans: tuple[Plan, ...]
    sampled: Array  # the sorted hashes of the sample's keys, which the frequent ones are among

    def of_batch(self, cells: TableCells) -> list[pl.DataFrame]:
        hashes = key_of(cells, self.keys)
        tallies = []
        for entries in ({"bin": np.zeros(len(cells))}, *(plan.entries(cells) for plan in self.plans)):
            kept = (hashes != 0) & ~np.isnan(entries["bin"])
            frame = pl.DataFrame({name: column[kept] for name, column in (entries | {"key": hashes}).items()})
            tallies.append(_merged([frame.with_columns(pl.col("bin").cast(pl.Int64), rows=pl.lit(1, pl.Int64))]))
        return tallies

    def merged(self, batches: Sequence[list[pl.DataFrame]]) -> list[pl.DataFrame]:
        """Beyond a limit, keys give way in an order that is fixed beforehand, so those that stay lose no rows."""
        tallies = [_merged(parts) for parts in zip(*batches, strict=True)]
        if tallies[0].height <= _MOST_COUNTED_KEYS:
            return tallies
        hashes = tallies[0]["key"].to_numpy()
        kept = hashes[np.lexsort((hashes, places_among(self.sampled, hashes) < 0))[:_MOST_COUNTED_KEYS]]
        return [tally.filter(pl.col("key").is_in(pl.Series(kept).implode())) for tally in tallies]


def tally_batch(talliers: Sequence[Tallier], cells: TableCells) -> list[list[pl.DataFrame]]:
    return [tallier.of_batch(cells) for tallier in talliers]


def merge_batches(talliers: Sequence[Tallier], batches: Iterable[list[list[pl.DataFrame]]]) -> list[list[pl.DataFrame]]:
    """Batches wait until they are as large as what is merged already, which keeps the work linear."""

    def merge() -> list[list[pl.DataFrame]]:
        return [tallier.merged(parts) for tallier, *parts in zip(talliers, *waiting, strict=True)]

    waiting: list[list[list[pl.DataFrame]]] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(_entries, waiting[1:])) > _entries(waiting[0]):
            waiting = [merge()]
    return merge()


def by_group(tallies: list[pl.DataFrame]) -> tuple[Array, list[pl.DataFrame]]:
    """The sorted hashes of the most frequent keys, and the plans' tallies with each key's place among them."""
    frequent = tallies[0].filter(pl.col("rows") >= _FEWEST_ROWS).sort("rows", "key", descending=True).head(MOST_KEYS)
    groups = frequent.select("key").sort("key").with_row_index("group").with_columns(pl.col("group").cast(pl.Int64))
    return groups["key"].to_numpy(), [tally.join(groups, "key").sort("group", "bin") for tally in tallies[1:]]


def _merged(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    merges = [merge(name) for name, merge in _MERGES.items() if name in parts[0].columns]
    return pl.concat(parts).group_by("key", "bin").agg(merges)


def _entries(batch: list[list[pl.DataFrame]]) -> int:
    return sum(tally.height for tallies in batch for tally in tallies)
