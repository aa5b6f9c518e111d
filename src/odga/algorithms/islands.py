"""Islands: populations whose rows are each other's neighbours, apart from all other rows."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from odga.kernels.matrix import Array, sparse_entries, squared_norms

_ISLAND_SHARE = 0.02
_ISLAND_ROWS = 20
_NEIGHBOURS = 15
_LEAST_CLOSURE = 0.7
_MOST_FAULTY_SHARE = 0.08
_HALO = 0.7
_LEAST_WIDTH = 0.25


@dataclass(frozen=True)
class Placed:
    """Rows, and the island that each belongs to."""

    cells: Array
    gaps: Array | None
    islands: Array


def nearest(distances: Array, count: int) -> Array:
    """The places of the `count` smallest distances in each row, in no order."""
    return np.argpartition(distances, count - 1, axis=1)[:, :count]


def find_islands(cells: Array, scouts: Array, distances: Array) -> Array:
    """An island number for each row, from 0. `distances` lead from the rows to the `scouts`, some distinct rows.

    Scattered outliers have ordinary rows among their neighbours, but not the reverse, so they form no island of
    their own. Each row goes to the island of its nearest settled scout.
    """
    n, count = len(scouts), _NEIGHBOURS + 1
    if n < 2 * _ISLAND_ROWS:
        return np.zeros(len(cells), np.int64)
    neighbours = nearest(distances[scouts], count)
    links = sparse_entries(np.repeat(np.arange(n), count), neighbours.ravel(), np.ones(n * count), (n, n))
    _, parts = connected_components(links, connection="strong")
    sizes = np.bincount(parts)
    viable = np.bincount(parts, (parts[neighbours] == parts[:, None]).mean(axis=1)) >= _LEAST_CLOSURE * sizes
    viable[sizes.argmax()] = True
    if viable.sum() == 1:
        return np.zeros(len(cells), np.int64)

    def settle() -> Array:
        settled = np.flatnonzero(viable[parts])
        return np.asarray(parts[settled[distances.take(settled, axis=1).argmin(axis=1)]])

    labels = settle()
    population = np.bincount(labels, minlength=len(sizes))
    small = population < _MOST_FAULTY_SHARE * len(cells)
    mainlands = [cells[scouts[parts == part]] for part in np.flatnonzero(~small)]
    for part in np.flatnonzero(viable & small):
        group = cells[scouts[parts == part]]
        enough = population[part] >= max(_ISLAND_ROWS, _ISLAND_SHARE * len(cells))
        viable[part] = enough and not any(_surrounds(group, land) or _is_faulty(group, land) for land in mainlands)
    viable[population.argmax()] = True
    return np.unique(labels if viable[labels].all() else settle(), return_inverse=True)[1]


def island_reliefs(distances: Array, islands: Array) -> Array:
    """How much longer each island's typical distance is than that of all rows, or 1 if it is no longer."""
    typical = np.array([np.median(distances[islands == island]) for island in range(islands.max() + 1)])
    return np.asarray(np.maximum(typical / max(np.median(distances), _LEAST_WIDTH), 1))


def _surrounds(group: Array, mainland: Array) -> bool:
    """Whether the mainland is closer to the group's middle than the group's own rows are: a halo, no population."""
    centre = group.mean(axis=0)
    return bool(squared_norms(mainland - centre).mean() < _HALO * squared_norms(group - centre).mean())


def _is_faulty(group: Array, mainland: Array) -> bool:
    """Whether the group is like the mainland in all columns but one: ordinary rows with one fault, no population."""
    spreads = mainland.std(axis=0) + 1e-3
    shifts = np.abs(group.mean(axis=0) - mainland.mean(axis=0)) / spreads
    others = np.argsort(shifts)[:-1]
    if not len(others):
        return True
    width = np.mean((group.std(axis=0) + 1e-3)[others] / spreads[others])
    return bool(np.mean(shifts[others] ** 2) < 0.3 and 0.6 < width < 1.5)
