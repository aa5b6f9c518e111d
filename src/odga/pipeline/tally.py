"""What is kept of the last pass for the findings. Its size does not grow with the rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.findings.causes import Causes, Entry
from odga.kernels.matrix import Array
from odga.pipeline.judging import JudgedBatch
from odga.pipeline.result_rows import cell_rows
from odga.pipeline.tables import join, take
from odga.read import Table

ROWS_PER_GROUP = 5
_MOST_CELLS = 20_000
_MOST_FOLLOWED_GROUPS = 200


class Listed(NamedTuple):
    """Rows that the findings may describe, in input order."""

    table: Table
    rows: Array
    ranks: Array
    patterns: Array  # of objects: None for a row that is not flagged
    entries: Array  # of lists

    def at(self, places: Array) -> "Listed":
        return Listed(take(self.table, places), *(part[places] for part in self[1:]))

    def followed_by(self, later: "Listed") -> "Listed":
        arrays = map(np.append, self[1:], later[1:])
        return Listed(join([self.table, later.table]), *arrays)


@dataclass(frozen=True)
class Choice:
    """Which rows to list: those with some ranks, and perhaps the strangest few of each group."""

    ranks: tuple[range, ...]
    n_groups: int = 0

    def places(self, ranks: Array, patterns: Array, groups: Counter[str]) -> Array:
        is_chosen = np.zeros(len(ranks), bool)
        for wanted in self.ranks:
            is_chosen |= (ranks >= wanted.start) & (ranks < wanted.stop)
        room = {pattern: ROWS_PER_GROUP for pattern, _ in groups.most_common(self.n_groups)}
        flagged = np.flatnonzero(patterns) if room else np.empty(0, int)
        for place in flagged[np.argsort(ranks[flagged])].tolist():
            if room.get(patterns[place]):
                room[patterns[place]] -= 1
                is_chosen[place] = True
        return np.flatnonzero(is_chosen)

    @property
    def so_far(self) -> "Choice":
        """For a part of the rows, in which the groups that will be the largest may not be so yet."""
        return Choice(self.ranks, _MOST_FOLLOWED_GROUPS if self.n_groups else 0)


@dataclass
class Tally:
    choice: Choice
    listed: Listed | None = None
    groups: Counter[str] = field(default_factory=Counter)
    causes: Causes = field(default_factory=Causes)
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)  # the first lines of `--cells`
    n_cells: int = 0  # suspect ones

    @classmethod
    def of(cls, choice: Choice, batch: JudgedBatch) -> "Tally":
        titles, entries = batch.strange["title"].to_list(), batch.entries
        groups, patterns = Counter(titles), np.full(len(batch.ranks), None)
        patterns[batch.flagged] = titles
        places = choice.so_far.places(batch.ranks, patterns, groups)
        rows = batch.start + places
        own: dict[int, list[Entry]] = {row: [] for row in rows.tolist()}
        for entry in map(Entry._make, entries.filter(pl.col("row").is_in(list(own))).iter_rows()):
            own[entry.row].append(entry)
        facts = batch.ranks[places], patterns[places], np.fromiter(own.values(), object)
        listed = Listed(take(batch.table, places), rows, *facts)
        return cls(choice, listed, groups, Causes.of(entries), cell_rows(batch).head(_MOST_CELLS), len(batch.cells))

    def add(self, later: "Tally") -> None:
        self.groups.update(later.groups)
        self.causes.add(later.causes)
        self.n_cells += later.n_cells
        self.cells = pl.concat([self.cells, later.cells], how="diagonal_relaxed").head(_MOST_CELLS).rechunk()
        if self.listed is None:
            self.listed = later.listed
        elif later.listed is not None and len(later.listed.rows):
            both = self.listed.followed_by(later.listed)
            self.listed = both.at(self.choice.so_far.places(both.ranks, both.patterns, self.groups))

    @property
    def chosen(self) -> Listed:
        assert self.listed is not None
        return self.listed.at(self.choice.places(self.listed.ranks, self.listed.patterns, self.groups))
