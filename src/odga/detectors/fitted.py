"""Everything that fitting learns, and the work that it does on new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from odga.algorithms.plane import lay_out
from odga.algorithms.points import Scorer
from odga.detectors.inputs import rows_to_score
from odga.encode.encoder import Encoder, Rows
from odga.encode.space import Space
from odga.explain.clues import Diagnosis, Group, group_rows
from odga.explain.describer import Describer
from odga.explain.diagnose import Examiner
from odga.explain.references import References
from odga.explain.shifts import shifted_columns
from odga.kernels.chunks import map_chunks, serial_blas
from odga.kernels.matrix import TILE_ROWS, Array, Matrix, stack, stored_per_row, tidy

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


@dataclass(frozen=True)
class Fitted:
    """`detector` is the estimator's name, for messages."""

    detector: str
    encoder: Encoder
    scorer: Scorer
    references: References

    def scores(self, X: Any, n_jobs: int | None) -> Array:
        batches = self.encoder.batches(self._rows(X))
        parts = [score_features(self.encoder.space, self.scorer, features, n_jobs) for _, features in batches]
        return np.concatenate([np.empty(0), *parts])

    def diagnoses(self, X: Any, top: int, compare: bool) -> list[Diagnosis]:
        examiner, found = Examiner(Describer(self.encoder), self.references, self.scorer), []
        with serial_blas():
            for rows, features in self.encoder.batches(self._rows(X)):
                for start in range(0, rows.shape[0], _DIAGNOSIS_CHUNK_ROWS):
                    chunk = slice(start, start + _DIAGNOSIS_CHUNK_ROWS)
                    found += examiner.diagnose(rows[chunk], tidy(features[chunk]), top, compare)
        return found

    def groups(self, X: Any, threshold: float, n_jobs: int | None) -> list[Group]:
        rows = self._rows(X)
        flagged = np.flatnonzero(self.scores(rows, n_jobs) > threshold)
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
