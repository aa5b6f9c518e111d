"""Trains the judge of cells on real tables with planted slips, and writes its weights into the package.

    python benchmarks/train_judge.py DATA_FOLDER [--held-out FOLDER]

With --held-out, it also writes a judge for each fold of sources that never saw that fold, which
`train_shifts.py` needs and `cells.py` scores.
"""

import argparse
import os
import re
import warnings
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from made_up_tables import disputed, habitual, long, made_up, narrow, with_typical_slip
from planting import Planter, planted
from sklearn.ensemble import HistGradientBoostingClassifier

import odga.cells
from odga.cells.expectations import fit_expectations
from odga.cells.first_chances import WORTH_A_LOOK, joined_facts, surroundings
from odga.cells.hearing import screen
from odga.cells.judge import SHIFTS, Forest, Judge, fact_table
from odga.cells.proposals import propose
from odga.cells.rows import CellRows
from odga.cells.style import Style
from odga.encode.schema import Schema
from odga.encode.table_cells import FrameScan, TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.chunks import serial_blas
from odga.parsing.levels import level_key

SHIPPED = Path(odga.cells.__file__).with_name("judge.npz")
N_FOLDS, N_MADE_UP, N_NARROW = 3, 700, 6500
MOST_CELLS = {"dense": 5000, "disputed": 8000, "recurring": 6000, "long": 150_000}  # of a table; otherwise 16,000
# Published tables hold errors of their own, which count as right cells here. So that they do not teach the judge to
# doubt nothing in a tidy table, the rows with slips weigh as if at least this share of the cells were wrong; and a cell
# that a tight rule or curve singles out counts for little as a right one.
LEAST_RATE, MOST_WEIGHT, DOUBTED_WEIGHT, MADE_UP_WEIGHT = 0.003, 15, 0.15, 2.0
# More of these never makes a cell less likely to be wrong.
RISING = r"^(key|curve|others|row|formula|total|order|cycle): (misfit|miss|over \w+|breach in \w+)$|^first$|gain"


class Task(NamedTuple):
    source: str  # Tables of one source are alike, and are held out together.
    path: Path | None  # None for a made-up table
    regime: str
    seed: int


class Examples(NamedTuple):
    """The cells of one table that were heard."""

    source: str
    regime: str
    size: tuple[int, int]
    rows: np.ndarray
    columns: np.ndarray
    facts: dict
    is_wrong: np.ndarray
    is_mended: np.ndarray  # by the proposal
    weights: np.ndarray | None = None

    @property
    def is_made_up(self) -> bool:
        return self.source.startswith("made up")


def fold_of(source: str) -> int:
    return zlib.adler32(source.encode()) // 2**16 % N_FOLDS


def source_of(path: Path) -> str:
    """An R package; or, for government tables, of which many are near copies, the first letters of the name."""
    return path.name.split("__")[0] if path.is_file() else path.name[:4].lower()


def text_table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False)


def tasks(data: Path) -> list[Task]:
    found = []
    for place, path in enumerate(sorted(data.glob("real/*.csv.gz"))):
        regimes = (
            "scattered",
            ("lone", "subtle")[place % 2],
            ("recurring", "dense", "later", "recurring", "scattered")[place % 5],
        )
        found += [(source_of(path), path, regime) for regime in regimes]
    for path in sorted(data.glob("feeds/*.csv.gz")):
        found += [
            (path.name, path, regime)
            for regime in ("long", "scattered", "lone", "subtle", "subtle", "later", "recurring", "disputed")
        ]
    for path in sorted(data.glob("pairs/government/*")):
        found += [(source_of(path), path, regime) for regime in ("subtle", "dense", "as published")]
    regimes = (
        *["lone"] * 12,
        *["scattered"] * 4,
        *["recurring"] * 4,
        "later",
        "later",
        "dense",
        "dense",
        "dense",
        "disputed",
    )
    found += [(f"made up {place}", None, regimes[place % len(regimes)]) for place in range(N_MADE_UP)]
    found += [(f"made up {kind} {n}", None, kind) for kind in ("disputed", "habitual") for n in range(N_MADE_UP // 15)]
    found += [(f"made up narrow {n}", None, "narrow") for n in range(N_NARROW)]
    found += [(f"made up long {n}", None, "long") for n in range(N_MADE_UP // 10)]
    found += [(f"made up typical {n}", None, "typical") for n in range(N_NARROW // 6)]
    return [Task(*each, seed) for seed, each in enumerate(found)]


def differences(pair: Path, most_rows: int | None = None) -> tuple[pl.DataFrame, dict]:
    """The dirty table of a pair, and the right text of each of its wrong cells."""
    dirty, clean = (text_table(pair / f"{name}.csv").fill_null("")[:most_rows] for name in ("dirty", "clean"))
    columns = zip(dirty, clean, strict=True)
    return dirty, {(row, own.name): right[row] for own, right in columns for row in (own != right).arg_true()}


def is_mended(suggestion: str | None, right: str | None) -> bool:
    """To blank a wrong cell is right too."""
    return None not in (suggestion, right) and (not suggestion or level_key(suggestion) == level_key(right))


def table_of(task: Task, rng: np.random.Generator) -> tuple[pl.DataFrame, dict]:
    if task.regime == "as published":
        return differences(task.path, 1000)
    if task.regime == "typical":
        frame, kind = with_typical_slip(rng)
        (planter := Planter(frame, rng)).typical(kind)
        return planter.frame(), planter.wrong()
    if task.path is None:
        frame = {"disputed": disputed, "habitual": habitual, "narrow": narrow, "long": long}.get(task.regime, made_up)(
            rng
        )
    else:
        frame = text_table(task.path if task.path.is_file() else task.path / "clean.csv")
    n_rows = MOST_CELLS.get(task.regime, 16_000) // frame.width
    return planted(frame.slice(int(rng.integers(max(frame.height - n_rows, 1))), n_rows), task.regime, rng)


def examples_of(task: Task) -> Examples | None:
    rng = np.random.default_rng(task.seed)
    try:
        frame, wrong = table_of(task, rng)
        return heard_in(frame, wrong, task.source, task.regime, rng, lacks_evidence=task.seed % 13 == 0)
    except InputError:
        return None


def heard_in(frame, wrong, source, regime, rng, lacks_evidence=False) -> Examples:
    fitted = frame.head(frame.height // 2) if regime == "later" else frame
    table = TableCells(Schema.infer(fitted), fitted)
    sample = rows = CellRows(table)
    if regime == "later":
        rows = CellRows(TableCells(table.schema, frame[fitted.height :]))
        wrong = {(row - fitted.height, name): right for (row, name), right in wrong.items()}
    with serial_blas(), warnings.catch_warnings(action="ignore"):
        expectations = fit_expectations(WholeTable(table, FrameScan(fitted)), rng)
        unheard = ["others", "unique", "word", "total"] * lacks_evidence  # as in a model of an older format
        expectations = [each for each in expectations if each.family not in (*unheard, *SHIFTS)]
        hearings = screen(expectations, rows).hearings
        proposals = [propose(each, Style.fit(sample, each.column)) for each in hearings]
        sizes = [len(each.rows) for each in hearings]
        facts = joined_facts([each.facts() | own.facts for each, own in zip(hearings, proposals, strict=True)], sizes)
    cells = [(row, each.column) for each in hearings for row in each.rows.places.tolist()]
    places, columns = np.array([row for row, _ in cells], int), np.repeat(np.arange(len(sizes)), sizes)
    rights = list(map(wrong.get, cells))
    texts = [text for each in proposals for text in each.texts]
    mended = np.array(list(map(is_mended, texts, rights)), bool)
    is_wrong = np.array([right is not None for right in rights], bool)
    return Examples(source, regime, fitted.shape, places, columns, facts, is_wrong, mended)


def boosted(
    parts: list[dict],
    labels: np.ndarray,
    weights: np.ndarray,
    n_trees: int,
    depth: int,
    rate: float,
    rising: bool = True,
) -> Forest:
    names = tuple(sorted({name for part in parts for name in part}))
    table = np.vstack([fact_table(part, names, len(part["cost"])).T for part in parts])
    model = HistGradientBoostingClassifier(
        learning_rate=rate,
        max_iter=n_trees,
        max_depth=depth,
        max_leaf_nodes=40,
        min_samples_leaf=40,
        l2_regularization=20,
        max_features=0.3,
        monotonic_cst=[int(bool(rising and re.search(RISING, name))) for name in names],
        early_stopping=False,
        random_state=0,
    ).fit(table, labels, weights)
    return as_forest(model, names)


def as_forest(model: HistGradientBoostingClassifier, names: tuple[str, ...]) -> Forest:
    n_trees = len(model._predictors)
    roots, nodes = [], []
    for [predictor] in model._predictors:
        roots.append(len(nodes))
        waiting = [predictor.nodes[0]]
        for node in waiting:  # Breadth first, so that the two children of a node stand side by side.
            if node["is_leaf"]:
                nodes.append((0, np.inf, len(nodes), node["value"] + model._baseline_prediction.item() / n_trees))
            else:
                nodes.append((node["feature_idx"], node["num_threshold"], roots[-1] + len(waiting), 0))
                waiting += [predictor.nodes[node["left"]], predictor.nodes[node["right"]]]
    asked, limits, children, votes = map(np.array, zip(*nodes, strict=True))
    used, asked = np.unique(asked, return_inverse=True)
    # Rounded down, so that a fact in single precision falls on the side on which it fell in training.
    limits = np.where(limits.astype("f4") > limits, np.nextafter(limits.astype("f4"), -np.inf), limits.astype("f4"))
    return Forest(
        tuple(names[place] for place in used),
        np.array(roots, "i4"),
        asked.astype("i2"),
        limits,
        children.astype("i4"),
        votes.astype("f4"),
        model.max_depth,
    )


def drawn(examples: list[Examples], chances, rng) -> tuple[list[dict], np.ndarray, np.ndarray, np.ndarray]:
    """Some cells of each table, with weights that stand for the others."""
    parts, columns = [], []
    for each, chance in zip(examples, chances, strict=True):
        chance = np.minimum(chance * each.weights, 1)
        kept = np.flatnonzero(rng.random(len(chance)) < chance)
        if len(kept):
            parts.append({name: values[kept] for name, values in each.facts.items()})
            columns.append([each.is_wrong[kept], each.weights[kept] / chance[kept], each.is_mended[kept]])
    labels, weights, mended = np.hstack(columns)
    return parts, labels > 0, weights, mended > 0


def surrounded(each: Examples, first: Forest) -> Examples:
    chances = first(each.facts, len(each.rows))
    expected = np.bincount(each.columns, chances) * (each.regime != "later")
    misfits = each.facts.get("others: misfit", np.zeros(len(chances)))
    return each._replace(
        facts=each.facts | surroundings(chances, each.rows, expected[each.columns], expected.sum(), each.size, misfits)
    )


def table_weight(n_wrong: int) -> float:
    """A table with many wrong cells counts for less."""
    return min(1, 150 / max(n_wrong, 1)) ** 0.7


def weighted(each: Examples) -> Examples:
    """With a weight for each cell, and with the garbled ones as wrong, which they are in a published table too."""
    none, has_slip = np.zeros(len(each.rows)), np.isin(each.rows, each.rows[each.is_wrong])
    n_wrong = max(each.is_wrong.sum(), 1)
    if each.is_made_up:
        weights = np.full(len(each.rows), MADE_UP_WEIGHT)
    else:
        stands_out = [each.facts.get(f"{name}: over few", none) > 2 for name in ("key", "curve", "others")]
        breaks = [each.facts.get(f"{name}: misfit", none) > 7 for name in ("formula", "total", "order")]
        boost = np.clip(LEAST_RATE * np.prod(each.size) / n_wrong, 1, MOST_WEIGHT)
        weights = np.where(has_slip, boost, np.where(np.any(stands_out + breaks, axis=0), DOUBTED_WEIGHT, 1))
    is_garbled = each.facts.get("shape: garbled", none) > 0
    weights *= (1 + 3 * is_garbled) * table_weight(n_wrong)
    return each._replace(is_wrong=each.is_wrong | is_garbled, weights=weights)


def trained(examples: list[Examples]) -> Judge:
    rng, examples = np.random.default_rng(0), list(map(weighted, examples))
    # The first forest must let rare kinds of error through, and the made-up tables have those.
    keen = [each._replace(weights=each.weights * (1 + 4 * (each.is_wrong & each.is_made_up))) for each in examples]
    parts, labels, weights, _ = drawn(keen, [np.where(each.is_wrong, 0.3, 0.04) for each in examples], rng)
    own = [{name: values for name, values in part.items() if not name.startswith("proposal")} for part in parts]
    first = boosted(own, labels, weights, n_trees=60, depth=6, rate=0.25)
    examples = [surrounded(each, first) for each in examples]
    chances = [
        (each.facts["first"] > WORTH_A_LOOK) * np.where(each.is_wrong, 1, (3 * each.facts["first"]).clip(0.05, 1))
        for each in examples
    ]
    parts, labels, weights, mended = drawn(examples, chances, rng)
    wrong = boosted(parts, labels, weights, n_trees=250, depth=7, rate=0.08)
    is_asked = np.split(labels, np.cumsum([len(part["cost"]) for part in parts]))
    parts = [{name: values[own] for name, values in part.items()} for part, own in zip(parts, is_asked, strict=False)]
    return Judge(
        first, wrong, boosted(parts, mended[labels], weights[labels], n_trees=80, depth=6, rate=0.15, rising=False)
    )


def gathered(work: Callable[[Task], tuple | None], tasks: list[Task]) -> list:
    os.environ["POLARS_MAX_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return [each for each in pool.map(work, tasks, chunksize=8) if each and len(each.is_wrong)]


def save(judge: Judge, path: Path) -> None:
    forests = {head: forest for head, forest in asdict(judge).items() if forest}
    np.savez_compressed(path, **{f"{head}.{name}": part for head in forests for name, part in forests[head].items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", type=Path)
    args = parser.parse_args()
    examples = gathered(examples_of, tasks(args.data))
    save(trained(examples), SHIPPED)
    for fold in range(N_FOLDS) if args.held_out else ():
        save(trained([each for each in examples if fold_of(each.source) != fold]), args.held_out / f"{fold}.npz")


if __name__ == "__main__":
    main()
