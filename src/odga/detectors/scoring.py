"""From rows to scores: their points, then the views of tables, then the user's verdicts."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Protocol

import numpy as np

from odga.cells.restyling import fit_for_its_type
from odga.cells.suspects import Suspect
from odga.detectors.set_aside import Key, SetAside, without_words
from odga.encode.encoder import Rows
from odga.encode.points import Points
from odga.encode.space import Space
from odga.encode.table_cells import TableCells
from odga.findings.blame import Scorer
from odga.findings.describer import Describer
from odga.findings.shares import Shares
from odga.kernels.chunks import map_chunks
from odga.kernels.matrix import TILE_ROWS, Array, Matrix, stored_per_row, tidy
from odga.surprise import FENCE
from odga.verdicts import Scored, Verdicts
from odga.verdicts.scored import Fitted

_CHUNK_VALUES = 2**20  # Smaller chunks make the threads wait for each other, and larger ones leave the cache.
_WORD_CHUNK_ROWS = 42 * TILE_ROWS


def chunk_rows(space: Space, features: Matrix) -> int:
    """Whole tiles, and so few that memory does not grow with the rows."""
    most = _WORD_CHUNK_ROWS if space.words else 16 * _WORD_CHUNK_ROWS
    tiles = _CHUNK_VALUES // max(stored_per_row(features), space.n_cells, 1) // TILE_ROWS
    return int(np.clip(tiles * TILE_ROWS, 4 * TILE_ROWS, most))


def score_features(space: Space, scorer: Scorer, features: Matrix, n_jobs: int | None) -> Array:
    def score(chunk: slice) -> Array:
        return scorer.score(space.transform(tidy(features[chunk])))

    return np.concatenate([np.empty(0), *map_chunks(score, features.shape[0], chunk_rows(space, features), n_jobs)])


class Parts(Fitted, Protocol):
    """Those of a `Model`."""

    @property
    def verdicts(self) -> Verdicts | None: ...

    @property
    def set_aside(self) -> SetAside | None: ...

    @property
    def describer(self) -> Describer: ...


class Scoring:
    """One batch of rows on its way through a model."""

    def __init__(self, model: Parts, features: Matrix, table: TableCells | None, n_jobs: int | None) -> None:
        self.model, self.features, self.table, self._n_jobs = model, features, table, n_jobs
        self._chunk_rows = chunk_rows(model.encoder.space, features)
        aside, views = model.set_aside, model.table_views
        self.views = views if aside is None else aside.views(views)
        self.cells_aside = None if aside is None else aside.cells(model.describer, tidy(features), table)
        self._blank_texts = None if aside is None else aside.blank_texts(table)
        self.point_scores = self._by_chunks(lambda chunk: model.scorer.score(self.points(chunk)))
        self.view_scores = self._with_views()  # and before the verdicts

    @classmethod
    def batches(cls, model: Parts, rows: Rows, n_jobs: int | None) -> Iterator["Scoring"]:
        for _, features, table in model.encoder.read_batches(rows):
            yield cls(model, features, table, n_jobs)

    def __len__(self) -> int:
        return int(self.features.shape[0])

    def scores(self) -> Array:
        if (verdicts := self.model.verdicts) is None:
            return self.view_scores
        return self._by_chunks(lambda chunk: verdicts.adjusted(self.scored_at(chunk), self.model))

    def may_list(self, floor: float) -> Array:
        """Whether each row may hold suspect cells. One that verdicts have cleared may not."""
        scores, verdicts = self.scores(), self.model.verdicts
        if verdicts is None:
            return scores > floor
        fence = min(self.model.threshold, FENCE)
        dismissed = np.concatenate(
            [np.empty(0, bool), *(verdicts.judged.own_verdicts(rows)[1] for rows in self.scored())]
        )
        return np.asarray((scores > np.where(self.view_scores > fence, max(fence, floor), floor)) & ~dismissed)

    def scored(self) -> Iterator[Scored]:
        size = self._chunk_rows
        return (self.scored_at(slice(start, start + size)) for start in range(0, len(self), size))

    def scored_at(self, chunk: slice) -> Scored:
        whole = self._whole_points(chunk)
        points, scores = self._without_set_aside(whole, chunk), self.view_scores[chunk]
        return Scored(points, self.table_of(chunk), scores, None if self.cells_aside is None else whole)

    def points(self, rows: slice | Array) -> Points:
        return self._without_set_aside(self._whole_points(rows), rows)

    def _without_set_aside(self, points: Points, rows: slice | Array) -> Points:
        if self._blank_texts is not None:
            points = without_words(points, self._blank_texts[rows], self.model.references)
        if (aside := self.model.set_aside) is None or self.cells_aside is None:
            return points
        return aside.without_cells(points, self.cells_aside[rows], self.model.describer, self.model.references)

    def table_of(self, rows: slice) -> TableCells | None:
        if self.table is None or (rows.start == 0 and rows.stop >= len(self)):
            return self.table
        return self.table.take(np.arange(*rows.indices(len(self))))

    @cached_property
    def suspects(self) -> tuple[list[Suspect], list[Suspect]]:
        """Those that count, and those that are set aside."""
        aside, cells, table = self.model.set_aside, self.cells_aside, self.table
        kept, dropped = list[Suspect](), list[Suspect]()
        for suspect in self.views.blame(table) if table is not None else ():
            assert table is not None
            if aside and cells is not None and aside.holds(suspect, self.model.describer, cells, table):
                dropped.append(suspect)
            else:
                kept.append(fit_for_its_type(suspect, table))
        return kept, dropped

    def are_set_aside(self, columns: Collection[Key | None]) -> Array:
        """Whether each row has a cell that is set aside in one of these columns."""
        aside, keys = self.model.set_aside, self.model.describer.compared_keys
        if aside is None or self.cells_aside is None:
            return np.zeros(len(self), bool)
        if any(key in columns for key in aside.whole):
            return np.ones(len(self), bool)
        found = np.asarray(self.cells_aside[:, [key in columns for key in keys]].any(axis=1))
        for name in aside.partly:
            if self.table is not None and name in columns and name not in keys:
                found |= self.table.keys(str(name)) == 0
        # Where a form is new, only the suspects tell which rows have it.
        found[[each.row for each in self.suspects[1] if each.column in columns]] = True
        return found

    def _with_views(self) -> Array:
        if self.table is None:
            return self.point_scores
        scores = self.views.score(self.table, self.point_scores, self._column_shares)
        if self.cells_aside is None:
            return scores
        kept, dropped = self.suspects
        rows, scores = np.array([suspect.row for suspect in dropped], np.int64), scores.copy()
        scores[rows] = np.minimum(scores[rows], self.point_scores[rows])
        np.maximum.at(scores, np.array([each.row for each in kept], np.int64), [each.surprise for each in kept])
        return scores

    def _whole_points(self, rows: slice | Array) -> Points:
        return self.model.encoder.space.transform(tidy(self.features[rows]))

    def _by_chunks(self, work: Callable[[slice], Array]) -> Array:
        return np.concatenate([np.empty(0), *map_chunks(work, len(self), self._chunk_rows, self._n_jobs)])

    def _column_shares(self, rows: Array) -> Array:
        """Some rows by the scored columns: the part of each row's blame that falls on the column's cells."""
        describer, layout = self.model.describer, self.model.encoder.layout
        assert layout is not None
        rows, columns = np.arange(len(self))[rows], layout.column[describer.compared.columns]
        shares = np.zeros((len(rows), layout.column[-1] + 1))
        for start in range(0, len(rows) if len(columns) else 0, self._chunk_rows):
            some = slice(start, start + self._chunk_rows)
            points = self.points(rows[some])
            shares[some, columns] = Shares.of(describer, points, self.model.scorer.blame(points)).columns
        return shares
