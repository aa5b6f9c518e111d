"""FindCBLOF's split into large and small clusters."""

import numpy as np

from odga.kernels.matrix import Array


def large_clusters(sizes: Array, alpha: float, beta: float) -> Array:
    """Whether each cluster is large.

    In order of size, the large ones end where they hold the share `alpha` of the rows, or where the next is `beta`
    times smaller. As in PyOD, a place where both hold is preferred, and then one where the first does. If there is
    none, as with equal sizes, all are large.
    """
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    ranked = sizes[order]
    hold_enough = np.cumsum(ranked)[:-1] >= alpha * ranked.sum()
    drop = ranked[:-1] >= beta * ranked[1:]
    ends = (int(rule.argmax()) + 1 for rule in (hold_enough & drop, hold_enough, drop) if rule.any())
    return np.isin(np.arange(len(sizes)), order[: next(ends, len(order))])
