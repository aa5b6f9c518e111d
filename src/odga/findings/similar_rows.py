"""The rows that are most like a strange one, to be shown beside it."""

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame
from odga.findings.describer import Describer
from odga.findings.shares import Shares, counted_cells
from odga.kernels.matrix import Array, dense, squared_norms


def nearest_rows(describer: Describer, point: Points, blame: Blame, among: Points, count: int) -> Array:
    """Positions in `among`, the nearest first. The blamed cells do not count, unless there are no others."""
    counted = counted_cells(describer, point, Shares.of(describer, point, blame))[0]
    counted = counted if counted.any() else ~counted
    distances = squared_norms((among.cells[:, counted] - point.cells[:, counted]).astype(np.float64))
    if among.words is not None and point.words is not None:
        distances -= 2 * dense(among.words.known @ point.words.known.T)[:, 0]
    return np.argsort(distances, kind="stable")[:count]
