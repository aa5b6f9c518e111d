"""Format 1's AutoODGA: the larger of a score for the cells and one for the words. Nothing here may change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.encode.points import Points, Words
from odga.findings.blame import Blame, RowBlame, stacked
from odga.kernels.fingerprints import RowLookup
from odga.kernels.matrix import Array, Sparse, dense, squared_norms
from odga.kernels.word_index import WordIndex
from odga.store.format_1.parts import Families, Neighbourhoods, Placed, Rulers, Spans, Straightener, measured
from odga.stored import stored
from odga.surprise import LinearScale


@stored("format 1 CellModel")
@dataclass(frozen=True)
class CellModel:
    straightener: Straightener
    neighbourhoods: Neighbourhoods
    blends: Families | Spans
    blend_reliefs: Array
    memory: RowLookup
    lifts: Array
    rulers: Rulers

    def score(self, points: Points) -> Array:
        rows, _, _, views = self._views(points)
        scores = np.maximum(*views)
        return np.asarray(scores + self.lifts[rows.islands] * np.maximum(3.2 - scores, 0))

    def blame(self, points: Points) -> list[RowBlame]:
        rows, bent, crowds, (far, misfit) = self._views(points)
        offsets = bent - self.neighbourhoods.centres[crowds]
        if points.gaps is not None:
            offsets[points.gaps] = 0
        blames = [RowBlame(cells=shares) for shares in np.square(offsets, dtype=np.float64)]
        chosen = np.flatnonzero(misfit > far)
        misfitting = Placed(rows.cells[chosen], None if rows.gaps is None else rows.gaps[chosen], rows.islands[chosen])
        for row, blame in zip(chosen, self.blends.blame(misfitting), strict=True):
            blames[row] = blame if blame.band is None else blame._replace(band=self.straightener.undo(blame.band))
        return blames

    def _views(self, points: Points) -> tuple[Placed, Array, Array, list[Array]]:
        straight = self.straightener(points.cells)
        bent = points.cells + (straight - points.cells) * (self.straightener.is_skewed * np.float32(0.5))
        norms = squared_norms(bent)
        crowds, far = self.neighbourhoods.closest(bent, norms)
        rows = Placed(straight, points.gaps, self.neighbourhoods.islands[crowds])
        distances = np.column_stack([far, self.blends.misfits(rows) / self.blend_reliefs[rows.islands]])
        self.memory.recall(points.marked_cells(), np.sqrt(norms), distances)
        far = np.hypot(distances[:, 0], np.sqrt(squared_norms(points.surprises)))
        misfit = (distances[:, 1] ** 4 + points.largest_surprise() ** 4) ** 0.25
        return rows, bent, crowds, measured([far, misfit], self.rulers)


@stored("format 1 WordModel")
@dataclass(frozen=True)
class WordModel:
    parents: Sparse
    ceilings: Array
    floors: Array
    rulers: Rulers
    typical_length: float
    length_counts: bool
    peak_ruler: LinearScale
    empty_score: float

    def score(self, words: Words) -> Array:
        return np.where(words.length > 0, np.maximum(*self._views(words)), self.empty_score)

    def blame(self, words: Words) -> list[RowBlame]:
        by_angle, count = np.greater(*self._views(words)), self._n_neighbours
        blames = []
        for row, parents in enumerate(np.argpartition(-self._cosines(words)[0], count - 1, axis=1)[:, :count]):
            own, crowd = dense(words.known[[row]])[0], self.parents[parents]
            child = crowd.sum(axis=0) / count
            missed = (np.bincount(crowd.indices, minlength=len(own)) > count / 2) & (own == 0)
            shares = np.square(own - child * by_angle[row], dtype=np.float64) * (missed | (abs(own) > abs(child)))
            blames.append(RowBlame(words=shares, child=child))
        return blames

    def _views(self, words: Words) -> tuple[Array, Array]:
        (cosines, ceilings), count = self._cosines(words), self._n_neighbours
        nearest = np.partition(cosines, -count, axis=1)[:, -count:]
        likenesses = np.maximum([nearest.mean(axis=1), cosines.mean(axis=1)], 0, dtype=np.float64)
        angle = np.maximum(*measured(list(-np.log(likenesses + self.floors)), self.rulers))
        length = words.length.astype(np.float64) / self.typical_length
        size = self.peak_ruler(words.peak) - 4
        if self.length_counts:
            size = np.maximum(size, np.log(length + 1e-9) / 0.2)
        return np.minimum(np.where(angle > 0, angle * np.sqrt(length), angle), ceilings), size

    def _cosines(self, words: Words) -> tuple[Array, Array]:
        cosines = self._index.products(words.known)
        rows, twins = self._index.twins(words.known, cosines)
        ceilings = np.full(len(cosines), np.inf)
        cosines[rows, twins], ceilings[rows] = 0, self.ceilings[twins]
        return cosines, ceilings

    @property
    def _n_neighbours(self) -> int:
        return int(min(self.parents.shape[0], max(3, round(0.015 * self.parents.shape[0]))))

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.parents)


@stored("format 1 AutoModel")
@dataclass(frozen=True)
class AutoModel:
    cells: CellModel | None
    words: WordModel | None

    def score(self, points: Points) -> Array:
        return np.asarray(np.max(self._scores(points), axis=0))

    def blame(self, points: Points) -> Blame:
        blames = [self.cells.blame(points)] if self.cells else []
        if self.words and points.words:
            blames.append(self.words.blame(points.words))
        return stacked([blames[part][row] for row, part in enumerate(np.argmax(self._scores(points), axis=0))], points)

    def _scores(self, points: Points) -> list[Array]:
        scores = [self.cells.score(points)] if self.cells else []
        if self.words and points.words:
            scores.append(self.words.score(points.words))
        return scores
