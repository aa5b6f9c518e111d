"""Where the outliers begin. A row is flagged if its score is above the threshold."""

import numpy as np

from odga.kernels.matrix import Array
from odga.surprise import FENCE

GAP_RATIO = 1.25
_LONGEST_TAIL = 6.0


def end_of_tail(scores: Array) -> float:
    """The first point, from the fence on, with a clear gap in the scores below it. A longer tail is cut."""
    ends = np.sort(np.append(scores[scores > FENCE / GAP_RATIO], FENCE / GAP_RATIO))
    before_gap = ends[(np.append(ends[1:], np.inf) > ends * GAP_RATIO).argmax()]
    return min(float(before_gap * GAP_RATIO), _LONGEST_TAIL)


def share_threshold(scores: Array, share: float) -> float:
    """A threshold with round(share × rows) scores above it.

    Rows with one score are flagged together or not at all, whichever comes closer to that count; at a draw, not.
    """
    wanted = int(share * len(scores) + 0.5)
    if wanted == 0:
        return max(float(scores.max()), FENCE)
    last = np.partition(scores, -wanted)[-wanted]
    above, below = scores > last, scores < last
    if below.any() and len(scores) - below.sum() - wanted < wanted - above.sum():
        return float(last + scores.max(where=below, initial=-np.inf)) / 2
    return float(last + scores.min(where=above, initial=np.inf)) / 2 if above.any() else float(last)
