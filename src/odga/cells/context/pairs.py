"""Pairs of the sample's rows that share a context. A context predicts a column if such pairs agree on it.

A uniform sample holds under one row of most keys, and yet many pairs: 20,000 rows of 100,000 keys have 2,000.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from odga.cells.context.ranks import runs
from odga.kernels.matrix import Array

_MOST_PAIRS = 3000
_FEWEST_APART, _APART = 8, 1.3  # rows, and tamed units
_AS_OF_TWO_ROWS = 3**-0.5


class Pairs(NamedTuple):
    first: Array
    second: Array
    before: Array | None = None  # Over time: a row on the other side of the first, so that a trend cancels.

    def gaps(self, values: Array) -> Array:
        gaps = values[self.first] - values[self.second]
        if self.before is not None:
            gaps = (gaps + values[self.first] - values[self.before]) * _AS_OF_TWO_ROWS
        return np.asarray(np.abs(gaps))

    def mixed(self) -> "Pairs":
        """The same rows with strangers for partners."""
        return Pairs(self.first, np.roll(self.second, max(1, 2 * len(self.second) // 5)))


@dataclass(frozen=True)
class Grouping:
    """The sample's rows by some key columns."""

    keys: tuple[str, ...]
    hashes: Array  # 0 where a key is missing
    shuffle: Array  # a random order of the rows, so that the file's own order plays no part
    sampled_share: float

    @cached_property
    def rows(self) -> Array:
        """Those with a key, group by group."""
        rows = self.shuffle[self.hashes[self.shuffle] != 0]
        return np.asarray(rows[np.argsort(self.hashes[rows], kind="stable")])

    @cached_property
    def groups(self) -> Array:
        return runs(self.hashes[self.rows])

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.groups)

    @cached_property
    def n_groups(self) -> float:
        """In the whole table, by Chao's estimate."""
        once, twice = np.sum(self.sizes == 1), np.sum(self.sizes == 2)
        return float(len(self.sizes) + (1 - self.sampled_share) * once**2 / (2 * twice + 1))

    @cached_property
    def usual_size(self) -> float:
        """Of a row's group in the whole table."""
        return (
            1
            + float(np.median(self.sizes[self.groups]) - 1 or np.mean(self.sizes[self.groups] - 1)) / self.sampled_share
        )

    def coverage(self, fewest_rows: int) -> float:
        """About the share of the table's rows whose group has so many."""
        if self.sampled_share > 0.7:
            return float(self.sizes[self.sizes >= fewest_rows].sum() / len(self.hashes))
        chance_of_partner = 1 - (1 - self.sampled_share) ** fewest_rows
        return float(min(self.sizes[self.sizes > 1].sum() / chance_of_partner, len(self.rows)) / len(self.hashes))

    def pairs(self) -> Pairs:
        same = np.flatnonzero(self.groups[1:] == self.groups[:-1])
        return self._some(self.rows[same], self.rows[same + 1])

    def successive(self, times: Array, phases: Array | None = None) -> tuple[Pairs, float]:
        """Rows with others of their group, and perhaps phase, at the times next to theirs; and the share of ties."""
        timed = ~np.isnan(times[self.rows])
        rows, series = self.rows[timed], self.groups[timed]
        if phases is not None:
            series = series * (int(np.nanmax(phases)) + 1) + phases[rows].astype(np.int64)
        order = np.lexsort((times[rows], series))
        rows, series = rows[order], series[order]
        moments = runs(series, times[rows])
        sizes = np.bincount(moments)
        starts = np.cumsum(sizes) - sizes
        sides = np.clip([moments + 1, moments - 1], 0, len(sizes) - 1)
        partners = starts[sides] + (np.arange(len(rows)) - starts[moments]) % sizes[sides]
        usable = ((sides != moments) & (series[partners] == series)).all(axis=0)
        return self._some(rows[usable], *rows[partners[:, usable]]), 1 - len(sizes) / max(len(rows), 1)

    def _some(self, first: Array, *partners: Array) -> Pairs:
        chosen = np.argsort(self.shuffle[first])[:_MOST_PAIRS]
        return Pairs(first[chosen], *(each[chosen] for each in partners))


@dataclass(frozen=True)
class Targets:
    """What a context might predict, in units that tame wild values."""

    values: Array  # rows by targets
    wraps: Array  # for each target: the length of its cycle, or infinity

    def remaining(self, pairs: Pairs, strangers: Pairs | None = None) -> Array:
        """For each target, the pairs' disagreement as a share of strangers'. It is 1 unless chance is ruled out.

        Mean gaps suit most tables. Mean squares see the one giant among many small groups.
        """
        near, far = self._gaps(pairs), self._gaps(strangers or pairs.mixed())
        shares = np.ones(len(self.wraps))
        for power in (1, 2):
            (own, n_own), (usual, n_usual) = ((np.nansum(gaps**power, 0), np.sum(gaps >= 0, 0)) for gaps in (near, far))
            share = ((own / np.maximum(n_own, 1) + 1e-12) / (usual / np.maximum(n_usual, 1) + 1e-12)) ** (1 / power)
            n_telling = np.minimum(usual**2 / (np.nansum(far ** (2 * power), 0) + 1e-30), n_own)
            is_clear = (n_telling >= 5) & (-np.log(share) * np.sqrt(n_telling) > 3)
            shares = np.where(is_clear, np.minimum(shares, share), shares)
        return shares

    def sets_apart(self, grouping: Grouping) -> Array:
        """For each target, whether some group lies over two spreads from the table's median, beyond chance."""
        values, starts = self.values[grouping.rows], np.cumsum(grouping.sizes) - grouping.sizes
        is_large = grouping.sizes >= _FEWEST_APART
        if not is_large.any():
            return np.zeros(len(self.wraps), bool)
        sums, sizes = (
            np.add.reduceat(each, starts)[is_large] for each in (np.nan_to_num(values), 1 * ~np.isnan(values))
        )
        return np.asarray(((sizes >= _FEWEST_APART) & (np.abs(sums) > _APART * sizes + 2 * np.sqrt(sizes))).any(axis=0))

    def _gaps(self, pairs: Pairs) -> Array:
        gaps = pairs.gaps(self.values)
        return np.asarray(np.minimum(gaps, self.wraps - gaps))
