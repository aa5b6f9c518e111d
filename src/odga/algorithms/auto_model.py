"""AutoODGA's whole model. Cells and words are scored apart, so that a long text cannot drown the other columns."""

from dataclasses import dataclass

import numpy as np

from odga.algorithms.cell_model import CellModel
from odga.algorithms.points import Attributes, Blame, Points
from odga.algorithms.recipe import Recipe
from odga.algorithms.word_model import WordModel
from odga.kernels.matrix import Array


@dataclass(frozen=True)
class AutoModel:
    cells: CellModel | None
    words: WordModel | None

    @classmethod
    def fit(cls, points: Points, attributes: Attributes, recipe: Recipe, rng: np.random.Generator) -> "AutoModel":
        """`points` come in random order."""
        cells = CellModel.fit(points, attributes, recipe, rng) if points.cells.shape[1] else None
        return cls(cells, None if points.words is None else WordModel.fit(points.words, recipe, rng))

    def score(self, points: Points) -> Array:
        return np.asarray(np.max(self._scores(points), axis=0))

    def blame(self, points: Points) -> list[Blame]:
        blames = [self.cells.blame(points)] if self.cells else []
        if self.words and points.words:
            blames.append(self.words.blame(points.words))
        if len(blames) == 1:
            return blames[0]
        return [blames[part][row] for row, part in enumerate(np.argmax(self._scores(points), axis=0))]

    def _scores(self, points: Points) -> list[Array]:
        scores = [self.cells.score(points)] if self.cells else []
        if self.words and points.words:
            scores.append(self.words.score(points.words))
        return scores
