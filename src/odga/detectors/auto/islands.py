"""Islands: populations whose rows are each other's neighbours, apart from all other rows."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from odga.kernels.matrix import Array, sparse_entries, squared_norms

_ISLAND_SHARE = 0.02
_ISLAND_ROWS = 20
_NEIGHBOURS = 10
_LEAST_CLOSURE = 0.7
_LEAST_COVER = 0.85
_SMALL_SHARE, _SECOND_SHARE, _LARGE_SHARE = 0.08, 0.1, 0.2
_NARROW_STRAIT, _WIDE_STRAIT = 2.0, 2.5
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

    def settle(chosen: Array) -> Array:
        settled = np.flatnonzero(np.isin(parts, chosen))
        return np.asarray(parts[settled[distances.take(settled, axis=1).argmin(axis=1)]])

    labels = settle(np.flatnonzero(viable))
    candidates, populations = np.unique(labels, return_counts=True)
    islands: dict[int, Array] = {}
    for population, part in sorted(zip(populations.tolist(), candidates.tolist(), strict=True), reverse=True):
        group = cells[scouts[parts == part]]
        if not islands or _is_island(group, population, len(cells), list(islands.values())):
            islands[part] = group
    # Columns of few values make the rows crumble into a lattice. Its larger crumbs are no populations.
    if np.isin(parts, list(islands)).mean() < _LEAST_COVER:
        return np.zeros(len(cells), np.int64)
    if len(islands) < len(candidates):
        labels = settle(np.array(list(islands)))
    _, labels, populations = np.unique(labels, return_inverse=True, return_counts=True)
    # Among several populations, a small one is one more. Beside a single one, it is a group of outliers.
    least = _SECOND_SHARE if len(populations) == 2 else _SMALL_SHARE
    return labels if len(cells) - populations.max() >= least * len(cells) else np.zeros_like(labels)


def island_reliefs(distances: Array, islands: Array) -> Array:
    """How much longer each island's typical distance is than that of all rows, or 1 if it is no longer."""
    typical = np.array([np.median(distances[islands == island]) for island in range(islands.max() + 1)])
    return np.asarray(np.maximum(typical / max(np.median(distances), _LEAST_WIDTH), 1))


def _is_island(group: Array, population: int, n_rows: int, larger: list[Array]) -> bool:
    if population < max(_ISLAND_ROWS, _ISLAND_SHARE * n_rows):
        return False
    if population < _SMALL_SHARE * n_rows and any(
        _surrounds(group, land) or _is_faulty(group, land) for land in larger
    ):
        return False
    # A large group is ordinary without an island of its own, so it must lie further off to get one.
    least = _WIDE_STRAIT if population >= _LARGE_SHARE * n_rows else _NARROW_STRAIT
    return all(_strait(group, land) > least for land in larger)


def _strait(group: Array, mainland: Array) -> float:
    """The distance between the two middles, over the sum of the two standard deviations, where they part best."""
    offset = group.mean(axis=0) - mainland.mean(axis=0)
    line = offset / (group.var(axis=0) + mainland.var(axis=0) + 1e-3)
    return float(offset @ line / ((group @ line).std() + (mainland @ line).std() + 1e-9))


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
