"""Where the outliers begin. A row is flagged if its score is above the threshold."""

import numpy as np

from odga.kernels.matrix import Array

# In steps of the ruler. An exponential tail leaves about 1 row in 1,200 beyond the near fence, and a normal one none.
NEAR_FENCE = 4.0
_FAR_FENCE = 12.0
_CROWDED_FENCE = 30.0
GAP_RATIO = 1.25
_CROWD_SHARE = 0.03
_SMALL_TABLE_ROWS = 500
_RUNNERS_UP = 10
_LEAST_LONE_SCORE = 2.0
_LONE_GAP = 1.4


def automatic_threshold(scores: Array) -> float:
    """The first point, from the near fence on, with a clear gap in the scores below it.

    Scores that run on without a gap are the data's own tail. It is cut at the far fence or, if it is so crowded
    that it must be a part of the population, further out.
    """
    threshold = NEAR_FENCE
    for score in np.sort(scores[scores > NEAR_FENCE / GAP_RATIO]).tolist():
        if score > threshold:
            break
        threshold = score * GAP_RATIO
    tail_share = np.mean((scores > NEAR_FENCE) & (scores <= threshold))
    return min(threshold, _CROWDED_FENCE if tail_share >= _CROWD_SHARE else _FAR_FENCE)


def threshold_of_table(scores: Array) -> float:
    """The automatic threshold. In a small table, one row that stands clear of all others is flagged below it too.

    This is Chauvenet's criterion, made stricter: the tail of the runners-up must expect less than a quarter of a row
    so far out.
    """
    threshold = automatic_threshold(scores)
    if not 2 * _RUNNERS_UP <= len(scores) <= _SMALL_TABLE_ROWS:
        return threshold
    base, *runners_up, top = np.sort(scores)[-_RUNNERS_UP - 2 :].tolist()
    stands_clear = top - runners_up[-1] > _LONE_GAP * (np.mean(runners_up) - base)
    return float(top + runners_up[-1]) / 2 if stands_clear and _LEAST_LONE_SCORE < top <= threshold else threshold


def share_threshold(scores: Array, share: float) -> float:
    """A threshold with round(share × rows) scores above it.

    Rows with one score are flagged together or not at all, whichever comes closer to that count; at a draw, not.
    """
    wanted = int(share * len(scores) + 0.5)
    if wanted == 0:
        return max(float(scores.max()), NEAR_FENCE)
    levels, counts = np.unique(scores, return_counts=True)
    above = len(scores) - np.cumsum(counts)
    highest_kept = len(levels) - 1 - int(np.abs(above - wanted)[::-1].argmin())
    return float(levels[highest_kept : highest_kept + 2].mean())
