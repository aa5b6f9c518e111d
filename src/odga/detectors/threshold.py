"""Where the outliers begin. A row is flagged if its score is above the threshold."""

import numpy as np
from scipy.special import rel_entr

from odga.kernels.matrix import Array

# In steps of the ruler. An exponential tail leaves about 1 row in 1,200 beyond the near fence.
NEAR_FENCE = 4.0
_MIDDLE_FENCE = 6.0
_FAR_FENCE = 12.0
_CROWDED_FENCE = 50.0
_THIN_SHARE = 0.003
_GAP_RATIO = 1.25
END_OF_ORDINARY = NEAR_FENCE / _GAP_RATIO  # the automatic threshold is never lower
_MARKS = np.geomspace(2, 200, 80)  # where a valley may begin or end
_HEAVIEST_TAIL = 2.0  # the share of rows beyond a score falls at least with this power of it, as in log-normal data
_LEAST_EVIDENCE = 7.0  # odds of about a thousand to one
_CROWD_SHARE = 0.03
_SMALL_TABLE_ROWS = range(200, 501)  # in fewer, one row would be more than the 0.5% that clean data may lose
_RUNNERS_UP = 10
_LEAST_LONE_SCORE = 1.5
_LONE_GAP = 1.9


def automatic_threshold(scores: Array) -> float:
    """Heaps of high scores are outliers. Once they are set aside, what remains is the data's own tail."""
    foot = np.inf
    while (lower := _foot_of_heap(scores)) < foot:
        foot, scores = lower, scores[scores <= lower]
    return min(foot, _end_of_tail(scores))


def _foot_of_heap(scores: Array) -> float:
    """The top of the clearest valley: a stretch with far fewer scores than any natural tail would put there."""
    above = len(scores) - np.searchsorted(np.sort(scores), _MARKS, "right")
    low, high = np.triu_indices(len(_MARKS), 1)
    inside, beyond = above[low] - above[high], np.minimum(above[high], np.sum(scores > NEAR_FENCE))
    expected = (inside + beyond) * (_MARKS[low] / _MARKS[high]) ** _HEAVIEST_TAIL
    # The log-likelihood ratio of the binomial distribution.
    evidence = rel_entr(beyond, expected) + rel_entr(inside, inside + beyond - expected)
    evidence[(beyond <= expected) | (_MARKS[high] < END_OF_ORDINARY)] = 0
    return float(_MARKS[high[evidence.argmax()]]) if evidence.max() > _LEAST_EVIDENCE else np.inf


def _end_of_tail(scores: Array) -> float:
    """The first point, from the near fence on, with a clear gap in the scores below it.

    A tail that runs on without a gap is cut where it has grown thin, between the middle fence and the far one.
    One so crowded that it must be a part of the population may reach further.
    """
    ends = np.sort(np.append(scores[scores > END_OF_ORDINARY], END_OF_ORDINARY))
    threshold = float(ends[(np.append(ends[1:], np.inf) > ends * _GAP_RATIO).argmax()] * _GAP_RATIO)
    tail_share = np.mean((scores > NEAR_FENCE) & (scores <= threshold))
    thin = max(float(np.quantile(scores, 1 - _THIN_SHARE)), _MIDDLE_FENCE)
    return min(threshold, thin, _CROWDED_FENCE if tail_share >= _CROWD_SHARE else _FAR_FENCE)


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
