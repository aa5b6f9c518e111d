"""From the blame of some rows' points to their clues. All rows are worked on at once, until the clues are made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from odga.encode.points import Points
from odga.encode.table_cells import TableCells
from odga.findings.blame import Blame, no_band
from odga.findings.cell_clues import Cases, cell_clues, interleaved, rare_cells
from odga.findings.clues import MOST_CLAUSES, Clue
from odga.findings.comparisons import MOST_COMPARISONS
from odga.findings.contrast import ReferenceValues
from odga.findings.describer import Describer
from odga.findings.peers import key_names
from odga.findings.profile import Profile
from odga.findings.recovered import values_and_profile
from odga.findings.references import References
from odga.findings.shares import Blamed, Shares, counted_cells
from odga.findings.values import Values
from odga.findings.word_clues import WordCounts, word_clues
from odga.kernels.matrix import Array, Matrix

# So many cells of a row are looked at, since the most blamed ones may have values that similar rows have too.
_FEWEST_CANDIDATES = 5


class Examined(NamedTuple):
    """Some rows, in each form that a clue draws on."""

    features: Matrix
    table: TableCells | None
    points: Points
    blame: Blame
    is_flagged: Array  # whether a row's score is high enough for its cells to be suspect
    excused: Array | None  # rows by compared columns: cells that no reason may name


@dataclass(frozen=True)
class Examiner:
    describer: Describer
    references: References
    keys_of: Callable[[str], tuple[str, ...]]  # the columns within which a column is judged

    def clues(self, rows: Examined, top: int, compare: bool) -> Iterator[tuple[Clue, ...]]:
        """For each row, the clues that its reason needs, and at least `top` if so many cells have a share.

        With `compare`, there are clues on cells without a share too.
        """
        shares = Shares.of(self.describer, rows.points, rows.blame, rows.excused)
        counted = counted_cells(self.describer, rows.points, shares)
        similar = self.references.similar(rows.points.cells, counted) if len(self.describer.compared) else None
        top = max(top, MOST_COMPARISONS) if compare else top
        blamed = shares.top(self.describer, max(top, _FEWEST_CANDIDATES))
        if compare and similar is not None:
            blamed = self._with_unblamed(blamed, rows.points, similar)
        ranks = blamed.ranks()
        needed = blamed.is_weighty | (ranks < max(top, MOST_CLAUSES)) | compare
        blamed, ranks = blamed.chosen(needed), ranks[needed]

        is_cell, is_telling = self.describer.compared.places(blamed.features) >= 0, np.zeros(len(ranks), bool)
        counts = WordCounts.of(self.describer, rows.features, rows.points, rows.blame, blamed.chosen(~is_cell))
        cases = None if similar is None else self._cases(rows, blamed.chosen(is_cell), similar, counted)
        is_telling[~is_cell] = counts.is_telling
        if cases is not None:
            is_telling[is_cell] = cases.is_telling

        # A reason names the first telling cells or, without any, the largest shares. Others may still be suspect.
        told = blamed.chosen(is_telling)
        is_told, kept = np.bincount(told.rows, minlength=len(rows.points)) > 0, is_telling.copy()
        kept[is_telling] = (told.ranks() < MOST_CLAUSES) | (is_cell[is_telling] & rows.is_flagged[told.rows])
        kept |= (ranks < np.where(is_told[blamed.rows], top, max(top, MOST_CLAUSES))) | compare
        clues = word_clues(self.describer, rows.table, counts.chosen(kept[~is_cell]))
        if cases is not None:
            of_cells = cell_clues(self.describer, self.profile, rows.table, cases.chosen(kept[is_cell]))
            clues = interleaved(is_cell[kept], of_cells, clues)
        lengths = np.bincount(blamed.rows[kept], minlength=len(rows.points)).tolist()
        return map(tuple, map(islice, repeat(clues), lengths))

    @property
    def profile(self) -> Profile:
        return self._kept[1]

    @cached_property
    def _kept(self) -> tuple[ReferenceValues, Profile]:
        values, profile = values_and_profile(self.describer, self.references)
        return ReferenceValues(self.describer, values), profile

    def _cases(self, rows: Examined, blamed: Blamed, similar: Array, counted: Array) -> Cases:
        places = self.describer.compared.places(blamed.features).astype(np.int64)
        values = Values.read(self.describer, rows.features, rows.table)
        cells = Values(values.numbers[blamed.rows, places], values.states[blamed.rows, places])
        band, is_alone = self._bands(rows.blame, blamed.rows, places), np.asarray(~counted.any(axis=1))
        similar, keys = similar[blamed.rows], np.full(len(places), "", object)
        is_of_other_keys = np.zeros(len(places), bool)
        for place in np.unique(places).tolist() if rows.table is not None else ():
            if names := self.keys_of(self.describer.compared_columns[place].name):
                assert rows.table is not None
                own = np.flatnonzero(places == place)
                own = own[~self._share_keys(names, values.states[blamed.rows[own]], similar[own])]
                is_of_other_keys[own], keys[own] = True, key_names(rows.table, names, blamed.rows[own])
        contrast = self._kept[0].contrast(cells, places, similar, band, is_alone[blamed.rows], is_of_other_keys)
        is_rare = rare_cells(self.describer, self.profile, places, cells.states)
        return Cases(blamed, places, cells, contrast, is_rare, rows.is_flagged[blamed.rows], keys)

    def _share_keys(self, names: tuple[str, ...], states: Array, similar: Array) -> Array:
        """Whether most of each row's similar references are known to have its levels in these columns."""
        if not set(names) <= set(self.describer.places_by_name):
            return np.zeros(len(states), bool)
        places = [self.describer.places_by_name[name] for name in names]
        own, others = states[:, None, places], self._kept[0].values.states[:, places][similar]
        return np.asarray(2 * ((own == others) & (own >= 0)).all(axis=2).sum(axis=1) > similar.shape[1])

    def _bands(self, blame: Blame, rows: Array, places: Array) -> Array:
        """Low, middle and high in the user's units, for the measurements of which the model tells them."""
        scale = self.describer.encoder.space.cells
        if blame.band is None or scale is None:
            return no_band((len(rows),))
        cell_of = self.describer.measured_cells
        cells = cell_of[places].clip(0)
        with np.errstate(over="ignore", invalid="ignore"):
            band = blame.band[:, rows, cells] * scale.spreads[cells] + scale.centres[cells]
        return np.where(cell_of[places] >= 0, band, np.nan)

    def _with_unblamed(self, blamed: Blamed, points: Points, similar: Array) -> Blamed:
        """After each row's blamed cells, its other columns: of many, those that differ most from similar rows."""
        compared, filled = self.describer.compared, np.nan_to_num(self.references.cells)
        differences = np.zeros((len(points), len(compared)))
        if len(compared) > MOST_COMPARISONS:
            usual = sum(filled[each] for each in similar.T) / similar.shape[1]
            np.add.at(differences.T, self.describer.cell_places, np.abs(points.cells - usual).T)
        places = compared.places(blamed.features)
        differences[blamed.rows[places >= 0], places[places >= 0]] = -1
        most = np.argsort(-differences, axis=1, kind="stable")[:, :MOST_COMPARISONS]
        rows, ranks = np.nonzero(np.take_along_axis(differences, most, axis=1) >= 0)
        others = rows, compared.columns[most[rows, ranks]], np.zeros(len(rows)), np.zeros(len(rows), bool)
        both = Blamed(*(np.append(first, second) for first, second in zip(blamed, others, strict=True)))
        return both.chosen(np.argsort(both.rows, kind="stable"))
