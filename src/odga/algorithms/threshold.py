"""Where the outliers begin. A row is flagged if its score is above the threshold."""

import numpy as np

from odga.kernels.matrix import Array

# In steps of the ruler. An exponential tail leaves about 1 row in 1,200 beyond the near fence.
NEAR_FENCE = 4.0
_MIDDLE_FENCE = 6.0
_FAR_FENCE = 12.0
_CROWDED_FENCE = 50.0
_THIN_SHARE = 0.003
_GAP_RATIO = 1.25
_FAR_RATIO = 3.0
_STRAY_SHARE = 0.3
_CROWD_SHARE = 0.03
_SMALL_TABLE_ROWS = range(200, 501)  # in fewer, one row would be more than the 0.5% that clean data may lose
_RUNNERS_UP = 10
_LEAST_LONE_SCORE = 1.5
_LONE_GAP = 1.9


def automatic_threshold(scores: Array) -> float:
    """The first point, from the near fence on, with a clear gap in the scores below it.

    Scores that run on without a gap are the data's own tail. It is cut where it has grown thin, between the middle
    fence and the far one. A tail so crowded that it must be a part of the population may reach further.
    """
    high = np.sort(scores[scores > NEAR_FENCE / _GAP_RATIO])
    starts = np.append(NEAR_FENCE / _GAP_RATIO, high)
    first, last, far = (np.searchsorted(high, starts * ratio, "right") for ratio in (1, _GAP_RATIO, _FAR_RATIO))
    # A natural tail thins out quickly. Where many more rows lie far beyond than in a stretch, that is a gap too.
    is_gap = last - first <= _STRAY_SHARE * (len(high) - far)
    threshold = float(starts[is_gap.argmax()] * _GAP_RATIO)
    tail_share = np.mean((scores > NEAR_FENCE) & (scores <= threshold))
    thin = max(float(np.quantile(scores, 1 - _THIN_SHARE)), _MIDDLE_FENCE)
    return min(threshold, thin, _CROWDED_FENCE if tail_share >= _CROWD_SHARE else _FAR_FENCE)


def end_of_ordinary(scores: Array, movable: Array) -> float:
    """A score to which the `movable` rows can rise, and still stay below the automatic threshold."""
    staying = scores[~movable | (scores > _MIDDLE_FENCE / _GAP_RATIO)]
    return min(automatic_threshold(staying), _MIDDLE_FENCE) / _GAP_RATIO


def threshold_of_table(scores: Array) -> float:
    """The automatic threshold. In a small table, one row that stands clear of all others is flagged below it too.

    This is Chauvenet's criterion, made stricter: the tail of the runners-up must expect less than a sixth of a row
    so far out. scikit-learn's estimator checks need it: they demand an outlier among 300 ordinary rows.
    """
    threshold = automatic_threshold(scores)
    if len(scores) not in _SMALL_TABLE_ROWS:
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
