"""Where the outliers begin. A row is flagged if its score is above the threshold."""

import numpy as np

from odga.kernels.matrix import Array
from odga.surprise import FENCE

GAP_RATIO = 1.25
_LONGEST_TAIL = 6.0
_MARKS = np.geomspace(2, 200, 80)  # where a valley may begin or end
_LEAST_EVIDENCE = 7.0  # odds of about a thousand to one


def automatic_threshold(scores: Array) -> float:
    """A heap of high scores is flagged whole. What remains is the data's own tail, which ends at its first gap."""
    foot = _foot_of_heap(scores)
    ends = np.sort(np.append(scores[scores > FENCE / GAP_RATIO], FENCE / GAP_RATIO))
    before_gap = ends[(np.append(ends[1:], np.inf) > ends * GAP_RATIO).argmax()]
    return min(foot, float(before_gap * GAP_RATIO), _LONGEST_TAIL)


def _foot_of_heap(scores: Array) -> float:
    """The top of the clearest valley: a stretch with far fewer scores than even a Cauchy tail would put there."""
    above = len(scores) - np.searchsorted(np.sort(scores), _MARKS, "right")
    low, high = np.triu_indices(len(_MARKS), 1)
    inside, beyond, share = above[low] - above[high], above[high], _MARKS[low] / _MARKS[high]
    found = (beyond / np.maximum(above[low], 1)).clip(1e-9, 1 - 1e-9)
    # The log-likelihood ratio of the binomial distribution.
    evidence = (beyond * np.log(found / share) + inside * np.log((1 - found) / (1 - share))) * (found > share)
    return float(_MARKS[high[evidence.argmax()]]) if evidence.max() > _LEAST_EVIDENCE else np.inf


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
