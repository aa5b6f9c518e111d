"""Trains the forests that shift the judge's log odds for some cells. Run it after train_judge.py.

    python benchmarks/train_shifts.py DATA_FOLDER HELD_OUT_FOLDER [--only adjacent long]

The first forests have learnt the oddities of their own tables by heart. So these learn from what the judges in
HELD_OUT_FOLDER say of tables that they never saw. Each of those judges gets such forests too, without its fold.
"""

import argparse
import warnings
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from made_up_tables import long, made_up, sorted_by_one
from planting import planted
from sklearn._loss import HalfBinomialLoss
from sklearn.ensemble import HistGradientBoostingClassifier
from train_judge import (
    N_FOLDS,
    N_MADE_UP,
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
    text_table,
)

from odga.cells.expectations import fit_expectations
from odga.cells.first_chances import Heard
from odga.cells.hearing import screen
from odga.cells.judge import SHIFTS, UNKNOWN, Forest, Judge, fact_table, judge_from, trained_judge
from odga.cells.judging import Doubts, all_facts
from odga.cells.recurrence import fit_recurrences
from odga.cells.rows import CellRows
from odga.cells.style import Style
from odga.encode.sampling import SAMPLE_ROWS
from odga.encode.schema import Schema
from odga.encode.table_cells import FrameScan, TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.chunks import serial_blas

# Every other table gets errors that go with a site or a period, which far fewer have.
WEIGHTS = {"clustered": 0.3, "long clustered": 0.3, "as published": 3}
MADE_UP_WEIGHTS = {"recurring": 0.2, "adjacent": 1, "long": 1}
# Users' tables have fewer errors than these. With these weights, a shift lists few more cells in an untouched table.
RIGHT_WEIGHTS = {"recurring": 1, "adjacent": 3, "long": 3}
SETTINGS = {
    "recurring": {"max_iter": 120, "max_depth": 5, "min_samples_leaf": 200, "l2_regularization": 100},
    "adjacent": {"max_iter": 150, "max_depth": 6, "min_samples_leaf": 40, "l2_regularization": 20},
    "long": {"max_iter": 100, "max_depth": 5, "min_samples_leaf": 200, "l2_regularization": 100, "learning_rate": 0.2},
}
LONG_REGIMES = "recurring", "lone", "recurring", "clustered", "recurring", "subtle"
FEWEST_LONG_ROWS, LONG_CELLS, N_BINS = 2500, 90_000, 120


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
    return replace(judge_from(np.load(folder / f"{fold}.npz")), **dict.fromkeys(SHIFTS))


def all_tasks(data: Path) -> list[Task]:
    """The narrow made-up tables are many, and alike."""
    found = [each for each in tasks(data) if each.regime != "narrow" or each.seed % 4 == 0]
    real, feeds = sorted(data.glob("real/*.csv.gz")), sorted(data.glob("feeds/*.csv.gz"))
    more = [(source_of(path), path, "clustered") for path in (*real[::2], *feeds)]
    more += [(f"made up sorted {n}", None, "sorted") for n in range(N_MADE_UP // 2)]
    sources = [(source_of(path), path) for path in (*real, *feeds) if len(text_table(path)) > FEWEST_LONG_ROWS] * 11
    sources += [(f"made up and long {n}", None) for n in range(len(sources))]
    more += [(*source, f"long {regime}") for source, regime in zip(sorted(sources, key=str), cycle(LONG_REGIMES))]
    return found + [Task(*each, seed) for seed, each in enumerate(more, found[-1].seed + 1)]


def table_for(task: Task, rng: np.random.Generator) -> tuple[pl.DataFrame, dict]:
    if task.regime == "sorted":
        return planted(sorted_by_one(made_up(rng), rng), "lone", rng)
    if not task.regime.startswith("long "):
        return table_of(task, rng)
    frame = text_table(task.path) if task.path else long(rng)
    n_rows = min(int(rng.integers(FEWEST_LONG_ROWS, 2 * SAMPLE_ROWS)), SAMPLE_ROWS, frame.height)
    frame = frame[:, np.sort(rng.permutation(frame.width)[: LONG_CELLS // n_rows])]
    return planted(frame.slice(int(rng.integers(frame.height - n_rows + 1)), n_rows), task.regime.split()[1], rng)


def examples_of(held_out: Path, task: Task) -> Examples | None:
    """The doubtful cells that one of the shifts is for."""
    rng, judge = np.random.default_rng(task.seed), judge_in(held_out, fold_of(task.source))
    try:
        frame, wrong = table_for(task, rng)
        fitted = frame.head(frame.height // 2) if task.regime == "later" else frame
        sample = CellRows(table := TableCells(Schema.infer(fitted), fitted))
    except InputError:
        return None
    with serial_blas(), warnings.catch_warnings(action="ignore"):
        expectations = fit_expectations(WholeTable(table, FrameScan(fitted)), rng)
        heard = Heard.of(screen(expectations, sample).hearings, judge)
        doubts = Doubts(fitted.shape, heard.expected, fit_recurrences(sample, expectations, heard.doubts))
        if task.regime == "later":
            heard = Heard.of(screen(expectations, CellRows(TableCells(table.schema, frame))).hearings, judge)
        facts, _ = all_facts(heard, doubts, {each.column: Style.fit(sample, each.column) for each in heard.doubtful})
    kept = np.unique(np.concatenate([shift.cells(facts) for shift in SHIFTS.values()]))
    cells = [(row, each.column) for each in heard.doubtful for row in each.rows.places.tolist()]
    facts = {name: values[kept].astype(np.float32) for name, values in facts.items()}
    facts["log odds"] = judge.wrong.log_odds(facts, len(kept))
    # Garbled cells are wrong in a published table too.
    is_wrong = np.array([cells[place] in wrong for place in kept], bool) | (facts.get("shape: garbled", 0) > 0)
    return Examples(task, facts, is_wrong)


def marked(each: Examples, name: str) -> Examples:
    cells = SHIFTS[name].cells(each.facts)
    return Examples(each.task, {fact: values[cells] for fact, values in each.facts.items()}, each.is_wrong[cells])


def bin_edges(values: np.ndarray) -> np.ndarray:
    """From the cells that have the fact. Quantiles of all cells would leave a rare fact next to no bins."""
    distinct, counts = np.unique(values[values > UNKNOWN], return_counts=True)
    lasts = np.arange(len(distinct) - 1)
    if len(distinct) > N_BINS:
        lasts = np.intersect1d(lasts, np.searchsorted(counts.cumsum(), np.linspace(1, counts.sum(), N_BINS)))
    return np.append(UNKNOWN, distinct[lasts] / 2 + distinct[lasts + 1] / 2)


def trained(examples: list[Examples], name: str) -> Forest:
    examples = [each for each in (marked(each, name) for each in examples) if len(each.is_wrong)]
    rng, names = np.random.default_rng(0), tuple(sorted({fact for each in examples for fact in each.facts}))
    tables, figures = [], []
    for each in examples:
        odds, weight = each.facts["log odds"], WEIGHTS.get(each.task.regime, 1) * table_weight(each.is_wrong.sum())
        weight *= 1 if each.task.path else MADE_UP_WEIGHTS[name]
        # Most cells are plainly right, and a few of them can stand for the others.
        is_needed = each.is_wrong | (name == "adjacent")
        chances = np.minimum(weight * np.where(is_needed, 1, np.exp(odds + 2).clip(0.1, 1)), 1)
        kept = rng.random(len(odds)) < chances
        tables.append(fact_table(each.facts, names, len(odds))[:, kept])
        weights = weight / chances * np.where(each.is_wrong, 1, RIGHT_WEIGHTS[name])
        figures.append(np.array([each.is_wrong, weights, odds])[:, kept])
    (labels, weights, odds), table = np.hstack(figures), np.hstack(tables)
    edges = dict(zip(names, map(bin_edges, table), strict=True))
    binned = np.array(list(map(np.searchsorted, edges.values(), table)), float).T
    model = HistGradientBoostingClassifier(
        FromLogOdds(odds), max_features=0.3, early_stopping=False, random_state=0, **SETTINGS[name]
    )
    forest = as_forest(model.fit(binned, labels, weights), names)
    for node in np.flatnonzero(np.isfinite(forest.limits)):
        forest.limits[node] = edges[forest.facts[forest.asked[node]]][int(forest.limits[node])]
    return forest


def add_shifts(examples: list[Examples], held_out: Path, only: list[str]) -> None:
    """Each forest goes on from the held-out ones before it."""
    shipped, judges = trained_judge(), [judge_in(held_out, fold) for fold in range(N_FOLDS)]
    for name, shift in SHIFTS.items():
        if name in only:
            shipped = replace(shipped, **{name: trained(examples, name)})
        forests = [
            trained([each for each in examples if fold_of(each.task.source) != fold], name) for fold in range(N_FOLDS)
        ]
        judges = [replace(judge, **{name: forest}) for judge, forest in zip(judges, forests, strict=True)]
        for each in examples:
            cells, forest = shift.cells(each.facts), forests[fold_of(each.task.source)]
            each.facts["log odds"][cells] += forest.log_odds(marked(each, name).facts, len(cells)).clip(shift.least)
    save(shipped, SHIPPED)
    for fold, judge in enumerate(judges):
        save(judge, held_out / f"{fold}.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--only", nargs="+", choices=SHIFTS, default=SHIFTS, help="the package keeps its others")
    args = parser.parse_args()
    add_shifts(gathered(partial(examples_of, args.held_out), all_tasks(args.data)), args.held_out, args.only)


if __name__ == "__main__":
    main()
