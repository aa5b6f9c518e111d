"""Values that are wrong for their group, in real tables. Needs the public data sets.

In each table the key and the measurement that are most closely tied are chosen by their ranks, and 1% of the
measurements are replaced by those of rows with another key. Many such values fit their new group, and no detector can
find those.

    python benchmarks/context.py DATA_FOLDER [--seed 0]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse as sp
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import OneHotEncoder, scale

from odga import AutoODGA

MOVED_SHARE = 0.01
FEWEST_ROWS, FEWEST_KEYS, FEWEST_VALUES, ROWS_PER_KEY = 300, 5, 20, 5
LEAST_TIE = 0.5  # the share of the ranks' variance that the key explains
LEDGER_ROWS = 10_000  # LOF's time grows with the square


def tables(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for path in sorted(folder.glob("pairs/*/*/clean.csv")):
        yield "pairs", pl.read_csv(path, infer_schema_length=None)
    ledger = pl.read_csv(folder / "files" / "payments.csv.gz", infer_schema_length=0).cast({"Amount": pl.Float64})
    vendors = ledger.filter(pl.len().over("VendorNum") <= LEDGER_ROWS // 20)
    order = vendors["VendorNum"].unique().sort().shuffle(seed=0).to_frame()
    yield "ledger", order.join(vendors, "VendorNum", maintain_order="left_right").head(LEDGER_ROWS)


def key_and_measurement(table: pl.DataFrame) -> tuple[str, str] | None:
    """A measurement has fractions, which codes have not."""
    measurements = [
        column.name
        for column in table.select(pl.col(pl.Float64))
        if column.n_unique() >= FEWEST_VALUES
        and (column % 1 != 0).mean() > 0.5
        and column.null_count() < len(column) / 2
    ]
    keys = [
        column.name
        for column in table.select(pl.col(pl.String))
        if column.n_unique() >= FEWEST_KEYS and table.select(pl.len().over(column.name).median()).item() >= ROWS_PER_KEY
    ]
    ties = {}
    for name in measurements:
        ranked = table.drop_nulls(name).with_columns(pl.col(name).rank())
        for key in keys:
            within = pl.col(name).var().over(key).mean() / pl.col(name).var()
            ties[key, name] = 1 - (ranked.select(within).item() or 0)
    best = max(ties, key=ties.__getitem__, default=None)
    return best if best and ties[best] >= LEAST_TIE and table.height >= FEWEST_ROWS else None


def moved(table: pl.DataFrame, key: str, name: str, rng: np.random.Generator) -> tuple[pl.DataFrame, np.ndarray]:
    keys, values = table[key].fill_null("").to_numpy(), table[name].to_numpy().copy()
    present = np.flatnonzero(~np.isnan(values))
    rows = rng.choice(present, round(MOVED_SHARE * table.height), replace=False)
    values[rows] = [values[rng.choice(present[keys[present] != keys[row]])] for row in rows]
    return table.with_columns(pl.Series(name, values, nan_to_null=True)), np.isin(np.arange(table.height), rows)


def one_hot(table: pl.DataFrame) -> sp.csr_matrix:
    numbers = table.select(pl.selectors.numeric().cast(pl.Float64)).to_numpy()
    text = table.select(pl.col(pl.String).fill_null(""))
    levels = OneHotEncoder(min_frequency=2).fit_transform(text.to_numpy())
    return sp.hstack([np.nan_to_num(scale(numbers)), levels], "csr")


def trial(table: pl.DataFrame, is_moved: np.ndarray, name: str) -> dict[str, list[float]]:
    """For each detector: average precision, and the counts of moved, flagged, found and rightly explained rows."""
    model, matrix = AutoODGA().fit(table), one_hot(table)
    forest, lof = IsolationForest(random_state=0).fit(matrix), LocalOutlierFactor().fit(matrix)
    results = {
        "odga": (model.outlier_score(table), model.predict(table) < 0),
        "IsolationForest": (-forest.score_samples(matrix), forest.predict(matrix) < 0),
        "LOF": (-lof.negative_outlier_factor_, lof.negative_outlier_factor_ < lof.offset_),
    }
    right = sum(
        reason.startswith(f"{name} is") for reason in model.reasons(table.filter(results["odga"][1] & is_moved))
    )
    return {
        detector: [
            average_precision_score(is_moved, scores),
            is_moved.sum(),
            flags.sum(),
            (flags & is_moved).sum(),
            right if detector == "odga" else np.nan,
        ]
        for detector, (scores, flags) in results.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, suites = np.random.default_rng(arguments.seed), {}
    for suite, table in tables(arguments.folder):
        if chosen := key_and_measurement(table):
            suites.setdefault(suite, []).append(trial(*moved(table, *chosen, rng), chosen[1]))
    print("| Tables | Detector | Average precision | Recall | Precision | Right reasons |\n|---|---|---|---|---|---|")
    for suite, trials in suites.items():
        for detector in trials[0]:
            precisions, n_moved, n_flagged, n_found, n_right = np.sum([each[detector] for each in trials], axis=0)
            shares = precisions / len(trials), n_found / n_moved, n_found / max(n_flagged, 1), n_right / max(n_found, 1)
            cells = " | ".join("" if np.isnan(share) else f"{share:.2f}" for share in shares)
            print(f"| {suite} ({len(trials)}) | {detector} | {cells} |")


if __name__ == "__main__":
    main()
