"""The views for words and other sparse features. Rows are compared by angle."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odga.encode.points import Points, Words
from odga.findings.blame import Blame, blame_on_words
from odga.kernels.fingerprints import copy_counts, random_probes
from odga.kernels.matrix import Array, Sparse, nearest, product, sparse_entries, with_values
from odga.kernels.word_index import WordIndex
from odga.stored import stored
from odga.surprise import FENCE, LinearScale

_CANDIDATES, _FOLDS = 960, 4
_ROUTINE_COPIES = 10
_ENOUGH_WORDS, _MOST_EVIDENCE = 10, 1.3
_ROUTINE_SHARE = 0.06  # so many copies are not flagged
_NEIGHBOUR_SHARE = 0.012
_SELECTING_SHARE = 0.05  # more neighbours than later, so that a small group of outliers is not selected
_WORD_SELECTION = 0.4  # texts have many small topics, so selection removes only this part of its share
_FLOOR_SHARE = 0.1  # of the typical cosine: a row like no other is far, but not endlessly so
_LEAST_STEP = 0.05
_LENGTH_STEP, _LEAST_PEAK_STEP = 0.2, 0.5  # in logarithms


@stored("word angles")
@dataclass(frozen=True)
class WordAngles:
    """Two measures from one product: the mean cosine with the nearest parents, and that with the blend of all."""

    parents: Sparse
    is_routine: Array  # by parent
    n_neighbours: int
    floors: Array
    scales: tuple[LinearScale, ...]
    typical_length: float
    empty_surprise: float  # an empty row has no direction, and counts by how rare such rows are
    ceilings: Array | None = None  # by parent: the most surprise of its copies. None is 1 for the routine ones.
    enough_words: float = 1.0  # a row with fewer is strange by chance
    most_evidence: float | None = None  # or the longest rows would be the strangest
    folds: int = 1

    @classmethod
    def fit(
        cls, rows: Points, selection: float, is_text: bool, rng: np.random.Generator
    ) -> tuple["WordAngles", Array, Array]:
        """The view, and the rows that were candidates for parents, with their surprises. Rows come in random order."""
        words = _words(rows)
        filled = words.length > 0
        copies = copy_counts(words.known, random_probes(words.known.shape[1], rng))
        copies[np.diff(words.known.indptr) == 0] = 1  # Rows without a known word only look the same.
        # Each text is one parent, so copies of an outlier cannot vouch for each other.
        chosen = np.flatnonzero((copies > 0) & (filled | ~filled.any()))
        chosen = chosen[np.argsort(copies[chosen] < _ROUTINE_COPIES, kind="stable")][:_CANDIDATES]
        pool, copies = words[chosen], copies[chosen]
        ceilings = _ceilings(copies, len(rows), is_text | (_n_words(pool) < _ENOUGH_WORDS / 2))
        is_routine = ceilings < FENCE
        cosines = WordIndex(pool.known).products(pool.known)
        np.fill_diagonal(cosines, 0)
        fitness = _mean_cosines(cosines.copy(), _count(len(chosen), _SELECTING_SHARE))[0]
        parents = np.flatnonzero(is_routine | (fitness >= np.quantile(fitness, selection * _WORD_SELECTION)))
        n_neighbours = _count(len(parents), _NEIGHBOUR_SHARE)
        folds = _FOLDS if len(parents) > _CANDIDATES / 2 else 1
        parents = parents[: len(parents) // folds * folds]
        means = _mean_cosines(cosines.take(parents, axis=1), n_neighbours, folds)
        floors = _FLOOR_SHARE * np.median(means, axis=1, keepdims=True) + 1e-3
        n_empty = int(np.sum(~filled))
        view = cls(
            parents=pool.known[parents],
            is_routine=is_routine[parents],
            n_neighbours=n_neighbours,
            floors=floors,
            scales=tuple(LinearScale.fit(measure, _LEAST_STEP) for measure in -np.log(means + floors)),
            typical_length=float(np.median(pool.length)) or 1.0,
            empty_surprise=float(np.log10(len(filled) / max(n_empty, 1))) if n_empty < _ROUTINE_COPIES else 0.0,
            ceilings=ceilings[parents],
            enough_words=min(float(np.median(_n_words(pool))), _ENOUGH_WORDS),
            most_evidence=_MOST_EVIDENCE,
            folds=folds,
        )
        return view, chosen, view._surprises(pool, means, ceilings)

    def surprise(self, rows: Points) -> Array:
        words = _words(rows)
        cosines, ceilings = self._cosines(words)
        return self._surprises(words, _mean_cosines(cosines, self.n_neighbours, self.folds), ceilings)

    def _surprises(self, words: Words, mean_cosines: Array, ceilings: Array) -> Array:
        # Cosines of unlike texts crowd near 0, so it is their ratio that matters.
        measures = -np.log(mean_cosines + self.floors)
        steps = np.array([scale(measure) for scale, measure in zip(self.scales, measures, strict=True)])
        # A long text that is like no other is surer evidence than a short one.
        lengths = words.length / self.typical_length * np.minimum(_n_words(words) / self.enough_words, 1)
        evidence = np.sqrt(lengths).clip(0, self.most_evidence)
        steps = np.where(steps > 0, steps * evidence, steps)
        return np.where(words.length > 0, np.minimum(steps, ceilings), self.empty_surprise)

    def blame(self, rows: Points) -> Blame:
        """A word is unexpected if the nearest parents have less of it, and missed if most of them have it."""
        words, count = _words(rows), self.n_neighbours
        neighbours = nearest(-self._cosines(words)[0], count).ravel()
        weights = np.full(len(neighbours), 1 / count, np.float32)
        blend = sparse_entries(
            np.arange(len(neighbours)) // count, neighbours, weights, (len(rows), len(self.is_routine))
        )
        own, child = words.known, blend @ self.parents
        is_usual = blend @ with_values(self.parents, np.ones_like(self.parents.data)) > 0.5
        is_blamed = (abs(own) > abs(child)) + (is_usual > (own != 0))
        return blame_on_words((own - child).power(2).multiply(is_blamed), child.multiply(is_blamed), rows)

    def _cosines(self, words: Words) -> tuple[Array, Array]:
        """With every parent, but for one that is the row itself; and that parent's ceiling."""
        cosines = self._index.products(words.known)
        rows, twins = self._index.twins(words.known, cosines)
        ceilings, own = np.full(len(cosines), np.inf), self.ceilings
        cosines[rows, twins] = 0
        ceilings[rows] = np.where(self.is_routine[twins], 1, np.inf) if own is None else own[twins]
        return cosines, ceilings

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.parents)


@stored("word extremes")
@dataclass(frozen=True)
class WordExtremes:
    """What angles cannot see: an absurd count, or far too many features where each is only present or absent."""

    peak_scale: LinearScale
    length_scale: LinearScale | None

    @classmethod
    def fit(cls, rows: Points) -> "WordExtremes":
        words = _words(rows)
        filled = words[np.flatnonzero((words.length > 0) | ~words.length.any())]
        are_indicators = np.mean(filled.peak == np.median(filled.peak)) > 0.95
        length_scale = (
            LinearScale(float(np.log(np.median(filled.length) + 1e-9)), _LENGTH_STEP) if are_indicators else None
        )
        peak_scale = LinearScale.fit(filled.peak, _LEAST_PEAK_STEP)
        # Counts have long tails, so only twice the fence is absurd.
        return cls(replace(peak_scale, median=peak_scale.median + FENCE * peak_scale.step), length_scale)

    def surprise(self, rows: Points) -> Array:
        words = _words(rows)
        peaks = self.peak_scale(words.peak)
        return peaks if self.length_scale is None else np.maximum(peaks, self.length_scale(np.log(words.length + 1e-9)))

    def blame(self, rows: Points) -> Blame:
        return blame_on_words(_words(rows).known.power(2), None, rows)


def _words(rows: Points) -> Words:
    assert rows.words is not None
    return rows.words


def _ceilings(copies: Array, n_rows: int, is_label: Array) -> Array:
    """A recurring text, or a few words that recur, are like a category. Other rows stay strange until common."""
    ceilings = np.where(is_label, 1, FENCE * _ROUTINE_SHARE * n_rows / copies)
    return np.where(copies < _ROUTINE_COPIES, np.inf, ceilings)


def _n_words(words: Words) -> Array:
    return np.asarray(np.diff(words.known.indptr) + np.diff(words.rare.indptr)).clip(1)


def _count(n_parents: int, share: float) -> int:
    return min(n_parents, max(3, round(share * n_parents)))


def _mean_cosines(cosines: Array, count: int, folds: int = 1) -> Array:
    """Each row's mean with its `count` nearest parents, and with all of them. It may reorder `cosines`.

    Only the nearest of each `folds` parents can be a neighbour. That is faster, and neighbours seldom share a fold.
    """
    n, width = cosines.shape
    overall = product(cosines, np.full((width, 1), 1 / width, cosines.dtype))[:, 0]
    if folds > 1:
        cosines = cosines.reshape(n, folds, -1).max(axis=1)
    cosines.partition(-count, axis=1)
    return np.maximum([cosines[:, -count:].mean(axis=1), overall], 0, dtype=np.float64)
