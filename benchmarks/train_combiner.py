"""Learn the weights of `odga.detectors.auto.combiner.TABLE`, and measure them on data sets that were held out.

python benchmarks/train_combiner.py DATA/suites

No suite may be given up for another, so the weights raise the figure that lies furthest below its target.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ranking import load
from scipy.special import logsumexp
from tables import print_table

from odga import AutoODGA
from odga.detectors.auto.combiner import Combiner, for_table
from odga.detectors.auto.method import fit_cell_views
from odga.detectors.fitting import SAMPLE_ROWS
from odga.encode.space import Space
from odga.kernels.matrix import tidy

# ROC-AUC and average precision on the sets that have these views, and how much of each counts as one step.
TARGETS = {
    "tables": ((0.798, 0.419), (0.002, 0.005)),
    "odd": ((0.735, 0.200), (0.001, 0.002)),
    "classes": ((0.720, 0.212), (0.001, 0.002)),
    "swapped": ((0.912, 0.600), (0.0015, 0.008)),
    "binary": ((0.785, 0.235), (0.003, 0.008)),
}
SMALL_SUITE, DRAWS = 50, 3  # the sets of a small suite are fitted several times, against chance
NEIGHBOURS, WHOLE_ROW, WORST_CELLS = 0, 1, 2  # the places of three measures
FOLDS = 5
GENERATIONS, CHILDREN, PARENTS = 16, 24, 6


class Task(NamedTuple):
    suite: str
    fold: int
    surprises: Any  # measures by rows
    is_outlier: Any


def tasks_in(folder: Path) -> Iterator[Task]:
    """Wide sets and those of words have other views, and are left out."""
    rng = np.random.default_rng(0)
    for suite in TARGETS:
        paths = sorted((folder / suite).glob("*.npz"))
        for place, path in enumerate(paths):
            X, y = load(path)
            for _ in range(DRAWS if len(paths) < SMALL_SUITE else 1):
                chosen = rng.permutation(len(y))[:SAMPLE_ROWS]
                sample = tidy(X[chosen])
                points = Space.fit(sample, None).transform(sample)
                fitted = None if points.words else fit_cell_views(points, AutoODGA().selection, rng)
                if fitted and fitted.normal_scores:
                    yield Task(suite, place % FOLDS, fitted.surprises, y[chosen] == 1)


def combiner_of(parameters: Any) -> Combiner:
    """The shares of the sum in which views agree; then a slope and an offset for each measure that may count alone."""
    shares, (slopes, offsets) = parameters[:-6].clip(0), parameters[-6:].reshape(2, 3)
    agreement = np.insert(shares / shares.sum(), WORST_CELLS, 0)
    alone = slopes[:, None] * np.eye(len(agreement))[[NEIGHBOURS, WORST_CELLS, WHOLE_ROW]]
    return Combiner(tuple(map(tuple, [agreement, *alone])), (0.0, *offsets))


def figures(tasks: list[Task], by_fold: list[Combiner]) -> Any:
    """Suites by ROC-AUC and average precision. Ties stay in the rows' random order."""
    found: dict[str, list[tuple[float, float]]] = {suite: [] for suite in TARGETS}
    for suite, fold, surprises, y in tasks:
        ranks = np.flatnonzero(y[np.argsort(-for_table(len(y), by_fold[fold])(surprises).astype(np.float32))])
        before = np.arange(len(ranks))
        found[suite].append((1 - np.mean(ranks - before) / np.sum(~y), np.mean((before + 1) / (ranks + 1))))
    return np.array([np.mean(sets, axis=0) for sets in found.values()])


def train(tasks: list[Task]) -> Combiner:
    """By an evolution strategy, from equal weights: ranks have no gradient."""
    rng, n_shares = np.random.default_rng(0), len(tasks[0].surprises) - 1
    targets, steps = np.transpose(list(TARGETS.values()), (1, 0, 2))
    mean, spreads = (
        np.array([*[1 / n_shares] * n_shares, 1, 1, 1, -1.2, -1.2, -2]),
        np.array([*[0.04] * n_shares, *[0.12] * 3, *[0.2] * 3]),
    )
    for generation in range(GENERATIONS):
        children = mean + spreads * 0.9**generation * rng.normal(size=(CHILDREN, len(mean)))
        lags = [logsumexp((targets - figures(tasks, [combiner_of(child)] * FOLDS)) / steps) for child in children]
        mean = children[np.argsort(lags)[:PARENTS]].mean(axis=0)
    return combiner_of(mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    tasks = list(tasks_in(parser.parse_args().folder))
    learnt = train(tasks)
    print(np.round(learnt.weights, 2), np.round(learnt.offsets, 2), sep="\n", flush=True)
    held_out = [train([task for task in tasks if task.fold != fold]) for fold in range(FOLDS)]
    rows = [
        [title, *(f"{auc:.3f} / {precision:.3f}".replace("0.", ".") for auc, precision in figures(tasks, by_fold))]
        for title, by_fold in (("Learnt from all sets", [learnt] * FOLDS), ("Cross-validated by set", held_out))
    ]
    print_table(["ROC-AUC / average precision", *TARGETS], rows)


if __name__ == "__main__":
    main()
