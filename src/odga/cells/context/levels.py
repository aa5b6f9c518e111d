"""Where each key's values lie."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from odga.cells.context.ranks import Ranked
from odga.cells.context.rule import GroupedRows
from odga.cells.context.scale import Scale
from odga.cells.context.tail import freedom_for, prior_rows, shrunk_spreads
from odga.kernels.matrix import Array
from odga.stored import stored

_COMPANY_ROWS, _COMPANY_SHARE = 3, 0.05  # a value is ordinary where more of its group than both lie as far out
_TAIL_ROWS, _TAIL_SHARE, _TAIL_SCORE = 4, 0.01, 6.5  # and where more than these do, it ranks below a lone one


class Expectation(NamedTuple):
    """For each row, on its rule's scale. The centre is NaN where nothing is known."""

    centre: Array
    spread: Array
    freedom: Array
    n_rows: Array  # that it rests on


@stored("context levels")
@dataclass(frozen=True)
class Levels:
    """So that no row vouches for itself, a low value is held against its group without the lowest row, and a high
    value against its group without the highest. The arrays with two rows have those two sides.
    """

    centres: Array
    spreads: Array
    freedoms: Array
    lows: Array  # the usual range, which is only shown
    highs: Array
    ends: Array  # the lowest and the highest value
    sizes: Array

    @classmethod
    def fit(cls, ranked: Ranked, scale: Scale, least_spread: float, blur: float = 0.0) -> "Levels | None":
        """The values may be off by `blur`, because they were counted in bins."""
        sizes, n_groups = ranked.sizes, len(ranked.sizes)
        known = sizes >= 3
        if not known.any():
            return None
        figures = np.full((5, 2, n_groups), np.nan, np.float32)
        own_freedoms = 0.7 * (sizes[known] - 2)  # Quantiles tell less of a spread than a variance does.
        for side in (0, 1):
            centre, core, own, low, high = (figure[known] for figure in _of_others(ranked, side))
            floors = np.maximum(max(least_spread, blur), scale.rounding(centre))
            # Groups with like cores are taken to share their tails, such as the odd discount, though some show none.
            prior = prior_rows(np.maximum(core, floors), 0.7 * own_freedoms)
            spread = np.maximum(shrunk_spreads(np.maximum(own, floors), own_freedoms, prior), floors)
            freedom = prior + own_freedoms
            far = np.abs(_from_end(ranked, side, _TAIL_ROWS, _TAIL_SHARE)[known] - centre) / spread
            figures[:, side, known] = centre, spread, np.minimum(freedom, freedom_for(far, _TAIL_SCORE)), low, high
        centres, spreads, freedoms, lows, highs = figures
        ends = np.array([ranked.quantile(0), ranked.quantile(1)], np.float32)
        return cls(centres, spreads, freedoms, lows - blur, highs + blur, ends, sizes.astype(np.uint32))

    def expect(self, rows: GroupedRows, values: Array) -> Expectation:
        groups = rows.groups
        places = groups + self.sides(groups, values) * len(self.sizes)
        centre = np.where(groups >= 0, self.centres.take(places), np.nan)
        return Expectation(centre, self.spreads.take(places), self.freedoms.take(places), self.sizes[groups])

    def sides(self, groups: Array, values: Array) -> Array:
        return np.asarray(values > (self.centres[0][groups] + self.centres[1][groups]) / 2, np.int64)


def _of_others(ranked: Ranked, side: int) -> tuple[Array, ...]:
    """The median, core spread, spread and usual range of each group without its lowest (0) or its highest (1) row."""
    sizes = np.maximum(ranked.sizes, 3)

    def quantile(share: float) -> Array:
        return ranked.at(1 - side + share * (sizes - 2))

    centre, low, high = quantile(0.5), quantile(0.15), quantile(0.85)
    # These quantiles of a normal distribution lie 1.04 deviations out, and those of a few rows lie further in.
    reach = 1.04 * (sizes - 2) / (sizes - 0.2)
    spread = np.maximum((high - low) / 2, high - centre if side else centre - low) / reach
    company = np.abs(_from_end(ranked, side, _COMPANY_ROWS, _COMPANY_SHARE) - centre)
    core = (quantile(0.75) - quantile(0.25)) / 1.3 / reach
    return centre, core, np.maximum(spread, company / 1.8), quantile(0.05), quantile(0.95)


def _from_end(ranked: Ranked, side: int, n_rows: int, share: float) -> Array:
    """The value with so many rows, and such a share of its group, beyond it. It is never past the median."""
    beyond = np.minimum(np.maximum(n_rows, share * ranked.sizes), (ranked.sizes - 1) / 2)
    return ranked.at(ranked.sizes - 1 - beyond if side else beyond)
