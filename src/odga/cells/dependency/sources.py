"""Where rows come from several sources that disagree, the sources that are usually right get more say."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from odga.cells.cell_checks import places_in
from odga.cells.dependency.corrections import BROKEN
from odga.cells.dependency.search import LOOSE, Coded, Pair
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
    unseen_weight: int

    @classmethod
    def find(cls, pairs: Sequence[Pair], sample: TableCells, coded: Coded) -> "Sources | None":
        """The column, outside the rules, that tells best how well a row keeps them."""
        # Sources are compared on one thing: the key with the most rules.
        main = Counter(pair.key for pair in pairs).most_common(1)[0][0]
        kept = np.mean([_has_usual_value(coded[key], coded[column]) for key, column, _ in pairs if key == main], axis=0)
        if kept.mean() > 1 - LOOSE:
            return None
        best, least_left = None, (1 - _LEAST_EXPLAINED) * kept.var()
        ruled = {name for pair in pairs for name in pair[:2]}
        for name, codes in coded.items():
            if name not in ruled and int(codes.max()) * _ROWS_PER_SOURCE <= len(codes):
                means = ((np.bincount(codes, kept) + kept.mean()) / (np.bincount(codes) + 1))[codes]
                if (left := (kept - means).var()) < least_left:
                    hashes, firsts = np.unique(sample.keys(name), return_index=True)
                    best, least_left = cls(name, hashes, _weights(means[firsts]), int(_weights(kept.mean()))), left
        return best

    def weights_of(self, rows: TableCells) -> Array:
        places, is_known = places_in(self.hashes, rows.keys(self.column))
        return np.where(is_known, self.weights[places], self.unseen_weight)


def _weights(shares_kept: Array) -> Array:
    """Steep, since sources copy one another, and several bad ones must not outvote a good one."""
    return np.asarray(np.ceil(_HEAVIEST * shares_kept**5), np.int64)


def _has_usual_value(keys: Array, values: Array) -> Array:
    _, pairs, counts = np.unique(keys.astype(np.int64) << 32 | values, return_inverse=True, return_counts=True)
    support, most = counts[pairs] * (values > BROKEN), np.ones(int(keys.max()) + 1, np.int64)
    np.maximum.at(most, keys, support)
    return np.asarray(support == most[keys])
