"""How many rows contamination="auto" flags in made-up data, clean and with planted outliers.

python benchmarks/count.py
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from tables import print_table

from odga import AutoODGA

Source = Callable[[np.random.Generator, int, int], Any]
ROWS, COLUMNS, PLANTED = 1000, (2, 5, 20), (10, 50)
CLEAN_DRAWS, PLANTED_DRAWS = 50, 5


def blobs(rng: np.random.Generator, rows: int, columns: int, shares: list[float], spreads: list[float]) -> Any:
    """With random centres, so that in few columns some touch."""
    home = rng.choice(len(shares), rows, p=shares)
    noise = rng.normal(size=(rows, columns)) * np.array(spreads)[home, None]
    return rng.uniform(-10, 10, (len(shares), columns))[home] + noise


SOURCES: dict[str, Source] = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "Uniform": lambda rng, n, d: rng.random((n, d)),
    "Blobs of 60, 30 and 10%": lambda rng, n, d: blobs(rng, n, d, [0.6, 0.3, 0.1], [1, 2, 0.5]),
    "Blobs of 70, 25 and 5%": lambda rng, n, d: blobs(rng, n, d, [0.7, 0.25, 0.05], [0.5, 1, 2.5]),
    "Sparse counts": lambda rng, n, d: rng.poisson(0.1, (n, 10 * d)).astype(float),
    "Log-normal": lambda rng, n, d: rng.lognormal(size=(n, d)),
}


def scatter(X: Any, count: int, rng: np.random.Generator) -> None:
    """In random directions, about twice as far out as the farthest row."""
    directions = rng.normal(size=(count, X.shape[1]))
    reach = np.linalg.norm((X - X.mean(axis=0)) / X.std(axis=0), axis=1).max() * rng.uniform(1.8, 2.6, count)
    X[:count] = X.mean(axis=0) + X.std(axis=0) * directions * (reach / np.linalg.norm(directions, axis=1))[:, None]


def spoil_one_cell(X: Any, count: int, rng: np.random.Generator) -> None:
    columns = rng.integers(X.shape[1], size=count)
    X[np.arange(count), columns] = X.max(axis=0)[columns] + X.std(axis=0)[columns] * rng.uniform(6, 12, count)


def shift(X: Any, count: int, rng: np.random.Generator) -> None:
    X[:count] += 8 * X.std(axis=0)


def flagged(X: Any) -> int:
    return int((AutoODGA().fit_predict(X) == -1).sum())


def measure(source: Source) -> list[str]:
    draws = product(COLUMNS, range(CLEAN_DRAWS))
    shares = np.array([flagged(source(np.random.default_rng(seed), ROWS, d)) / ROWS for d, seed in draws])
    cells = [f"{shares.mean():.2%}", f"{np.sum(shares > 0.005)}, {np.sum(shares > 0.01)} of {len(shares)}"]
    for plant in scatter, spoil_one_cell, shift:
        right = []
        for d, count, seed in product(COLUMNS, PLANTED, range(PLANTED_DRAWS)):
            rng = np.random.default_rng(seed)
            plant(X := source(rng, ROWS, d), count, rng)
            right.append(abs(flagged(X) - count) <= 0.2 * count)
        cells.append(f"{sum(right)} of {len(right)}")
    return cells


if __name__ == "__main__":
    header = ["Data", "Clean: flagged", "Draws over 0.5%, 1%", "Scattered", "One cell", "Shifted"]
    print_table(header, [[name, *measure(source)] for name, source in SOURCES.items()])
