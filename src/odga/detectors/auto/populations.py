"""Small populations that lie far from the others. Selection removes them whole, so they are judged on their own."""

from dataclasses import dataclass

import numpy as np

from odga.encode.points import Points
from odga.kernels.matrix import Array, nearest, sparse_entries, squared_distances, squared_norms
from odga.stored import stored
from odga.surprise import FENCE, LinearScale

_LINKED_ROWS, _LINKS = 768, 10
_SMALLEST_SHARE = 0.025
# Outside the largest population. Among several a small one is one more, and beside a single one it is outliers.
_LEAST_OTHERS = 0.15
_SEPARATION = 2  # in the sum of two populations' standard deviations
_LEAST_STEP = 0.8


@stored("population")
@dataclass(frozen=True)
class Population:
    centre: Array
    spreads: Array
    scale: LinearScale
    least_surprise: float = 3.0  # its rows are not flagged, but they are still rare, and rank above ordinary ones

    @classmethod
    def fit(cls, cells: Array) -> "Population":
        centre, spreads = cells.mean(axis=0), cells.std(axis=0) + np.float32(1e-3)
        return cls(centre, spreads, LinearScale.fit(np.sqrt(squared_norms((cells - centre) / spreads)), _LEAST_STEP))

    def surprise(self, rows: Points) -> Array:
        squared = squared_norms((rows.cells - self.centre) / self.spreads) + squared_norms(rows.surprises)
        return self.scale(np.sqrt(squared)).clip(self.least_surprise)

    def is_apart_from(self, other: "Population", measured: Array) -> bool:
        """In many measurements: rows that differ from the others in one or two have a fault in common."""
        gaps = (np.abs(self.centre - other.centre) / (self.spreads + other.spreads))[measured]
        return bool(np.linalg.norm(gaps) > _SEPARATION and np.sum(gaps > 1) >= max(2, len(gaps) / 3))


def far_populations(rows: Points, scores: Array, measured: Array) -> tuple[Population, ...]:
    """Those whose rows have high `scores`. Rows come in random order, and `measured` cells are no indicators."""
    if np.mean(scores > FENCE / 2) < _SMALLEST_SHARE or measured.sum() < 2:
        return ()
    from scipy.sparse.csgraph import connected_components  # slow to import, and seldom needed

    cells = rows.cells[:_LINKED_ROWS]
    n, places = len(cells), cells[:, measured]
    near = nearest(squared_distances(places, places), min(_LINKS, n)).ravel()
    # Scattered outliers have ordinary rows among their neighbours, but not the reverse, so they join no component.
    links = sparse_entries(np.arange(len(near)) // min(_LINKS, n), near, np.ones(len(near)), (n, n))
    parts = connected_components(links, connection="strong")[1]
    sizes = np.bincount(parts)
    members = [parts == part for part in np.flatnonzero(sizes > max(_LINKS, _SMALLEST_SHARE * n))]
    found = [Population.fit(cells[inside]) for inside in members]
    # Columns of few values make the rows crumble into a lattice, whose crumbs are no populations.
    if np.sum(members) < max(sizes.max() + _LEAST_OTHERS * n, (1 - 2 * _LEAST_OTHERS) * n):
        return ()
    return tuple(
        one
        for one, inside in zip(found, members, strict=True)
        if np.median(scores[:n][inside]) > 1
        and all(one.is_apart_from(other, measured) for other in found if other is not one)
    )
