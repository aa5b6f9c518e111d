"""AutoODGA's model of words and other sparse features: angles to the selected parents."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from odga.detectors.auto.islands import nearest
from odga.detectors.auto.memory import copy_counts, random_probes
from odga.detectors.auto.recipe import Recipe
from odga.detectors.ruler import Ruler, SecondOpinion
from odga.encode.points import Words
from odga.explain.blame import RowBlame
from odga.kernels.matrix import Array, Sparse, dense, squared_norms
from odga.kernels.word_index import WordIndex
from odga.stored import stored

_CANDIDATES = 1280
_ROUTINE_COPIES = 10
_FIRST_NEIGHBOUR_SHARE = 0.05
_NEIGHBOUR_SHARE = 0.015
_FLOOR_SHARE = 0.1  # of the typical likeness: a row like no other is far, but not endlessly so
_LEAST_STEP = 0.05
_HANDICAP = 0.6
_LENGTH_STEP = 0.2  # in logarithms, as is the next
_LEAST_PEAK_STEP = 0.5
_PEAK_HANDICAP = 4.0
_ROUNDING = 1e-5


@stored("format 1 WordModel")
@dataclass(frozen=True)
class WordModel:
    """The neighbour view is a row's likeness to its nearest parents; the other, to the blend of all of them."""

    parents: Sparse
    ceilings: Array  # by parent: a text that recurs is like a category, and counts only by its rarity
    floors: Array
    rulers: tuple[Ruler | SecondOpinion | None, ...]
    typical_length: float
    # Where features are only present or absent, a row's length is the summed rarity of what it holds.
    length_counts: bool
    peak_ruler: Ruler
    empty_score: float

    @classmethod
    def fit(cls, words: Words, recipe: Recipe, rng: np.random.Generator) -> "WordModel":
        """`words` come in random order."""
        filled = words.length > 0
        copies = copy_counts(words.known, random_probes(words.known.shape[1], rng))
        copies[np.diff(words.known.indptr) == 0] = 1  # Rows without a known word only look the same.
        # Each text is one parent, so a few copies of an outlier cannot vouch for each other.
        chosen = np.flatnonzero((copies > 0) & (filled | ~filled.any()))
        chosen = chosen[np.argsort(copies[chosen] < _ROUTINE_COPIES, kind="stable")][:_CANDIDATES]
        pool, is_routine = words[chosen], copies[chosen] >= _ROUTINE_COPIES
        cosines = WordIndex(pool.known).products(pool.known)
        np.fill_diagonal(cosines, 0)
        first = _likenesses(cosines.copy(), _FIRST_NEIGHBOUR_SHARE)
        parents = np.flatnonzero(is_routine | (first[0] >= np.quantile(first[0], recipe.selection)))
        likenesses = _likenesses(cosines.take(parents, axis=1), _NEIGHBOUR_SHARE)
        floors = _FLOOR_SHARE * np.median(likenesses, axis=1, keepdims=True) + 1e-3
        return cls(
            parents=pool.known[parents],
            ceilings=np.where(is_routine, _rarity(copies[chosen], len(filled)), np.inf)[parents],
            floors=floors,
            rulers=recipe.rulers(_unlikenesses(likenesses, floors), (_LEAST_STEP, _LEAST_STEP), (None, _HANDICAP)),
            typical_length=float(np.median(pool.length)) or 1.0,
            length_counts=bool(np.mean(pool.peak == np.median(pool.peak)) > 0.95),
            peak_ruler=Ruler.fit(pool.peak, _LEAST_PEAK_STEP),
            empty_score=float(_rarity(np.sum(~filled), len(filled))),
        )

    def score(self, words: Words) -> Array:
        """An empty row has no direction, and counts by how rare such rows are."""
        return np.where(words.length > 0, np.maximum(*self._views(words)), self.empty_score)

    def blame(self, words: Words) -> list[RowBlame]:
        """The child is the mean of the nearest parents. A row that is too large is compared with nothing."""
        by_angle = np.greater(*self._views(words))
        neighbours = nearest(-self._cosines(words)[0], _count(self.parents.shape[0], _NEIGHBOUR_SHARE))
        blames = []
        for row, parents in enumerate(neighbours):
            own, crowd = dense(words.known[[row]])[0], self.parents[parents]
            child = crowd.sum(axis=0) / len(parents)
            # A word is unexpected if the neighbours have less of it, and missed if most of them have it.
            missed = (np.bincount(crowd.indices, minlength=len(own)) > len(parents) / 2) & (own == 0)
            shares = np.square(own - child * by_angle[row], dtype=np.float64) * (missed | (abs(own) > abs(child)))
            blames.append(RowBlame(words=shares, child=child))
        return blames

    def _views(self, words: Words) -> tuple[Array, Array]:
        """The scores for each row's direction, and for its size."""
        cosines, ceilings = self._cosines(words)
        views = _unlikenesses(_likenesses(cosines, _NEIGHBOUR_SHARE), self.floors)
        angle = np.maximum(*Recipe.measure(views, self.rulers))
        length = words.length.astype(np.float64) / self.typical_length
        size = self.peak_ruler(words.peak) - _PEAK_HANDICAP
        if self.length_counts:
            size = np.maximum(size, np.log(length + 1e-9) / _LENGTH_STEP)
        # A long text that is like no other is surer evidence than a short one.
        return np.minimum(np.where(angle > 0, angle * np.sqrt(length), angle), ceilings), size

    def _cosines(self, words: Words) -> tuple[Array, Array]:
        """With every parent, but for one that is the row itself; and that parent's ceiling."""
        cosines, norms = self._index.products(words.known), squared_norms(words.known)
        slack = _ROUNDING * norms
        suspects = np.flatnonzero((cosines.max(axis=1) >= norms - slack) & (norms > 0))
        twins = self._norms + norms[suspects, None] - 2 * cosines[suspects] <= slack[suspects, None]
        rows, parents = suspects[twins.any(axis=1)], twins.argmax(axis=1)[twins.any(axis=1)]
        ceilings = np.full(len(cosines), np.inf)
        cosines[rows, parents], ceilings[rows] = 0, self.ceilings[parents]
        return cosines, ceilings

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.parents)

    @cached_property
    def _norms(self) -> Array:
        return squared_norms(self.parents)


def _rarity(counts: Any, n_rows: int) -> Array:
    """In steps: 1 for a tenth of the rows, 2 for a hundredth."""
    return np.asarray(np.log10(n_rows / np.maximum(counts, 1)))


def _count(n_parents: int, share: float) -> int:
    return min(n_parents, max(3, round(share * n_parents)))


def _likenesses(cosines: Array, share: float) -> Array:
    """Each row's mean cosine with its nearest parents, and with all of them. Reorders `cosines`."""
    count = _count(cosines.shape[1], share)
    overall = cosines.mean(axis=1)
    cosines.partition(-count, axis=1)
    return np.maximum([cosines[:, -count:].mean(axis=1), overall], 0, dtype=np.float64)


def _unlikenesses(likenesses: Array, floors: Array) -> list[Array]:
    """Cosines of unlike texts crowd near 0, so it is their ratio that matters."""
    return list(-np.log(likenesses + floors))
