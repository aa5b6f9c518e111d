"""From rows to scores: their points, then the views of tables, then the user's verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from odga.detectors.auto.verdicts import Scored, Verdicts
from odga.detectors.auto.verdicts.scored import Fitted
from odga.detectors.set_aside import SetAside, without_cells
from odga.encode.encoder import Rows
from odga.encode.points import Points
from odga.encode.space import Space
from odga.encode.table_cells import TableCells
from odga.explain.blame import Scorer, Suspect
from odga.explain.describer import Describer
from odga.explain.shares import Shares
from odga.explain.values import read_batches
from odga.kernels.chunks import map_chunks
from odga.kernels.matrix import TILE_ROWS, Array, Matrix, stored_per_row, tidy

_CHUNK_VALUES = 2**21
_WORD_CHUNK_ROWS = 21 * TILE_ROWS


def chunk_rows(space: Space, features: Matrix) -> int:
    """Whole tiles, and so few that memory does not grow with the rows."""
    most = _WORD_CHUNK_ROWS if space.words else 32 * _WORD_CHUNK_ROWS
    tiles = _CHUNK_VALUES // max(stored_per_row(features), space.n_cells, 1) // TILE_ROWS
    return int(np.clip(tiles * TILE_ROWS, TILE_ROWS, most))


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


@dataclass(frozen=True)
class Scoring:
    """One batch of rows on its way through a model. Each step is taken when first needed, and only once."""

    model: Parts
    features: Matrix
    table: TableCells | None
    n_jobs: int | None

    @classmethod
    def batches(cls, model: Parts, rows: Rows, n_jobs: int | None) -> Iterator["Scoring"]:
        for _, features, table in read_batches(model.encoder, rows):
            yield cls(model, features, table, n_jobs)

    def __len__(self) -> int:
        return int(self.features.shape[0])

    def points(self, rows: slice | Array) -> Points:
        points = self.model.encoder.space.transform(tidy(self.features[rows]))
        if self.cells_aside is None:
            return points
        return without_cells(points, self.cells_aside[rows], self.model.describer, self.model.references)

    def table_of(self, rows: slice) -> TableCells | None:
        if self.table is None or rows.stop - rows.start >= len(self):
            return self.table
        return TableCells(self.table.schema, self.table.frame[rows])

    def scored(self) -> Iterator[Scored]:
        size = chunk_rows(self.model.encoder.space, self.features)
        return (self._scored(slice(start, start + size)) for start in range(0, len(self), size))

    @cached_property
    def cells_aside(self) -> Array | None:
        aside = self.model.set_aside
        return None if aside is None else aside.cells(self.model.describer, tidy(self.features), self.table)

    @cached_property
    def point_scores(self) -> Array:
        size = chunk_rows(self.model.encoder.space, self.features)
        parts = map_chunks(lambda chunk: self.model.scorer.score(self.points(chunk)), len(self), size, self.n_jobs)
        return np.concatenate([np.empty(0), *parts])

    @cached_property
    def view_scores(self) -> Array:
        """With the views of tables, and before the verdicts."""
        views = self.model.table_views
        if self.table is None or not views.views:
            return self.point_scores
        scores = views.score(self.table, self.point_scores, self._column_shares)
        if self.cells_aside is not None:
            kept, dropped = self._suspects
            rows = np.array([suspect.row for suspect in dropped], np.int64)
            scores = scores.copy()
            scores[rows] = np.minimum(scores[rows], self.point_scores[rows])
            np.maximum.at(scores, np.array([each.row for each in kept], np.int64), [each.surprise for each in kept])
        return scores

    @cached_property
    def scores(self) -> Array:
        verdicts, before = self.model.verdicts, self.view_scores
        if verdicts is None:
            return before
        size = chunk_rows(self.model.encoder.space, self.features)
        parts = map_chunks(
            lambda chunk: verdicts.adjusted(self._scored(chunk), self.model), len(self), size, self.n_jobs
        )
        return np.concatenate([np.empty(0), *parts])

    @property
    def suspects(self) -> list[Suspect]:
        return self._suspects[0]

    @cached_property
    def _suspects(self) -> tuple[list[Suspect], list[Suspect]]:
        """Those that count, and those that are set aside."""
        if self.table is None:
            return [], []
        suspects, aside, cells = self.model.table_views.blame(self.table), self.model.set_aside, self.cells_aside
        if aside is None or cells is None:
            return suspects, []
        parts: tuple[list[Suspect], list[Suspect]] = [], []
        for suspect in suspects:
            parts[aside.holds(suspect, self.model.describer, cells, self.table)].append(suspect)
        return parts

    def _scored(self, chunk: slice) -> Scored:
        return Scored(self.points(chunk), self.table_of(chunk), self.view_scores[chunk])

    def _column_shares(self, rows: Array) -> Array:
        """Some rows by the scored columns: the part of each row's blame that falls on the column's cells."""
        describer, layout = self.model.describer, self.model.encoder.layout
        assert layout is not None
        features = self.features[rows]
        shares = np.zeros((features.shape[0], layout.column[-1] + 1))
        if len(describer.compared) and len(shares):
            points = self.points(rows)
            blame = self.model.scorer.blame(points)
            shares[:, layout.column[describer.compared.columns]] = Shares.of(describer, points, blame).columns
        return shares
