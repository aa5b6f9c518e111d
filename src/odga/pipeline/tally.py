"""What is kept of the last pass for the findings. Its size does not grow with the rows."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.repair import applied
from odga.cells.suspects import CellKind
from odga.encode.series import as_text
from odga.findings.clues import column_name
from odga.kernels.matrix import Array
from odga.parsing.text import text_of
from odga.pipeline.judging import Judged
from odga.pipeline.tables import join, take
from odga.read import Table
from odga.write.findings import CellCount, Duplicates, Repeat, SuspectCell

ROWS_PER_GROUP = 5
LISTED_CELLS = 500
_LISTED_REPEATS = 20
_FOLLOWED_GROUPS = 200


class Listed(NamedTuple):
    """Rows that the findings may describe, in input order."""

    table: Table
    rows: Array
    ranks: Array
    patterns: Array  # of objects: None for a row that is not flagged

    def at(self, places: Array) -> "Listed":
        return Listed(take(self.table, places), self.rows[places], self.ranks[places], self.patterns[places])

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
        return Choice(self.ranks, _FOLLOWED_GROUPS if self.n_groups else 0)


@dataclass
class Tally:
    choice: Choice
    listed: Listed | None = None
    groups: Counter[str] = field(default_factory=Counter)
    n_cells: Counter[tuple[str, CellKind]] = field(default_factory=Counter)
    n_sure: Counter[tuple[str, CellKind]] = field(default_factory=Counter)
    cells: list[SuspectCell] = field(default_factory=list)
    duplicates: dict[str | None, Duplicates] = field(default_factory=dict)

    @classmethod
    def of(cls, choice: Choice, batch: Judged) -> "Tally":
        groups, patterns = Counter(batch.patterns), np.full(len(batch.ranks), None)
        patterns[batch.flagged] = batch.patterns
        places = choice.so_far.places(batch.ranks, patterns, groups)
        listed = Listed(take(batch.table, places), batch.start + places, batch.ranks[places], patterns[places])
        cells = _some_of_each([_suspect_cell(batch, *fields) for fields in _most_confident(batch.cells).iter_rows()])
        counts = _by_kind(batch.cells), _by_kind(applied(batch.cells))
        return cls(choice, listed, groups, *counts, cells, _duplicates(batch))

    def add(self, later: "Tally") -> None:
        self.groups.update(later.groups)
        self.n_cells.update(later.n_cells)
        self.n_sure.update(later.n_sure)
        self.cells = _some_of_each(self.cells + later.cells)
        for key, more in later.duplicates.items():
            known = self.duplicates.get(key, Duplicates(key, 0, ()))
            examples = (known.examples + more.examples)[:_LISTED_REPEATS]
            self.duplicates[key] = Duplicates(key, known.n_rows + more.n_rows, examples)
        if self.listed is None:
            self.listed = later.listed
        elif later.listed is not None and len(later.listed.rows):
            both = self.listed.followed_by(later.listed)
            self.listed = both.at(self.choice.so_far.places(both.ranks, both.patterns, self.groups))

    @property
    def chosen(self) -> Listed:
        assert self.listed is not None
        return self.listed.at(self.choice.places(self.listed.ranks, self.listed.patterns, self.groups))

    @property
    def cell_counts(self) -> tuple[CellCount, ...]:
        return tuple(CellCount(*key, count, self.n_sure[key]) for key, count in self.n_cells.most_common())

    @property
    def cells_by_count(self) -> tuple[SuspectCell, ...]:
        places = {key: place for place, (key, _) in enumerate(self.n_cells.most_common())}
        return tuple(sorted(self.cells, key=lambda cell: places[cell.column, cell.kind]))


def _suspect_cell(
    batch: Judged,
    row: int,
    column: str | int,
    value: object,
    suggestion: object,
    kind: str,
    confidence: float,
    apply: str | None,
) -> SuspectCell:
    name = column_name(column)
    suggested = None if suggestion is None else text_of(suggestion)
    return SuspectCell(
        batch.start + row, name, text_of(value), suggested, CellKind(kind), confidence, batch.line_of(row), bool(apply)
    )


def _by_kind(cells: pl.DataFrame) -> Counter[tuple[str, CellKind]]:
    counts = cells.group_by("column", "kind", maintain_order=True).len()
    return Counter({(column_name(column), CellKind(kind)): count for column, kind, count in counts.iter_rows()})


def _most_confident(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.filter(pl.col("confidence").rank("ordinal", descending=True).over("column", "kind") <= LISTED_CELLS)


def _some_of_each(cells: list[SuspectCell]) -> list[SuspectCell]:
    """The most confident cell of each column and kind, then the second of each, and so on."""
    kinds = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (-cell.confidence, cell.row)):
        kinds[cell.column, cell.kind].append(cell)
    turns = zip_longest(*(kind[:LISTED_CELLS] for kind in kinds.values()))
    return [cell for turn in turns for cell in turn if cell][:LISTED_CELLS]


def _duplicates(batch: Judged) -> dict[str | None, Duplicates]:
    found = {}
    for key, rows, first_rows in batch.repeats:
        assert isinstance(batch.table.data, pl.DataFrame)
        places = rows[:_LISTED_REPEATS] - batch.start
        values = [""] * len(places) if key is None else as_text(batch.table.data[key][places])
        examples = (
            Repeat(batch.start + place, first_row, value, batch.line_of(place))
            for place, first_row, value in zip(places.tolist(), first_rows.tolist(), values, strict=False)
        )
        found[key] = Duplicates(key, len(rows), tuple(examples))
    return found
