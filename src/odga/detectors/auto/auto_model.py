"""AutoODGA's whole model. Cells and words are scored apart, so that a long text cannot drown the other columns."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.auto.cell_model import CellModel
from odga.detectors.auto.recipe import Recipe
from odga.detectors.auto.word_model import WordModel
from odga.encode.points import Attributes, Points
from odga.explain.blame import Blame, stacked
from odga.kernels.matrix import Array
from odga.stored import stored


@stored("format 1 AutoModel")
@dataclass(frozen=True)
class AutoModel:
    cells: CellModel | None
    words: WordModel | None

    @classmethod
    def fit(cls, points: Points, attributes: Attributes, rng: np.random.Generator, recipe: Recipe) -> "AutoModel":
        """`points` come in random order."""
        cells = CellModel.fit(points, attributes, recipe, rng) if points.cells.shape[1] else None
        return cls(cells, None if points.words is None else WordModel.fit(points.words, recipe, rng))

    def score(self, points: Points) -> Array:
        return np.asarray(np.max(self._scores(points), axis=0))

    def blame(self, points: Points) -> Blame:
        blames = [self.cells.blame(points)] if self.cells else []
        if self.words and points.words:
            blames.append(self.words.blame(points.words))
        if len(blames) == 1:
            return stacked(blames[0], points)
        return stacked([blames[part][row] for row, part in enumerate(np.argmax(self._scores(points), axis=0))], points)

    def _scores(self, points: Points) -> list[Array]:
        scores = [self.cells.score(points)] if self.cells else []
        if self.words and points.words:
            scores.append(self.words.score(points.words))
        return scores
