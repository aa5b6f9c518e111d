"""Everything that fitting learns, and the work that it does on new rows."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from odga.detectors.auto.table_views import TableViews
from odga.detectors.auto.verdicts import Verdicts
from odga.detectors.inputs import rows_to_score
from odga.detectors.threshold import share_threshold
from odga.encode.encoder import Encoder, Rows
from odga.encode.space import Space
from odga.encode.table_cells import TableCells
from odga.explain.blame import Scorer
from odga.explain.clues import Diagnosis, Group, group_rows
from odga.explain.describer import Describer
from odga.explain.diagnose import Examiner
from odga.explain.plane import lay_out
from odga.explain.references import References
from odga.explain.shifts import shifted_columns
from odga.kernels.chunks import map_chunks, serial_blas
from odga.kernels.matrix import TILE_ROWS, Array, Matrix, squared_norms, stack, stored_per_row, tidy
from odga.stored import stored

_CHUNK_VALUES = 2**21
_WORD_CHUNK_ROWS = 21 * TILE_ROWS
_DIAGNOSIS_CHUNK_ROWS = 256
_SHIFT_SAMPLE_ROWS = 4096


def score_features(space: Space, scorer: Scorer, features: Matrix, n_jobs: int | None) -> Array:
    """In chunks of whole tiles, so that memory does not grow with the rows."""
    most = _WORD_CHUNK_ROWS if space.words else 32 * _WORD_CHUNK_ROWS
    tiles = _CHUNK_VALUES // max(stored_per_row(features), space.n_cells, 1) // TILE_ROWS
    size = int(np.clip(tiles * TILE_ROWS, TILE_ROWS, most))
    scores = map_chunks(
        lambda chunk: scorer.score(space.transform(tidy(features[chunk]))), features.shape[0], size, n_jobs
    )
    return np.concatenate([np.empty(0), *scores])


@stored("model")
@dataclass(frozen=True)
class Model:
    """What an estimator wraps, and what a model file holds. The command uses it directly."""

    detector: str  # the estimator's name
    parameters: dict[str, Any]  # the estimator's
    threshold: float
    encoder: Encoder
    scorer: Scorer
    references: References
    table_views: TableViews = field(default_factory=TableViews)
    verdicts: Verdicts | None = None

    @property
    def roles(self) -> dict[str, str]:
        return self.encoder.schema.roles if self.encoder.schema else {}

    def with_share(self, scores: Array) -> "Model":
        """If `contamination` is a share, the threshold moves so that it flags that share of these scores."""
        share = self.parameters["contamination"]
        return self if isinstance(share, str) else replace(self, threshold=share_threshold(scores, share))

    def with_encoder(self, **changes: Any) -> "Model":
        """For input that names, spells or pads the same columns otherwise."""
        return replace(self, encoder=replace(self.encoder, **changes))

    def scores(self, X: Any, n_jobs: int | None) -> Array:
        batches = self.encoder.batches(self._rows(X))
        return np.concatenate([np.empty(0), *(self._batch_scores(*batch, n_jobs) for batch in batches)])

    def _batch_scores(self, rows: Rows, features: Matrix, n_jobs: int | None) -> Array:
        scores = score_features(self.encoder.space, self.scorer, features, n_jobs)
        if not (self.table_views.views and self.encoder.schema):
            return scores
        table = TableCells(self.encoder.schema, rows)
        return self.table_views.score(table, scores, lambda some: self._column_shares(features[some]))

    def _column_shares(self, features: Matrix) -> Array:
        """Rows by scored columns: the part of each row's blame that falls on the column's cells."""
        space, layout = self.encoder.space, self.encoder.layout
        assert layout is not None
        shares = np.zeros((features.shape[0], layout.column[-1] + 1))
        if space.cells is not None and features.shape[0]:
            points = space.transform(tidy(features))
            blame = self.scorer.blame(points)
            np.add.at(shares.T, layout.column[space.unscaled_features(space.cells.features)], blame.cells.T)
            shares /= (blame.cells.sum(axis=1) + squared_norms(points.surprises) + 1e-300)[:, None]
            shares[blame.by_words] = 0
        return shares

    def diagnoses(self, X: Any, top: int, compare: bool) -> list[Diagnosis]:
        examiner, found = Examiner(Describer(self.encoder), self.references, self.scorer), []
        with serial_blas():
            for rows, features in self.encoder.batches(self._rows(X)):
                for start in range(0, rows.shape[0], _DIAGNOSIS_CHUNK_ROWS):
                    chunk = slice(start, start + _DIAGNOSIS_CHUNK_ROWS)
                    found += examiner.diagnose(rows[chunk], tidy(features[chunk]), top, compare)
        return found

    def groups(self, X: Any, n_jobs: int | None) -> list[Group]:
        rows = self._rows(X)
        flagged = np.flatnonzero(self.scores(rows, n_jobs) > self.threshold)
        diagnoses = self.diagnoses(rows[flagged], 1, False) if len(flagged) else []
        return group_rows(flagged.tolist(), [diagnosis.pattern for diagnosis in diagnoses])

    def shifts(self, X: Any) -> list[str]:
        rows = self._rows(X)
        if not rows.shape[0]:
            return []
        spread_out = rows[np.unique(np.linspace(0, rows.shape[0] - 1, _SHIFT_SAMPLE_ROWS).astype(np.int64))]
        _, features = next(self.encoder.batches(spread_out))
        return shifted_columns(Describer(self.encoder), self.references, tidy(features))

    def places(self, X: Any, n_jobs: int | None) -> Array:
        rows = self._rows(X)
        if not rows.shape[0]:
            return np.empty((0, 2))
        features = tidy(stack([features for _, features in self.encoder.batches(rows)]))
        scores = score_features(self.encoder.space, self.scorer, features, n_jobs)
        with serial_blas():
            return lay_out(self.encoder.space.transform(features), scores)

    def _rows(self, X: Any) -> Rows:
        return rows_to_score(X, self.encoder, self.detector)
