"""A first look at the rows, to choose the parents."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.auto.islands import find_islands
from odga.detectors.auto.neighbourhoods import neighbour_count
from odga.detectors.auto.straighten import Straightener
from odga.kernels.matrix import Array, squared_distances

_SCOUTS = 768


@dataclass(frozen=True)
class Survey:
    straightener: Straightener
    islands: Array
    unfitness: Array  # the share of the rows on its island that are fitter than each row
    remoteness: Array  # each row's distance to its neighbours, wherever they live

    @classmethod
    def of(cls, cells: Array, distinct: Array, bendable: Array, zeros: Array, measured_share: float) -> "Survey":
        """Rows come in random order. Only the `bendable` columns may be straightened."""
        scouts = np.flatnonzero(distinct)[:_SCOUTS]
        distances = squared_distances(cells, cells[scouts])
        islands = find_islands(cells, scouts, distances)
        # Over several islands, a column would look skewed only because they differ.
        straightener = Straightener.fit(cells[islands == np.bincount(islands).argmax()], bendable, zeros)
        # Copies count from here on: a common row is a fit one.
        crowd = np.arange(min(len(cells), _SCOUTS))
        if straightener.is_skewed.any() or not np.array_equal(crowd, scouts):
            bent = straightener.halfway(cells, straightener(cells))
            distances = squared_distances(bent, bent[crowd])

        def mean_nearest(squared: Array) -> Array:
            count = neighbour_count(squared.shape[1], len(crowd), measured_share)
            return np.asarray(np.sqrt(np.partition(squared, count - 1, axis=1)[:, :count].mean(axis=1)))

        remoteness = mean_nearest(distances)
        unfitness = np.empty(len(cells))
        for island in range(islands.max() + 1):
            rows, natives = np.flatnonzero(islands == island), np.flatnonzero(islands[crowd] == island)
            shared = 0 < len(natives) < len(crowd)
            local = mean_nearest(distances[np.ix_(rows, natives)]) if shared else remoteness[rows]
            unfitness[rows] = np.searchsorted(np.sort(local), local) / max(len(rows) - 1, 1)
        return cls(straightener, islands, unfitness, remoteness)
