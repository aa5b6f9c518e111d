"""Where rows come from several sources that disagree, the sources that are usually right get more say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from odga.detectors.auto.views.cell_checks import places_in
from odga.detectors.auto.views.dependency.corrections import BROKEN
from odga.detectors.auto.views.dependency.search import LOOSE, Coded, Pair
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

_ROWS_PER_SOURCE = 20  # on average
_LEAST_EXPLAINED = 0.3  # of the variance in how well rows keep the rules
_HEAVIEST = 100  # Weights are whole numbers, whose sums do not depend on their order.


@dataclass(frozen=True)
class Sources:
    column: str
    hashes: Array  # sorted
    weights: Array

    @classmethod
    def find(cls, pairs: Sequence[Pair], coded: dict[str, Coded]) -> "Sources | None":
        """The column, outside the rules, that tells best how well a row keeps them."""
        kept = np.mean([_has_usual_value(coded[key].codes, coded[column].codes) for key, column, _ in pairs], axis=0)
        if kept.mean() > 1 - LOOSE or not kept.var():
            return None
        best, most_explained, ruled = None, _LEAST_EXPLAINED, {name for pair in pairs for name in pair[:2]}
        for name, (hashes, codes) in coded.items():
            if name not in ruled and len(hashes) * _ROWS_PER_SOURCE <= len(codes):
                sums, counts = (np.bincount(codes, weights, len(hashes)) for weights in (kept, None))
                means = (sums + kept.mean()) / (counts + 1)
                if (explained := 1 - (kept - means[codes]).var() / kept.var()) > most_explained:
                    weights = np.ceil(_HEAVIEST * means**5).astype(np.int64)
                    best, most_explained = cls(name, hashes, weights), explained
        return best

    def weights_of(self, rows: TableCells) -> Array:
        """A source that the sample lacks counts as a blank one, which is the first."""
        places, is_known = places_in(self.hashes, rows.keys(self.column))
        return np.asarray(self.weights[places * is_known])


def _has_usual_value(keys: Array, values: Array) -> Array:
    _, pairs, counts = np.unique(keys.astype(np.int64) << 32 | values, return_inverse=True, return_counts=True)
    support, most = counts[pairs] * (values > BROKEN), np.ones(int(keys.max()) + 1, np.int64)
    np.maximum.at(most, keys, support)
    return np.asarray(support == most[keys])
