"""What a model says against rows, before any of it is put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from odga.encode.points import Points
from odga.kernels.matrix import Array, Sparse, empty_sparse, sparse, stack


@dataclass(frozen=True)
class Blame:
    """Why some points have their scores. On the scale of the shares, `Points.surprises` count as their squares."""

    cells: Array  # rows by cells: each one's share
    by_words: Array  # for each row: whether its words alone made its score, so that no surprise has a share
    band: Array | None = None  # low, expected and high, each rows by cells; NaN where the model does not know them
    words: Sparse | None = None  # rows by known words: the share of each, present or absent
    child: Sparse | None = None  # the known words that each row should have had, at least where one has a share
    by_cells: Array | None = None  # for each row: whether its cells alone made its score, so that no rare word counts


def no_band(shape: tuple[int, ...]) -> Array:
    """The low end, the middle and the high end, all unknown."""
    return np.full((3, *shape), np.nan)


def blame_on_cells(shares: Array, points: Points, band: Array | None = None) -> Blame:
    """A gap takes no share here: it has its own among the surprises."""
    if points.gaps is not None:
        shares[points.gaps] = 0
    return Blame(shares, np.zeros(len(points), bool), band, by_cells=np.ones(len(points), bool))


def blame_on_words(shares: Sparse, child: Sparse | None, points: Points) -> Blame:
    child = empty_sparse(shares.shape) if child is None else sparse(child)
    by_words = np.ones(len(points), bool)
    return Blame(np.zeros(points.cells.shape), by_words, None, sparse(shares), child, ~by_words)


def interleaved(parts: Sequence[tuple[Array, Blame]], points: Points) -> Blame:
    """One blame from those of several sets of rows, which together are all the points."""
    cells, by_words, band = np.zeros(points.cells.shape), np.zeros(len(points), bool), None
    for rows, part in parts:
        cells[rows], by_words[rows] = part.cells, part.by_words
        if part.band is not None:
            band = no_band(cells.shape) if band is None else band
            band[:, rows] = part.band
    if points.words is None or not parts:
        return Blame(cells, by_words, band)
    order, width = np.argsort(np.concatenate([rows for rows, _ in parts])), points.words.known.shape[1]
    pairs = [
        (part.words, part.child) if part.words is not None else (empty_sparse((len(rows), width)),) * 2
        for rows, part in parts
    ]
    words, child = (stack(matrices)[order] for matrices in zip(*pairs, strict=True))
    return Blame(cells, by_words, band, words, child, ~by_words)


class RowBlame(NamedTuple):
    """One row of a `Blame`, for models that work a row at a time."""

    cells: Array | None = None
    words: Array | None = None
    child: Array | None = None
    band: Array | None = None


def stacked(rows: Sequence[RowBlame], points: Points) -> Blame:
    cells, band = np.zeros(points.cells.shape), no_band(points.cells.shape)
    for place, row in enumerate(rows):
        if row.cells is not None:
            cells[place] = row.cells
        if row.band is not None:
            band[:, place] = np.where(row.band[0] < row.band[2], row.band, np.nan)
    by_words = np.array([row.cells is None for row in rows], bool)
    if points.words is None:
        return Blame(cells, by_words, band)
    none = empty_sparse((1, points.words.known.shape[1]))
    words = stack([none if row.words is None else sparse(row.words[None]) for row in rows])
    child = stack([none if row.child is None else sparse((row.child * (row.words != 0))[None]) for row in rows])
    return Blame(cells, by_words, band, words, child, np.array([row.words is None for row in rows], bool))


class Scorer(Protocol):
    """A fitted model of points. Each is a stored dataclass."""

    def score(self, points: Points) -> Array:
        """One float64 per row, on the scale of `odga.surprise`."""

    def blame(self, points: Points) -> Blame: ...
