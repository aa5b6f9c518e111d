"""Build suites from data that no setting of AutoODGA was chosen on, for benchmarks/ranking.py.

python benchmarks/fresh_suites.py DATA OUT
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import datasets

from odga.read import read_table

Task = tuple[str, Any, Any]
OUTLIER_SHARE = 0.05


def with_strangers(X: Any, normal: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """The normal rows, and a few of the others."""
    count = max(4, round(normal.sum() * OUTLIER_SHARE / (1 - OUTLIER_SHARE)))
    rows = rng.permutation(np.append(np.flatnonzero(normal), rng.choice(np.flatnonzero(~normal), count, replace=False)))
    return X[rows], ~normal[rows]


def with_swaps(X: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """In 3% of rows, a tenth of the cells come from other rows and differ by at least a standard deviation."""
    swapped, y = X.copy(), np.zeros(len(X), bool)
    for row in rng.choice(len(X), max(4, round(0.03 * len(X))), replace=False):
        for column in rng.choice(np.flatnonzero(X.std(axis=0)), max(1, X.shape[1] // 10), replace=False):
            donors = X[np.abs(X[:, column] - X[row, column]) >= X[:, column].std(), column]
            swapped[row, column], y[row] = rng.choice(donors), True
    return swapped, y


def numbers(path: Path, label: str, *dropped: str) -> tuple[Any, Any]:
    table = read_table(path).data
    return table.drop(label, *dropped).to_numpy().astype(float), table[label].to_numpy()


def tasks(data: Path, rng: np.random.Generator) -> Iterator[Task]:
    digits, digit = datasets.load_digits(return_X_y=True)
    labelled = {
        "iris": datasets.load_iris(return_X_y=True),
        "parkinsons": numbers(data / "paper/parkinsons.data", "status", "name"),
        "moments": numbers(data / "files/moment_gbk.csv", "类别", "序号"),
    }
    for name, (X, classes) in labelled.items():
        kinds, counts = np.unique(classes, return_counts=True)
        for kind in kinds[counts >= 40]:
            yield f"tables/{name}-{kind}", *with_strangers(X, classes == kind, rng)
    for first in (0, 3, 6):
        normal = (digit >= first) & (digit < first + 3)
        yield f"tables/digits-{first}", *with_strangers(digits, normal, rng)
        yield f"binary/digits-{first}", *with_strangers(sp.csr_array(digits > 8), normal, rng)
    mushrooms = read_table(data / "files/agaricus.libsvm")
    for label in "01":
        yield (
            f"binary/mushrooms-{label}",
            *with_strangers(mushrooms.data, mushrooms.side["label"].to_numpy() == label, rng),
        )
    cover = np.load(data / "large/cover.npz")["X"].astype(float)
    plain = {
        "digits": digits,
        "diabetes": datasets.load_diabetes().data,
        "cover": rng.choice(cover, 3000, replace=False),
    }
    for name, X in (plain | {name: labelled[name][0] for name in ("parkinsons", "moments")}).items():
        yield f"swapped/{name}", *with_swaps(X, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    for name, X, y in tasks(arguments.data, np.random.default_rng(0)):
        path = arguments.out / f"{name}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        if sp.issparse(X):
            np.savez(path, y=y, format="csr", shape=X.shape, data=X.data, indices=X.indices, indptr=X.indptr)
        else:
            np.savez(path, y=y, X=X)


if __name__ == "__main__":
    main()
