import numpy as np
import pytest

from odga import InputError, metrics

TRUTH = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
FLAGGED = [1, 1, 0, 0, 0, 1, 1, 1, 1, 0]


def test_rates_by_hand():
    assert metrics.confusion_matrix(TRUTH, FLAGGED) == (2, 4, 3, 1)
    assert metrics.accuracy(TRUTH, FLAGGED) == 0.3
    assert metrics.tpr(TRUTH, FLAGGED) == 0.4
    assert metrics.fpr(TRUTH, FLAGGED) == 0.8
    assert metrics.euc(TRUTH, FLAGGED) == pytest.approx(1)
    assert metrics.euc(TRUTH, TRUTH) == 0


def test_a_rate_without_rows_is_nan():
    assert np.isnan(metrics.tpr([0, 0], [0, 1]))


def test_tied_rows_are_flagged_together():
    truth, scores = [0, 1, 0, 1, 0], [1, 9, 5, 5, 7]
    curve = metrics.recall_curve(truth, scores)
    assert curve.flagged.tolist() == [0, 1, 2, 4, 5]
    assert curve.recall.tolist() == [0, 0.5, 0.5, 1, 1]
    assert metrics.flagged_at_full_recall(truth, scores) == 4


@pytest.mark.parametrize(
    ("measure", "truth", "other", "message"),
    [
        (metrics.accuracy, [0, 1], [1, -1], r"predict\(X\) == -1"),
        (metrics.euc, [0, 1], [0, 1, 1], "3 rows"),
        (metrics.recall_curve, [0, 0], [1, 2], "no row"),
        (metrics.flagged_at_full_recall, [0, 1], [1, np.nan], "finite"),
    ],
)
def test_bad_arguments(measure, truth, other, message):
    with pytest.raises(InputError, match=message):
        measure(truth, other)
