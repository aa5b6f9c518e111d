"""From a distance in spreads to a surprise, allowing for uncertain spreads and for the table's own heavy tail."""

import math
from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE, STEP, surprise_of

_FREEDOMS = (16.0, 12.0, 9.0, 7.0, 5.5, 4.5, 3.7, 3.0, 2.5, 2.0)
_FAR_SHARE = 0.02  # of the rows may be wrong without bending the tail
_FEW_ROWS = 4  # or this many in a small table
_HEAP_SHARE = 0.05  # or this share, if they lie beyond a clear gap
_LEAST_STRETCH = 0.7
_BORDERLINE_SHARE = 0.001
_MOST_PRIOR_ROWS = 30.0


def normal_scores(distances: Array, freedom: Array | float) -> Array:
    """The normal deviates that are as rare as these of Student's t (Wallace's approximation)."""
    return np.asarray(np.sqrt((freedom - 0.5) * np.log1p(np.square(np.minimum(distances, 1e100)) / freedom)))


def freedom_for(distances: Array, score: float) -> Array:
    """The degrees of freedom at which these distances have this normal score."""
    freedom = np.full(len(distances), 10.0)
    for _ in range(4):
        freedom = 0.5 + score**2 / np.log1p(np.square(distances) / freedom + 1e-6)
    return freedom


def _normal_surprise(scores: Array) -> Array:
    """Of a normal deviate of this size or more, in either direction. Exact at 0 and in the limit."""
    mills = math.sqrt(8 / math.pi) / (scores + np.sqrt(scores**2 + 8 / math.pi))
    return np.asarray((scores**2 / 2 - np.log(2 * mills)) / STEP)


@stored("context tail")
@dataclass(frozen=True)
class Tail:
    """Student's t, stretched until it covers the scores of the table's own rows."""

    stretch: float
    freedom: float
    is_light: bool = False  # Proper rows stay well inside the fence, so one beyond it is probably wrong.
    allowance: float = 0.0  # taken off each surprise, because a row has as many chances to be odd as there are rules

    @classmethod
    def fit(cls, scores: Array, n_rules: int) -> "Tail":
        scores = _without_heap(np.sort(scores)[::-1])
        beyond = int(max(_FAR_SHARE * len(scores), min(_FEW_ROWS, 0.1 * len(scores))))
        far, due = scores[beyond], surprise_of((beyond + 0.5) / len(scores))
        stretch = float(np.quantile(scores, 0.6)) / 0.87  # That quantile of the lightest tail.
        if stretch < 1:  # Spreads err on the wide side, but it takes many rows to show that.
            stretch = float(np.clip(stretch + 2 / math.sqrt(len(scores)), _LEAST_STRETCH, 1))
        freedom = next((f for f in _FREEDOMS if cls(stretch, f).surprise(far) <= due), _FREEDOMS[-1])
        while cls(stretch, freedom).surprise(far) > due:
            stretch *= 1.1
        n_borderline = np.sum(np.abs(cls(stretch, freedom).surprise(scores) - FENCE - 0.5) < 0.8)
        is_light = bool(freedom >= 5 and n_borderline <= 2 + _BORDERLINE_SHARE * len(scores))
        return cls(stretch, freedom, is_light, math.log(n_rules) / STEP)

    def surprise(self, scores: Array) -> Array:
        return _normal_surprise(normal_scores(scores / self.stretch, self.freedom)) - self.allowance


def _without_heap(descending: Array) -> Array:
    """A gap says nothing if the rows below it have no scatter, as where most prices repeat exactly."""
    top = descending[: int(_HEAP_SHARE * len(descending)) + 1]
    gaps = np.flatnonzero((top[:-1] > 1.8 * top[1:]) & (top[1:] > 1.5))
    return descending[gaps[-1] + 1 :] if len(gaps) else descending


def prior_rows(spreads: Array, freedoms: Array) -> float:
    """What the usual spread counts for beside a group's own (the empirical Bayes of Smyth, 2004).

    It is many rows where the groups' spreads differ only by chance, and one where they differ widely.
    """
    telling = _telling(freedoms)
    deviations = np.abs(np.log(spreads[telling] / np.median(spreads[telling])))
    by_chance = np.mean(0.5 / freedoms[telling] + 0.5 / freedoms[telling] ** 2)
    scatter = (np.quantile(deviations, 0.8) / 1.28) ** 2 - by_chance
    return float(np.clip(0.5 / max(scatter, 1e-9), 1.0, _MOST_PRIOR_ROWS))


def shrunk_spreads(own: Array, freedoms: Array, prior: float) -> Array:
    usual = np.median(own[_telling(freedoms)])
    shrunk = np.sqrt((prior * usual**2 + freedoms * own**2) / (prior + freedoms))
    # One wide group among many narrow ones is believed.
    return np.asarray(np.maximum(shrunk, own * freedoms / (freedoms + 1)))


def _telling(freedoms: Array) -> Array:
    return np.asarray(freedoms >= min(3.0, np.median(freedoms)))
