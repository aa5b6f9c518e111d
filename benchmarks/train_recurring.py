"""Trains the judge's fourth forest, for columns with many doubtful cells. Run it after train_judge.py.

    python benchmarks/train_recurring.py DATA_FOLDER HELD_OUT_FOLDER

The other forests have learnt the oddities of their own tables by heart. So this one learns from what the judges in
HELD_OUT_FOLDER say of tables that they never saw. Each of them gets a fourth forest too, without its fold.
"""

import argparse
import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn._loss import HalfBinomialLoss
from sklearn.ensemble import HistGradientBoostingClassifier
from train_judge import (
    N_FOLDS,
    SHIPPED,
    Task,
    as_forest,
    fold_of,
    gathered,
    save,
    source_of,
    table_of,
    table_weight,
    tasks,
)

from odga.cells.expectations import fit_expectations
from odga.cells.first_chances import Heard
from odga.cells.hearing import screen
from odga.cells.judge import RECURS, Forest, Judge, fact_table, judge_from, trained_judge
from odga.cells.judging import Doubts, all_facts
from odga.cells.recurrence import fit_recurrences
from odga.cells.rows import CellRows
from odga.cells.style import Style
from odga.encode.schema import Schema
from odga.encode.table_cells import FrameScan, TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.chunks import serial_blas

# Every other table gets errors that go with a site or a period, which far fewer have.
WEIGHTS, MADE_UP_WEIGHT = {"clustered": 0.3, "as published": 3}, 0.2


class Examples(NamedTuple):
    task: Task
    facts: dict
    is_wrong: np.ndarray


class FromLogOdds(HalfBinomialLoss):
    """Boosting that goes on from given log odds."""

    def __init__(self, start: np.ndarray) -> None:
        super().__init__()
        self.start = start

    def fit_intercept_only(self, y_true, sample_weight=None) -> np.ndarray:
        return np.zeros(1)

    def gradient_hessian(self, y_true, raw_prediction, **others):
        return super().gradient_hessian(y_true, raw_prediction.ravel() + self.start, **others)


@cache
def judge_in(folder: Path, fold: int) -> Judge:
    return judge_from(np.load(folder / f"{fold}.npz"))


def all_tasks(data: Path) -> list[Task]:
    """The narrow made-up tables are many, and alike."""
    found = [each for each in tasks(data) if each.regime != "narrow" or each.seed % 4 == 0]
    paths = [*sorted(data.glob("real/*.csv.gz"))[::2], *sorted(data.glob("feeds/*.csv.gz"))]
    return found + [Task(source_of(path), path, "clustered", found[-1].seed + 1 + n) for n, path in enumerate(paths)]


def examples_of(held_out: Path, task: Task) -> Examples | None:
    """The doubtful cells of the columns that have many."""
    rng, judge = np.random.default_rng(task.seed), judge_in(held_out, fold_of(task.source))
    try:
        frame, wrong = table_of(task, rng)
        fitted = frame.head(frame.height // 2) if task.regime == "later" else frame
        sample = CellRows(table := TableCells(Schema.infer(fitted), fitted))
    except InputError:
        return None
    with serial_blas(), warnings.catch_warnings(action="ignore"):
        expectations = fit_expectations(WholeTable(table, FrameScan(fitted)), rng)
        heard = Heard.of(screen(expectations, sample).hearings, judge)
        doubts = Doubts(fitted.shape, heard.expected, fit_recurrences(sample, expectations, heard.doubts))
        if not doubts.recurrences:
            return None
        if task.regime == "later":
            heard = Heard.of(screen(expectations, CellRows(TableCells(table.schema, frame))).hearings, judge)
        facts, _ = all_facts(heard, doubts, {each.column: Style.fit(sample, each.column) for each in heard.doubtful})
    if RECURS not in facts:
        return None
    kept = np.flatnonzero(~np.isnan(facts[RECURS]))
    cells = [(row, each.column) for each in heard.doubtful for row in each.rows.places.tolist()]
    facts = {name: values[kept].astype(np.float32) for name, values in facts.items()}
    facts["log odds"] = judge.wrong.log_odds(facts, len(kept))
    # Garbled cells are wrong in a published table too.
    is_wrong = np.array([cells[place] in wrong for place in kept]) | (facts.get("shape: garbled", 0) > 0)
    return Examples(task, facts, is_wrong)


def weights_of(each: Examples) -> np.ndarray:
    weight = WEIGHTS.get(each.task.regime, 1) * (1 if each.task.path else MADE_UP_WEIGHT)
    return np.full(len(each.is_wrong), weight * table_weight(each.is_wrong.sum()))


def trained(examples: list[Examples]) -> Forest:
    rng, names = np.random.default_rng(0), tuple(sorted({name for each in examples for name in each.facts}))
    tables, figures = [], []
    for each in examples:
        odds, weights = each.facts["log odds"], weights_of(each)
        # Most cells are plainly right, and a few of them can stand for the others.
        chances = np.minimum(weights * np.where(each.is_wrong, 1, np.exp(odds + 2).clip(0.05, 1)), 1)
        kept = rng.random(len(odds)) < chances
        tables.append(fact_table(each.facts, names, len(odds)).T[kept])
        figures.append(np.array([each.is_wrong, weights / chances, odds])[:, kept])
    labels, weights, odds = np.hstack(figures)
    model = HistGradientBoostingClassifier(
        FromLogOdds(odds),
        max_iter=120,
        max_depth=5,
        min_samples_leaf=200,
        l2_regularization=100,
        max_features=0.3,
        early_stopping=False,
        random_state=0,
    )
    return as_forest(model.fit(np.vstack(tables), labels, weights), names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("held_out", type=Path)
    args = parser.parse_args()
    examples = gathered(partial(examples_of, args.held_out), all_tasks(args.data))
    save(replace(trained_judge(), recurring=trained(examples)), SHIPPED)
    for fold in range(N_FOLDS):
        forest = trained([each for each in examples if fold_of(each.task.source) != fold])
        save(replace(judge_in(args.held_out, fold), recurring=forest), args.held_out / f"{fold}.npz")


if __name__ == "__main__":
    main()
