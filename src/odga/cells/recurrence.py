"""Where a column has many doubtful cells: how sure the doubts are, and whether their rows belong together.

Slips fall on any rows. Doubts that gather in one school or among the infants are more often a fact about those rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from odga.cells.expectation import Expectation
from odga.cells.expectations.ranges import Range
from odga.cells.hearing import Hearing
from odga.cells.rows import CellRows, number_hashes
from odga.cells.scale import FEW_ROWS, Scale
from odga.cells.search import MOST_KEY_COLUMNS
from odga.cells.suspects import SUSPECT
from odga.cells.tally import Counts
from odga.kernels.matrix import Array
from odga.stored import stored


@stored("grouping")
@dataclass(frozen=True)
class Grouping:
    """Rows by their value in one column or, with a scale, by its size."""

    column: str
    scale: Scale | None = None

    def keys(self, rows: CellRows) -> Array:
        if self.scale is None:
            return rows.keys(self.column)
        return number_hashes(np.rint(2 * np.arcsinh(self.scale.of(rows, self.column))))


@stored("recurrence")
@dataclass(frozen=True)
class Recurrence:
    """Of one column in the sample. A cell's doubt is the judge's first chance for it."""

    total: float  # of the doubts
    squares: float
    n_rows: int
    grouping: Grouping  # by another column: the one in whose groups the doubts gather most
    doubts: Counts  # of each group that has any
    sizes: Counts
    mean_lift: float

    def facts(self, rows: CellRows, doubts: Array) -> dict[str, Array]:
        """Each cell is taken to be one of the sample, and is left out."""
        keys, others = self.grouping.keys(rows), np.maximum(self.total - doubts, 0)
        in_group, sizes = np.maximum(self.doubts[keys] - doubts, 0), np.maximum(self.sizes[keys], 1)
        return {
            "recurrence: usual doubt": np.maximum(self.squares - doubts**2, 0) / others,
            "recurrence: in group": in_group,
            "recurrence: share of group": in_group / sizes,
            "recurrence: lift": _lifts(in_group, sizes, others / self.n_rows),
            "recurrence: mean lift": np.full(len(rows), self.mean_lift),
        }


def fit_recurrences(
    sample: CellRows, expectations: Iterable[Expectation], doubtful: Iterable[tuple[Hearing, Array]]
) -> dict[str, Recurrence]:
    recurring = {each.column: (each.rows, doubts) for each, doubts in doubtful if np.sum(doubts > SUSPECT) > FEW_ROWS}
    if not recurring:
        return {}
    names = list(sample.table.columns)[:MOST_KEY_COLUMNS]
    scales = {each.column: each.scale for each in expectations if isinstance(each, Range) and each.column in names}
    groupings = [*map(Grouping, names), *map(Grouping, scales, scales.values())]
    groups = {each: np.unique(each.keys(sample), return_inverse=True, return_counts=True) for each in groupings}
    found = {}
    for name, (rows, doubts) in recurring.items():
        total, lifts = float(doubts.sum()), {}
        for grouping, (_, among, sizes) in groups.items():
            in_group = np.bincount(own := among[rows.places], doubts)[own] - doubts
            lifts[grouping] = float(doubts @ _lifts(in_group, sizes[own], (total - doubts) / len(sample))) / total
        if best := max((each for each in lifts if each.column != name), key=lifts.__getitem__, default=None):
            keys, among, sizes = groups[best]
            met = np.unique(among[rows.places])
            counts = Counts.of(keys[among[rows.places]], doubts), Counts.of(keys[met], sizes[met])
            found[name] = Recurrence(total, float(doubts @ doubts), len(sample), best, *counts, lifts[best])
    return found


def _lifts(in_group: Array, sizes: Array, rate: Array) -> Array:
    """The logarithm of the other rows' doubts in a group, over what the column's rate would give."""
    return np.asarray(np.log((2 * in_group + 1) / (2 * (sizes - 1) * rate + 1)))
