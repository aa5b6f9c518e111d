"""Rows laid out in a plane, for a picture.

Principal components show how the ordinary rows are arranged, but most strange rows differ in other directions and
would hide among them. So a row is then moved outwards by its score, and rows that differ alike move the same way.
"""

from dataclasses import replace

import numpy as np

from odga.encode.points import Points
from odga.kernels.matrix import Array, Matrix, squared_norms

_ORDINARY_SCORE = 1.0
_SEARCHED_AXES = 6
_ROUNDS = 6
_ROUNDING = 1e-4
_FARTHEST_CELL = 1e6
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def lay_out(points: Points, scores: Array) -> Array:
    """x and y for each row. Ordinary rows lie within 1 of the origin, and no row lies beyond 3."""
    # Softened, so that one absurd cell does not decide the axes.
    cells = 2 * np.arcsinh(points.cells.clip(-_FARTHEST_CELL, _FARTHEST_CELL) / 2)
    rows = replace(points, cells=cells).joined().astype(np.float64)
    ordinary = scores <= max(_ORDINARY_SCORE, float(np.median(scores)))
    centre = rows.T @ (ordinary / ordinary.sum())
    places = _into_disc(_components(rows, centre, ordinary.astype(np.float64)), ordinary)

    strange = np.flatnonzero(scores > _ORDINARY_SCORE)
    if len(strange):
        push = 2 * np.tanh(np.log1p(np.log1p((scores[strange].clip(max=1e9) - _ORDINARY_SCORE) ** 2 / 9)) / 2)
        places[strange] += push[:, None] * _headings(rows[strange], centre, places[strange], push)
    if not places[:, 1].any() and places[:, 0].any():
        # Rows on one line would cover each other, so they are spread into a band.
        places[:, 1] = (np.arange(len(places)) * _GOLDEN_RATIO % 1 - 0.5) / 2
    return places


def _components(rows: Matrix, centre: Array, weights: Array) -> Array:
    """All rows on the two main axes of the weighted ones. Centred in the products, so sparse rows stay sparse."""
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], _SEARCHED_AXES))
    for _ in range(_ROUNDS):
        weighted = (rows @ axes - centre @ axes) * weights[:, None] ** 2
        axes = np.linalg.qr(rows.T @ weighted - np.outer(centre, weighted.sum(axis=0))).Q
    projected = np.pad(rows @ axes - centre @ axes, ((0, 0), (0, 2)))
    weighted = projected * weights[:, None]
    places = projected @ np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, :-3:-1]
    places[np.abs(places) < _ROUNDING] = 0
    return np.asarray(places * np.where((places**3).sum(axis=0) < 0, -1, 1))


def _into_disc(places: Array, ordinary: Array) -> Array:
    radii = np.hypot(*places.T)
    usual = float(np.quantile(radii[ordinary], 0.95)) or 1.0
    return np.asarray(_unit(places) * np.tanh(0.9 * radii / usual)[:, None])


def _headings(rows: Matrix, centre: Array, places: Array, push: Array) -> Array:
    """The way in which each row differs from the centre, turned to agree with the side that it lies on."""
    distances = np.sqrt(np.maximum(squared_norms(rows) - 2 * rows @ centre + centre @ centre, _ROUNDING))
    own = _unit(_components(rows, centre, push / distances))
    left, _, right = np.linalg.svd((own * push[:, None]).T @ places)
    # A row never heads back through the crowd: its own side counts for at least as much.
    headings = _unit(own @ left @ right + 1.1 * _unit(places))
    headings[~headings.any(axis=1), 0] = 1
    return headings


def _unit(places: Array) -> Array:
    return np.asarray(places / np.maximum(np.hypot(*places.T), 1e-12)[:, None])
