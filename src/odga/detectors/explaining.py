"""From a batch's scores to its diagnoses. Reasons, groups, suspect cells and repairs all take this one path."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from odga.detectors.scoring import Scoring
from odga.encode.series import cell_texts
from odga.findings.clues import Diagnosis
from odga.findings.comparisons import MOST_COMPARISONS, comparisons
from odga.findings.diagnose import Examined, Examiner
from odga.findings.suspect_clues import merged, suspect_clues
from odga.kernels.matrix import TILE_ROWS, Array, tidy

_CHUNK_CELLS = 2**20
_MOST_CHUNK_ROWS = 84 * TILE_ROWS
_MOST_TEXT_CHARACTERS = 2000


class Explaining:
    """Only rows that score above `floor` hold suspect cells."""

    def __init__(self, scoring: Scoring, examiner: Examiner, floor: float) -> None:
        self.scoring, self.examiner, self._may_list = scoring, examiner, scoring.may_list(floor)
        self._of_views = {} if scoring.table is None else suspect_clues(scoring.suspects[0], scoring.table)
        self._excused = self._excused_cells()

    def diagnoses(self, top: int, compare: bool) -> Iterator[Diagnosis]:
        space, n = self.scoring.model.encoder.space, len(self.scoring)
        size = int(np.clip(_CHUNK_CELLS // max(space.n_cells, 1), TILE_ROWS, _MOST_CHUNK_ROWS))
        for start in range(0, n, size):
            yield from self._diagnoses(slice(start, min(start + size, n)), top, compare)

    def _diagnoses(self, chunk: slice, top: int, compare: bool) -> Iterator[Diagnosis]:
        scoring, model = self.scoring, self.scoring.model
        scored, may_list = scoring.scored_at(chunk), self._may_list[chunk]
        points, table = scored.points, scored.table
        excused = None if self._excused is None else self._excused[chunk]
        # Where the judge has seen every cell, the points list none.
        by_points = may_list & (table is None or not model.table_views.covers(table))
        rows = Examined(tidy(scoring.features[chunk]), table, points, model.scorer.blame(points), by_points, excused)
        clues = self.examiner.clues(rows, top, compare)
        if self._of_views:
            scores = np.minimum(scoring.point_scores[chunk], scoring.view_scores[chunk]).tolist()
            of_views = map(self._of_views.get, range(chunk.start, chunk.stop))
            clues = map(merged, clues, of_views, scores, may_list.tolist())
        remarks = [""] * len(points)
        if model.verdicts is not None:
            remarks = model.verdicts.remarks(scored, model)
        if not compare:
            return map(Diagnosis, clues, repeat(()), repeat(()), remarks)
        is_wide = model.encoder.n_columns > MOST_COMPARISONS
        return (
            Diagnosis(tuple(clue for clue in own if clue.share), comparisons(own, is_wide), texts, remark)
            for own, texts, remark in zip(clues, self._texts(chunk), remarks, strict=True)
        )

    def _excused_cells(self) -> Array | None:
        """Rows by compared columns: the cells that are set aside, or usual for their context."""
        model, table, aside = self.scoring.model, self.scoring.table, self.scoring.cells_aside
        if table is None or not (usual := self.scoring.views.excused(table)):
            return aside
        excused = np.zeros((len(table), len(model.describer.compared)), bool) if aside is None else aside.copy()
        for name, place in model.describer.places_by_name.items():
            excused[:, place] |= usual.get(name, False)
        return excused

    def _texts(self, chunk: slice) -> list[tuple[tuple[str, str], ...]]:
        table, rows = self.scoring.table, np.arange(chunk.start, chunk.stop)
        if table is None:
            return [()] * len(rows)
        names = [name for name, column in table.columns.items() if column.role == "text"]
        texts = {name: cell_texts(table.series(name), rows) for name in names}
        return [
            tuple((name, cells[place][:_MOST_TEXT_CHARACTERS]) for name, cells in texts.items() if cells[place])
            for place in range(len(rows))
        ]
