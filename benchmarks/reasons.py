"""How often the first reason names the cell that was corrupted, beside the largest global z-score.

python benchmarks/reasons.py DATA/suites

The tables are the normal rows of the sets in `tables` that have 500 rows or more and 5 to 200 columns, most of them
with more than ten values. One cell is corrupted in each of 2% of the rows.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tables import print_table

from odga import AutoODGA

CORRUPTED_SHARE = 0.02


def gross_error(column: Any, row: int, rng: np.random.Generator) -> float:
    return float(column[row] + rng.choice([-1, 1]) * rng.uniform(8, 20) * column.std())


def borrowed_value(column: Any, row: int, rng: np.random.Generator) -> float:
    return float(rng.choice(column[np.abs(column - column[row]) >= column.std()]))


def real_tables(folder: Path) -> Iterator[Any]:
    for path in sorted((folder / "tables").glob("*.npz")):
        stored = np.load(path)
        X = stored["X"][stored["y"] == 0].astype(float)
        if len(X) >= 500 and 5 <= X.shape[1] <= 200 and np.median([len(np.unique(column)) for column in X.T]) > 10:
            yield X[:, X.std(axis=0) > 0]


def trial(clean: Any, corrupt: Any, contamination: float | str, rng: np.random.Generator) -> tuple[int, int, int, int]:
    """Corrupted rows; those flagged; and among those, the right answers of the reason and of z-scores."""
    X, rows = clean.copy(), rng.choice(len(clean), round(CORRUPTED_SHARE * len(clean)), replace=False)
    columns = rng.integers(X.shape[1], size=len(rows))
    X[rows, columns] = [corrupt(clean[:, column], row, rng) for row, column in zip(rows, columns, strict=True)]
    model = AutoODGA(contamination).fit(X)
    flagged = model.predict(X[rows]) == -1
    named = np.array([found.main_clues[0].column if found.main_clues else -1 for found in model.diagnose(X[rows])])
    largest = np.abs((X[rows] - X.mean(axis=0)) / X.std(axis=0)).argmax(axis=1)
    return len(rows), flagged.sum(), (named == columns)[flagged].sum(), (largest == columns)[flagged].sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    tables, lines = list(real_tables(parser.parse_args().folder)), []
    errors = {"8 to 20 standard deviations": gross_error, "Another row's value": borrowed_value}
    for name, corrupt in errors.items():
        for contamination in "auto", CORRUPTED_SHARE:
            rng = np.random.default_rng(0)
            planted, flagged, reason, z = np.sum([trial(X, corrupt, contamination, rng) for X in tables], axis=0)
            lines.append(
                [name, contamination, f"{flagged} of {planted}", f"{reason / flagged:.0%}", f"{z / flagged:.0%}"]
            )
    print(f"{len(tables)} tables\n")
    print_table(
        ["Error", "`contamination`", "Corrupted rows flagged", "First reason right", "Largest z-score right"], lines
    )


if __name__ == "__main__":
    main()
