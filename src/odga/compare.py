"""Our methods and scikit-learn's, measured on a file with known outliers. No method sees the label."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import OneClassSVM

from odga import metrics
from odga.detectors.base import Detector
from odga.detectors.catalogue import METHODS
from odga.detectors.fitting import SAMPLE_ROWS
from odga.detectors.threshold import share_threshold
from odga.encode.encoder import Encoder, Rows
from odga.encode.series import as_text
from odga.errors import InputError
from odga.kernels.columns import Selection, column_counts
from odga.kernels.matrix import Array, Matrix, dense, side_by_side, stack, tidy, widened
from odga.parsing import Spelling
from odga.parsing.levels import level_key
from odga.parsing.text import fold
from odga.read.table import Table
from odga.wording import counted, excerpt, listed
from odga.write.comparison import Comparison

# These two compare every row with every row that they learnt from.
_LOF_ROWS, _SVM_ROWS = 4096, 1024
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Unlabelled:
    """All that a method is given."""

    rows: Rows
    roles: dict[str, str]
    spelling: Spelling


@dataclass(frozen=True)
class Task:
    name: str
    data: Unlabelled
    is_outlier: Array
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, table: Table, label: str, outlier_values: Sequence[str], roles: Mapping[str, str], spelling: Spelling
    ) -> "Task":
        """Take the label out of the table. Any spelling of an outlier value counts, such as 1.0 for 1."""
        labels, rows = _split_label(table, label)
        texts = as_text(labels).fill_null("")
        levels = {text: level_key(text) for text in texts.unique(maintain_order=True)}
        for value in outlier_values:
            if level_key(value) not in levels.values():
                held = f"{excerpt(labels.name)}. It holds {listed(levels)}"
                raise InputError(f"No row of {table.name} has {excerpt(value)} in {held}.")
        wanted = set(map(level_key, outlier_values))
        is_outlier = texts.is_in([text for text, level in levels.items() if level in wanted]).to_numpy()
        if is_outlier.all():
            raise InputError(f"Every row of {table.name} would be an outlier. Name only the rare values in --outlier.")

        notes = []
        if blank := int(texts.is_in([text for text, level in levels.items() if not level and "" not in wanted]).sum()):
            notes.append(f"Counted as ordinary for lack of a label: {counted(blank, 'row')}.")
        if is_outlier.mean() > 0.25:
            notes.append(f"{is_outlier.mean():.0%} of the rows are outliers, but every method assumes that few are.")
        no_features = {fold(name) for name in [labels.name, *([] if table.side is None else table.side.columns)]}
        kept_roles = {name: role for name, role in {**table.roles, **roles}.items() if fold(name) not in no_features}
        if kept_roles and not isinstance(rows, pl.DataFrame):
            raise InputError(f"{table.name} is a matrix, so its columns take no role. Leave them out of the file.")
        data = Unlabelled(rows, kept_roles, replace(spelling, decimal_hint=table.decimal))
        return cls(table.name, data, is_outlier, tuple(notes))

    def sampled(self, most_rows: int) -> "Task":
        """At most so many rows, with the same share of outliers and at least one row of each kind."""
        n = len(self.is_outlier)
        if n <= most_rows:
            return self
        rng, n_outliers = np.random.default_rng(0), np.clip(round(most_rows * self.is_outlier.mean()), 1, most_rows - 1)
        outliers = rng.choice(np.flatnonzero(self.is_outlier), n_outliers, replace=False)
        others = rng.choice(np.flatnonzero(~self.is_outlier), most_rows - n_outliers, replace=False)
        chosen = np.sort(np.append(outliers, others))
        note = f"All methods ran on a random {most_rows:,} of the {n:,} rows; --max-rows changes that."
        return Task(
            self.name, replace(self.data, rows=self.data.rows[chosen]), self.is_outlier[chosen], (*self.notes, note)
        )


def compare_methods(task: Task, n_seeds: int, top: int | None, on_trial: Callable[[str], object]) -> Comparison:
    """Each method flags its `top` rows, by default as many as there are outliers. `on_trial` hears of each start."""
    truth, n = task.is_outlier, len(task.is_outlier)
    top = min(top or int(truth.sum()), n - 1)
    flagged = np.unique(np.append(np.geomspace(1, n, _CURVE_POINTS).round(), truth.sum()).astype(np.int64))
    trials, recalls = [], {}
    for method, score in CONTESTANTS.items():
        recalls[method] = np.zeros(len(flagged))
        for seed in range(n_seeds):
            on_trial(f"{method}, seed {seed + 1} of {n_seeds}")
            start = time.perf_counter()
            scores = score(task.data, seed)
            seconds = time.perf_counter() - start
            trials.append({"method": method, "seed": seed, **measures(truth, scores, top), "seconds": seconds})
            recalls[method] += np.interp(flagged, *metrics.recall_curve(truth, scores)) / n_seeds
    limits = {"LOF": _LOF_ROWS, "the one-class SVM": _SVM_ROWS, "our methods": SAMPLE_ROWS}
    sampled = [f"{most:,} for {who}" for who, most in limits.items() if n > most]
    notes = [f"Every row was scored, but learning took a sample: {', '.join(sampled)}."] if sampled else []
    return Comparison(
        task.name, n, int(truth.sum()), top, pl.DataFrame(trials), flagged, recalls, (*task.notes, *notes)
    )


def measures(is_outlier: Array, scores: Array, top: int) -> dict[str, float]:
    flagged = scores > share_threshold(scores, top / len(scores))
    return {
        "roc_auc": float(roc_auc_score(is_outlier, scores)),
        "average_precision": float(average_precision_score(is_outlier, scores)),
        "flagged_at_full_recall": metrics.flagged_at_full_recall(is_outlier, scores),
        **{
            rate.__name__: rate(is_outlier, flagged)
            for rate in (metrics.accuracy, metrics.tpr, metrics.fpr, metrics.euc)
        },
        **metrics.confusion_matrix(is_outlier, flagged)._asdict(),
    }


def _split_label(table: Table, label: str) -> tuple[pl.Series, Rows]:
    rows = table.data
    names = rows.columns if isinstance(rows, pl.DataFrame) else list(table.feature_names or ())
    side = pl.DataFrame() if table.side is None else table.side
    known = [*side.columns, *names]
    name = label if label in known else next((name for name in known if fold(name) == fold(label)), None)
    if name is None:
        # A label is usually the last column.
        hint = f"It has {listed([*side.columns, *names[::-1]])}." if known else "It is a matrix without named fields."
        raise InputError(f"{table.name} has no column {excerpt(label)}. {hint}")
    if name in side.columns:
        return side[name], rows
    if len(names) == 1:
        raise InputError(f"{table.name} has no column besides the label {excerpt(name)}.")
    if isinstance(rows, pl.DataFrame):
        return rows[name], rows.drop(name)
    is_label = np.array(names) == name
    labels = dense(Selection(np.flatnonzero(is_label)).inside(rows))[:, 0]
    return pl.Series(name, labels), Selection(np.flatnonzero(~is_label)).inside(rows)


def _ours(method: type[Detector], data: Unlabelled, seed: int) -> Array:
    spelling = data.spelling
    # Only the ranking counts here, and "auto" spares a pass over all rows.
    detector = method(contamination="auto", roles=data.roles, random_state=seed)
    detector.set_params(decimal=spelling.decimal, date_order=spelling.date_order)
    return detector.fit_sample(data.rows, decimal_hint=spelling.decimal_hint).outlier_score(data.rows)


def _encoded(data: Unlabelled, seed: int) -> Matrix:
    """The matrix that our methods see with this seed. The rare levels and words are its last columns."""
    encoder, _, _ = Encoder.fit(data.rows, None, data.roles, data.spelling, SAMPLE_ROWS, np.random.default_rng(seed))
    batches = [encoder.space.transform(tidy(batch.features)) for batch in encoder.read_batches(data.rows)]
    rare = stack([side_by_side(part.surprises, part.words.rare) if part.words else part.surprises for part in batches])
    return widened(stack([part.joined() for part in batches]), Selection(column_counts(rare)[0]).inside(rare))


def _sample(matrix: Matrix, most_rows: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(matrix.shape[0])[:most_rows])


def _isolation_forest(data: Unlabelled, seed: int) -> Array:
    matrix = _encoded(data, seed)
    return np.asarray(-IsolationForest(random_state=seed).fit(matrix).score_samples(matrix))


def _lof(data: Unlabelled, seed: int) -> Array:
    matrix = _encoded(data, seed)
    learnt = _sample(matrix, _LOF_ROWS, seed)
    model = LocalOutlierFactor(min(20, len(learnt) - 1), novelty=True).fit(matrix[learnt])
    scores = np.empty(matrix.shape[0])
    # Scored as a new row, a fitted one would be its own neighbour.
    scores[learnt] = -model.negative_outlier_factor_
    if len(others := np.setdiff1d(np.arange(len(scores)), learnt)):
        scores[others] = -model.score_samples(matrix[others])
    return scores


def _one_class_svm(data: Unlabelled, seed: int) -> Array:
    matrix = _encoded(data, seed)
    return np.asarray(-OneClassSVM().fit(matrix[_sample(matrix, _SVM_ROWS, seed)]).score_samples(matrix))


CONTESTANTS: dict[str, Callable[[Unlabelled, int], Array]] = {
    **{method.__name__: partial(_ours, method) for method in METHODS.values()},
    "IsolationForest": _isolation_forest,
    "LOF": _lof,
    "OneClassSVM": _one_class_svm,
}
