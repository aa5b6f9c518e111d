"""A value, or a pair of values, that stands in several rows where nearly every other stands in one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, RULE_ODDS, Expectation, Facts, Reading, misfit_of
from odga.cells.rows import CellRows, number_hashes
from odga.cells.scale import FEW_ROWS, TAIL
from odga.cells.search import MOST_COMBINED, Search
from odga.cells.slips import NUMBER_CODES
from odga.cells.suspects import CellKind, Relation, Remark
from odga.cells.tally import Counts
from odga.encode.identifiers import is_part_of_name
from odga.kernels.matrix import Array
from odga.parsing.clocks import DAY
from odga.stored import stored

MOST_ROWS = 200_000  # In longer tables, a value is not followed through all rows.


@stored("uniqueness")
@dataclass(frozen=True)
class Uniqueness(Expectation):
    family, kind = "unique", CellKind.DUPLICATE

    names: tuple[str, ...]
    repeats: Counts
    once: int  # values
    twice: int
    n_rows: int
    by_text: bool = False  # as `Groups.text_bits`

    @property
    def columns(self) -> tuple[str, ...]:
        return self.names

    @property
    def relation(self) -> Relation | None:
        is_kept = self.n_rows - self.once <= TAIL * self.n_rows
        return Relation("unique", self.names, None, self.once, self.n_rows) if is_kept else None

    def read(self, rows: CellRows, column: str) -> Reading:
        if not len(self.repeats.hashes) or rows.tried:  # A value that is tried is in no other row, for all we know.
            counts = np.ones(len(rows))
        else:
            counts = np.maximum(self.repeats[rows.joint_keys(self.names, self.by_text)], 1)
        return Reading(self.misfit(counts), lambda: self._facts(counts), lambda row: self._remark(counts[row], column))

    def misfit(self, counts: Array) -> Array:
        """Good and Turing's chance that a right value occurs once more, for each further time."""
        chance = max(2 * self.twice - 2, 1 / 2) / (self.once + 1)  # without the value itself
        surprises = (counts - 1) * -np.log(min(chance, 1 / 2))
        # Among many values, chance alone makes some that occur three times or more.
        by_chance = np.log1p(self.once * np.exp(-surprises) * (counts > 2))
        return misfit_of(np.exp(by_chance - surprises))

    def _facts(self, counts: Array) -> Facts:
        heaps = self.repeats.counts
        return {
            "count": counts,
            "share": counts / self.n_rows,
            "share of repeats": counts / (self.n_rows - self.once + 1),
            "once": self.once / self.n_rows,
            "twice": self.twice,
            "twice for each once": self.twice / (self.once + 1),
            "heaps for each twice": np.sum(heaps > 2) / (self.twice + 1),
            "heaps": np.sum(heaps > FEW_ROWS),
            "columns": len(self.names),
        }

    def _remark(self, count: float, column: str) -> Remark:
        if others := " and ".join(name for name in self.names if name != column):
            words = f"{count:,.0f} rows have it with this {others}, though most such pairs stand in one"
            return Remark(words, f"repeated with the same {others}")
        return Remark(f"it stands in {count:,.0f} rows, though most other values stand in one", "repeated")


@dataclass(frozen=True)
class UniquenessPlan:
    columns: tuple[str, ...]

    def entries(self, rows: CellRows) -> pl.DataFrame:
        return pl.DataFrame({"key": rows.joint_keys(self.columns)})

    def fitted(self, tally: pl.DataFrame, sample: CellRows) -> Iterator[Uniqueness]:
        hashes, counts = tally["key"].to_numpy(), tally["n"].to_numpy()
        figures = int(np.sum(counts == 1)), int(np.sum(counts == 2)), int(counts.sum())
        is_odd = Uniqueness(self.columns, Counts(hashes, counts), *figures).misfit(counts) > ODD - 1
        roles = [sample.column(name).role for name in self.columns]
        if roles == ["date"]:
            is_odd &= ~np.isin(hashes, number_hashes(_busy_moments(sample.numbers(self.columns[0]))))
        if roles == ["number"]:  # A salary or a site's height may recur.
            low, high = np.nanquantile(sample.numbers(self.columns[0]), [TAIL, 1 - TAIL])
            codes = NUMBER_CODES[(low >= NUMBER_CODES) | (high <= NUMBER_CODES)]  # Amid changes, 0 is no code.
            is_odd &= (counts <= FEW_ROWS) | np.isin(hashes, number_hashes(codes))
        if FEW_ROWS * figures[0] < figures[2]:  # In a sample, even values that recur may stand alone.
            return
        if is_odd.any() or not sample.is_measured(self.columns[0]) or len(self.columns) > 1:
            yield Uniqueness(self.columns, Counts.of(hashes[is_odd], counts[is_odd]), *figures)


def _busy_moments(days: Array) -> Array:
    """In a rush, other seconds of the minute repeat too. And all terms that go on may end on the day of the export."""
    moments, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    is_near = np.diff(moments) * DAY < 60
    is_rush = np.append(is_near & (counts[1:] > 1), False) | np.append(False, is_near & (counts[:-1] > 1))
    return np.append(moments[is_rush & (counts > 2)], moments[-1:][counts[-1:] > FEW_ROWS])


def plan(search: Search) -> Iterator[UniquenessPlan]:
    def repeats(codes: Array) -> int:
        return int(np.count_nonzero(codes) - np.count_nonzero(np.unique(codes)))

    n, codes = len(search.sample), search.codes
    for name, own in codes.items():
        n_singles = np.count_nonzero(np.bincount(own)[1:] == 1)
        if n_singles > max(np.count_nonzero(own) / FEW_ROWS, 2 * FEW_ROWS) and not is_part_of_name(name):
            yield UniquenessPlan((name,))
    keys = [name for name in search.keys if name not in search.scales or search.scales[name].grain == 1]
    for first, second in combinations(keys[: MOST_COMBINED + 2], 2):
        repeated, by_chance = (
            repeats((codes[first] * np.int64(n) + other) * (np.minimum(codes[first], other) > 0))
            for other in (codes[second], codes[second][search.shuffled])
        )
        if repeated <= TAIL * n and by_chance > RULE_ODDS * (repeated + 1):
            yield UniquenessPlan((first, second))
