"""The neighbour view: how far a row is from the closest crowd of parents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.detectors.auto.islands import island_reliefs, nearest
from odga.detectors.ruler import Ruler
from odga.kernels.matrix import Array, product, squared_distances, squared_norms
from odga.stored import stored

_NEIGHBOURHOODS = 128
_NEIGHBOUR_SHARE = 0.2
_INDICATOR_NEIGHBOUR_SHARE = 0.03
_MOST_PARENTS = 2048
_REACH_STEPS = 2.5


def neighbour_count(on_island: int, in_all: int, measured_share: float) -> int:
    """So many that a small group of outliers cannot vouch for itself.

    Indicators get fewer: it is their combinations that matter, and the mean of a large crowd has none.
    """
    share = _NEIGHBOUR_SHARE * measured_share + _INDICATOR_NEIGHBOUR_SHARE * (1 - measured_share)
    return min(on_island, max(3, min(round(share * in_all), on_island // 2)))


@stored("format 1 Neighbourhoods")
@dataclass(frozen=True)
class Neighbourhoods:
    """The mean squared distance to a crowd is the distance to its mean plus its variance, so no parent is kept."""

    centres: Array
    variances: Array
    islands: Array
    # By island: how much wider than usual it is. Distances from its crowds count that much less.
    reliefs: Array
    reach: float  # further than this from its nearest crowd, a row may belong to a wider island

    @classmethod
    def fit(
        cls, cells: Array, islands: Array, selected: Array, measured_share: float
    ) -> tuple["Neighbourhoods", Array]:
        """The model, and each row's distance with the row itself left out. Rows come in random order."""
        parents = np.flatnonzero(selected)[:_MOST_PARENTS]
        anchors, crowds = [], []
        for island in range(islands.max() + 1):
            natives = parents[islands[parents] == island]
            anchors.append(natives[: -(-_NEIGHBOURHOODS * len(natives) // len(parents))])
            count = neighbour_count(len(natives), len(parents), measured_share)
            members = natives[nearest(squared_distances(cells[anchors[-1]], cells[natives]), count)]
            crowds.append(np.zeros((len(members), len(cells))))
            np.put_along_axis(crowds[-1], members, 1 / count, axis=1)
        anchor, weights = np.concatenate(anchors), np.vstack(crowds)
        exact = cells[parents].astype(np.float64)
        centres = weights[:, parents] @ exact
        variances = np.maximum(weights[:, parents] @ squared_norms(exact) - squared_norms(centres), 0)
        centres, variances, homes = centres.astype(np.float32), variances.astype(np.float32), islands[anchor]
        # Leaving a member out removes one distance of zero from the mean, and a new row anchors no crowd.
        held_out = (squared_distances(cells, centres) + variances) / np.maximum(1 - weights.T, 0.5)
        if len(anchor) > 1:
            held_out[anchor, np.arange(len(anchor))] = np.inf
        nearest_of_all = np.sqrt(held_out.min(axis=1))
        reliefs = island_reliefs(nearest_of_all, islands).astype(np.float32)
        ruler = Ruler.fit(nearest_of_all / reliefs[islands], 0)
        model = cls(centres, variances, homes, reliefs, ruler.median + _REACH_STEPS * ruler.step)
        return model, model._choose(held_out, np.zeros(len(cells)))[1]

    def closest(self, cells: Array, norms: Array) -> tuple[Array, Array]:
        """Each row's closest crowd, and its root mean square distance to the rows in it."""
        distances = product(cells, self._directions)
        distances += self._offsets
        return self._choose(distances, norms)

    def _choose(self, distances: Array, norms: Array) -> tuple[Array, Array]:
        """`distances + norms` are the mean squared distances."""
        crowds, reliefs = distances.argmin(axis=1), self.reliefs[self.islands]
        least = distances[np.arange(len(crowds)), crowds] + norms
        astray = np.flatnonzero(least > self.reach**2)
        crowds[astray] = ((distances[astray] + norms[astray, None]) / reliefs**2).argmin(axis=1)
        least[astray] = distances[astray, crowds[astray]] + norms[astray]
        return crowds, np.sqrt(np.maximum(least, 0)) / reliefs[crowds]

    @cached_property
    def _directions(self) -> Array:
        return np.ascontiguousarray(-2 * self.centres.T)

    @cached_property
    def _offsets(self) -> Array:
        return np.asarray(squared_norms(self.centres) + self.variances)
