"""The views for words and other sparse features. Rows are compared by angle."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odga.encode.points import Points, Words
from odga.findings.blame import Blame, blame_on_words
from odga.kernels.fingerprints import copy_counts, random_probes
from odga.kernels.matrix import Array, Sparse, nearest, sparse_entries, with_values
from odga.kernels.word_index import WordIndex
from odga.stored import stored
from odga.surprise import FENCE, LinearScale

_CANDIDATES = 1280
_ROUTINE_COPIES = 10  # a text that recurs so often is like a category, and is no stranger than one row in ten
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

    @classmethod
    def fit(cls, rows: Points, selection: float, rng: np.random.Generator) -> tuple["WordAngles", Array, Array]:
        """The view, and the rows that were candidates for parents, with their surprises. Rows come in random order."""
        words = _words(rows)
        filled = words.length > 0
        copies = copy_counts(words.known, random_probes(words.known.shape[1], rng))
        copies[np.diff(words.known.indptr) == 0] = 1  # Rows without a known word only look the same.
        # Each text is one parent, so a few copies of an outlier cannot vouch for each other.
        chosen = np.flatnonzero((copies > 0) & (filled | ~filled.any()))
        chosen = chosen[np.argsort(copies[chosen] < _ROUTINE_COPIES, kind="stable")][:_CANDIDATES]
        pool, is_routine = words[chosen], copies[chosen] >= _ROUTINE_COPIES
        cosines = WordIndex(pool.known).products(pool.known)
        np.fill_diagonal(cosines, 0)
        fitness = _mean_cosines(cosines.copy(), _count(len(chosen), _SELECTING_SHARE))[0]
        parents = np.flatnonzero(is_routine | (fitness >= np.quantile(fitness, selection * _WORD_SELECTION)))
        n_neighbours = _count(len(parents), _NEIGHBOUR_SHARE)
        means = _mean_cosines(cosines.take(parents, axis=1), n_neighbours)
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
        )
        return view, chosen, view._surprises(pool, means, is_routine)

    def surprise(self, rows: Points) -> Array:
        words = _words(rows)
        cosines, is_routine = self._cosines(words)
        return self._surprises(words, _mean_cosines(cosines, self.n_neighbours), is_routine)

    def _surprises(self, words: Words, mean_cosines: Array, is_routine: Array) -> Array:
        # Cosines of unlike texts crowd near 0, so it is their ratio that matters.
        measures = -np.log(mean_cosines + self.floors)
        steps = np.array([scale(measure) for scale, measure in zip(self.scales, measures, strict=True)])
        # A long text that is like no other is surer evidence than a short one.
        steps = np.where(steps > 0, steps * np.sqrt(words.length / self.typical_length), steps)
        return np.where(words.length > 0, np.minimum(steps, np.where(is_routine, 1, np.inf)), self.empty_surprise)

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
        """With every parent, but for one that is the row itself; and whether that parent is routine."""
        cosines = self._index.products(words.known)
        rows, twins = self._index.twins(words.known, cosines)
        is_routine = np.zeros(len(cosines), bool)
        cosines[rows, twins], is_routine[rows] = 0, self.is_routine[twins]
        return cosines, is_routine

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


def _count(n_parents: int, share: float) -> int:
    return min(n_parents, max(3, round(share * n_parents)))


def _mean_cosines(cosines: Array, count: int) -> Array:
    """Each row's mean with its `count` nearest parents, and with all of them. Reorders `cosines`."""
    overall = cosines.mean(axis=1)
    cosines.partition(-count, axis=1)
    return np.maximum([cosines[:, -count:].mean(axis=1), overall], 0, dtype=np.float64)
