"""The paper's measures of a detector, for rows whose truth is known.

`is_outlier` and `flagged` hold True or 1 for outliers, and False or 0 for other rows: pass ``model.predict(X) == -1``.
`scores` are higher for stranger rows, as `outlier_score` gives them. For ROC-AUC and average precision, use
scikit-learn's `roc_auc_score` and `average_precision_score` on the same two arguments.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import metrics

from odga.errors import InputError

__all__ = ["accuracy", "confusion_matrix", "euc", "flagged_at_full_recall", "fpr", "recall_curve", "tpr"]


class Confusion(NamedTuple):
    """Counts of rows. A positive is a flagged row."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int


class RecallCurve(NamedTuple):
    """The share of outliers found against the number of rows flagged, from none to all."""

    flagged: NDArray[np.int64]
    recall: NDArray[np.float64]


def confusion_matrix(is_outlier: ArrayLike, flagged: ArrayLike) -> Confusion:
    truth = _yes_or_no(is_outlier, "is_outlier")
    counts = metrics.confusion_matrix(truth, _yes_or_no(flagged, "flagged", len(truth)), labels=[True, False])
    return Confusion(*counts.T.ravel().tolist())


def accuracy(is_outlier: ArrayLike, flagged: ArrayLike) -> float:
    """The share of rows that are judged rightly."""
    counts = confusion_matrix(is_outlier, flagged)
    return (counts.true_positives + counts.true_negatives) / sum(counts)


def tpr(is_outlier: ArrayLike, flagged: ArrayLike) -> float:
    """The true positive rate, or recall: the share of outliers that are flagged. NaN if there are none."""
    counts = confusion_matrix(is_outlier, flagged)
    return _share(counts.true_positives, counts.false_negatives)


def fpr(is_outlier: ArrayLike, flagged: ArrayLike) -> float:
    """The false positive rate: the share of ordinary rows that are flagged. NaN if there are none."""
    counts = confusion_matrix(is_outlier, flagged)
    return _share(counts.false_positives, counts.true_negatives)


def euc(is_outlier: ArrayLike, flagged: ArrayLike) -> float:
    """The distance to the ideal corner of the ROC plane, √((1 − TPR)² + FPR²). Smaller is better."""
    return float(np.hypot(1 - tpr(is_outlier, flagged), fpr(is_outlier, flagged)))


def recall_curve(is_outlier: ArrayLike, scores: ArrayLike) -> RecallCurve:
    """One point for each distinct score: rows with one score are flagged together."""
    truth, values = _ranking(is_outlier, scores)
    _, recall, thresholds = metrics.precision_recall_curve(truth, values)
    flagged = len(values) - np.searchsorted(np.sort(values), thresholds)
    return RecallCurve(np.append(flagged, 0)[::-1], recall[::-1])


def flagged_at_full_recall(is_outlier: ArrayLike, scores: ArrayLike) -> int:
    """How many rows are flagged once every outlier is, counting all that tie with the last one."""
    truth, values = _ranking(is_outlier, scores)
    return int(np.count_nonzero(values >= values[truth].min()))


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else float("nan")


def _ranking(is_outlier: ArrayLike, scores: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    values = np.asarray(scores, np.float64)
    if values.ndim != 1 or not np.isfinite(values).all():
        raise InputError("scores must hold one finite number for each row.")
    truth = _yes_or_no(is_outlier, "is_outlier", len(values))
    if not truth.any():
        raise InputError("is_outlier marks no row, so there is nothing to recall.")
    return truth, values


def _yes_or_no(marks: ArrayLike, name: str, n_rows: int | None = None) -> NDArray[np.bool_]:
    values: NDArray[Any] = np.asarray(marks)
    if values.ndim != 1 or not len(values) or not np.isin(values, (0, 1)).all():
        raise InputError(f"{name} must hold True or False for each row. For predictions, pass predict(X) == -1.")
    if n_rows not in (None, len(values)):
        raise InputError(f"{name} has {len(values):,} rows, but the other argument has {n_rows:,}.")
    return values.astype(bool)
