"""The ordinary rows that a model keeps, to say what similar rows look like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.encode.points import Points
from odga.findings.profile import Profile
from odga.findings.values import Values
from odga.kernels.matrix import Array, Sparse, product, squared_norms
from odga.stored import stored

_MOST_ROWS = 1024
_MOST_VALUES = 2**19
_FEWEST_ROWS = 64
_SIMILAR_ROWS = 20
_ORDINARY_SHARE = 0.95
_RIVALS = 8
_SEARCHED_AT_ONCE = 96  # rows, whose distances then stay in the cache


def affordable_rows(n_cells: int) -> int:
    return int(np.clip(_MOST_VALUES // max(n_cells, 1), _FEWEST_ROWS, _MOST_ROWS))


@stored("references")
@dataclass(frozen=True)
class References:
    cells: Array  # NaN in the gaps
    values: Values | None = None  # of the same rows. Format 1 has neither these nor a profile.
    profile: Profile | None = None
    usual_words: tuple[Sparse, Array, Array] | None = None  # the known words, length and peak of one ordinary text

    @classmethod
    def choose(cls, points: Points, scores: Array, threshold: float, values: Values, profile: Profile) -> "References":
        """`points` are a uniform sample, and `values` begin with the same rows."""
        highest = max(min(threshold, np.quantile(scores, _ORDINARY_SHARE, method="higher")), np.median(scores))
        chosen = np.flatnonzero(scores <= highest)
        cells = points.cells[chosen]
        cells = cells if points.gaps is None else np.where(points.gaps[chosen], np.float32(np.nan), cells)
        if points.words is None or not profile.blanks:
            return cls(cells, values[chosen], profile)
        words = points.words[np.lexsort((scores, points.words.length == 0))[:1]]
        return cls(cells, values[chosen], profile, (words.known, words.length, words.peak))

    def similar(self, cells: Array, counted: Array, most: int = _SIMILAR_ROWS) -> Array:
        """For each row of `cells`, the references that are nearest to it in its `counted` cells, in no order."""
        count, n = min(most, -(-len(self.cells) // 2)), self._terms.shape[1]
        own = cells * counted
        terms = np.hstack([counted, own, squared_norms(own)[:, None]], dtype=np.float32)
        # Of many references, only the nearest of each few takes part. That seldom loses one, and saves most work.
        rivals = _RIVALS if n % _RIVALS == 0 and n >= 4 * _RIVALS * count else 1
        low_bits, positions = np.int32((1 << n.bit_length()) - 1), np.arange(n, dtype=np.int32)
        found = np.empty((len(cells), count), np.int64)
        for start in range(0, len(cells), _SEARCHED_AT_ONCE):
            some = slice(start, start + _SEARCHED_AT_ONCE)
            # A positive float's bits rise with it, and its last bits can be spared for the reference's position.
            keys = product(terms[some], self._terms).view(np.int32)
            keys &= ~low_bits
            keys |= positions
            keys = keys.reshape(len(keys), rivals, -1).min(axis=1)
            keys.partition(count - 1, axis=1)
            found[some] = keys[:, :count] & low_bits
        return found

    @cached_property
    def _terms(self) -> Array:
        """The factors of a squared distance, r² - 2rx + x², that come from the references."""
        n = len(self.cells)
        filled = np.nan_to_num(self.cells[: n - n % _RIVALS if n >= 4 * _RIVALS * _SIMILAR_ROWS else n])
        return np.hstack([np.square(filled), -2 * filled, np.ones((len(filled), 1))], dtype=np.float32).T.copy()
