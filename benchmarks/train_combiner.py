"""Learn the weights of `odga.detectors.auto.combiner.TABLE`, and measure them on data sets that were held out.

python benchmarks/train_combiner.py DATA/suites

It learns from the suites `tables`, `odd`, `classes` and `binary`, and from cells that it swaps itself in the ordinary
rows of `classes`. The suite `swapped` is only measured.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ranking import load
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score, roc_auc_score
from tables import print_table

from odga import AutoODGA
from odga.detectors.auto.combiner import Combiner
from odga.detectors.auto.method import fit_cell_views
from odga.detectors.fitting import SAMPLE_ROWS
from odga.encode.space import Space
from odga.kernels.matrix import tidy

SHARES = {"tables": 0.3, "odd": 0.33, "classes": 0.24, "planted": 0.1, "binary": 0.03, "swapped": 0.0}
WORST_CELLS = 2  # the measure that has a sum of its own
FOLDS = 5
OUTLIERS, ORDINARY_ROWS = 24, 384  # of each set, for the loss
BLUR = 0.08  # of a comparison of two scores, so that the loss has a slope
TOP_SHARE, TOP_WEIGHT = 0.025, 0.6  # the first ranks count more, as they do in average precision


class Task(NamedTuple):
    suite: str
    surprises: Any  # measures by rows
    is_outlier: Any


def with_swapped_cells(X: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """In 3% of the rows, a tenth of the cells come from other rows and differ by a standard deviation."""
    X, y, spreads = X.copy(), np.zeros(len(X), bool), X.std(axis=0)
    for row in rng.choice(len(X), round(0.03 * len(X)), replace=False):
        for column in rng.choice(X.shape[1], round(X.shape[1] / 10), replace=False):
            if len(donors := np.flatnonzero(np.abs(X[:, column] - X[row, column]) > spreads[column])):
                X[row, column], y[row] = X[rng.choice(donors), column], True
    return X, y


def labelled_sets(folder: Path, rng: np.random.Generator) -> Iterator[tuple[str, Any, Any]]:
    for suite in SHARES:
        for path in sorted((folder / suite).glob("*.npz")):
            X, y = load(path)
            yield suite, X, y.astype(bool)
            if suite == "classes" and 8 <= X.shape[1] <= 100:
                yield "planted", *with_swapped_cells(X[y == 0], rng)


def tasks_in(folder: Path) -> Iterator[Task]:
    """Wide sets and those of words have other views, and are left out."""
    rng = np.random.default_rng(0)
    for suite, X, y in labelled_sets(folder, rng):
        chosen = rng.permutation(len(y))[:SAMPLE_ROWS]
        sample = tidy(X[chosen])
        points = Space.fit(sample, None).transform(sample)
        if points.words is None and y[chosen].any():
            fitted = fit_cell_views(points, AutoODGA().selection, rng)
            if fitted.normal_scores is not None:
                yield Task(suite, fitted.surprises, y[chosen])


def combiner_of(parameters: Any) -> Combiner:
    *logits, slope, offset = parameters.tolist()
    agreement = np.insert(softmax(logits), WORST_CELLS, 0)
    return Combiner((tuple(agreement), tuple(slope * np.eye(len(agreement))[WORST_CELLS])), (0.0, offset))


def train(tasks: list[Task]) -> Combiner:
    """Minimise the share of ordinary rows that rank above an outlier."""
    rng, tasks = np.random.default_rng(0), [task for task in tasks if SHARES[task.suite]]
    suites = [task.suite for task in tasks]
    importance = np.array([SHARES[suite] / suites.count(suite) for suite in suites])

    def drawn(task: Task) -> Any:
        outliers, ordinary = (rng.permutation(np.flatnonzero(task.is_outlier == kind)) for kind in (True, False))
        return task.surprises[:, np.append(np.resize(outliers, OUTLIERS), np.resize(ordinary, ORDINARY_ROWS))]

    surprises = np.hstack([drawn(task) for task in tasks])

    def loss(parameters: Any) -> tuple[float, Any]:
        def scores_of(parameters: Any) -> Any:
            return combiner_of(parameters)(surprises).reshape(len(tasks), -1)

        scores = scores_of(parameters)
        single = (scores / BLUR).astype(np.float32)
        above = expit(single[:, None, OUTLIERS:] - single[:, :OUTLIERS, None])
        shares = above.mean(axis=2, dtype=np.float64)
        value = importance @ (shares + TOP_WEIGHT * shares / (TOP_SHARE + shares)).mean(axis=1)
        slopes = importance[:, None] * (1 + TOP_WEIGHT * TOP_SHARE / (TOP_SHARE + shares) ** 2)
        pulls = above * (1 - above) * (slopes / (BLUR * OUTLIERS * ORDINARY_ROWS)).astype(np.float32)[..., None]
        by_score = np.hstack([-pulls.sum(axis=2), pulls.sum(axis=1)])
        nudges = 1e-2 * np.eye(len(parameters))
        return value, np.array([np.sum(by_score * (scores_of(parameters + nudge) - scores)) / 1e-2 for nudge in nudges])

    start = np.append(np.zeros(len(surprises) - 1), [1.4, -1.8])
    return combiner_of(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": 25}).x)


def figures(tasks: list[Task], combiners: list[Combiner]) -> list[str]:
    found: dict[str, list[tuple[float, float]]] = {suite: [] for suite in SHARES}
    for (suite, surprises, y), combiner in zip(tasks, combiners, strict=True):
        scores = combiner(surprises)
        found[suite].append((roc_auc_score(y, scores), average_precision_score(y, scores)))
    return [" / ".join(f"{mean:.3f}".lstrip("0") for mean in np.mean(sets, axis=0)) for sets in found.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    tasks = list(tasks_in(parser.parse_args().folder))
    learnt = train(tasks)
    print(np.round(learnt.weights, 2), np.round(learnt.offsets, 2), sep="\n")
    # A planted set stays in the fold of the set that it was made from, which comes just before it.
    folds = np.cumsum([task.suite != "planted" for task in tasks]) % FOLDS
    by_fold = [train([task for task, own in zip(tasks, folds, strict=True) if own != fold]) for fold in range(FOLDS)]
    rows = [
        ["Learnt from all sets", *figures(tasks, [learnt] * len(tasks))],
        ["Cross-validated by set", *figures(tasks, [by_fold[fold] for fold in folds])],
    ]
    print_table(["ROC-AUC / average precision", *SHARES], rows)


if __name__ == "__main__":
    main()
