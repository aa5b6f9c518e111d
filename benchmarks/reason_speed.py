"""The cost of a reason against that of a score, in bulk, as CPU time on one thread.

python benchmarks/reason_speed.py

Every row is explained. Ordinary rows cost most, since they have no one cell to name.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from speed import blobs, zipf_counts
from tables import print_table

from odga import AutoODGA

ROWS, RUNS = 20_000, 5


def orders(n_rows: int) -> pl.DataFrame:
    """Ten columns of text, as a CSV file gives them."""
    rng = np.random.default_rng(0)
    quantity, country = rng.integers(1, 40, n_rows), rng.choice(["DE", "FR", "US", "GB", "NL"], n_rows)
    columns = {
        "day": np.datetime64("2025-01-01") + rng.integers(0, 365, n_rows).astype("m8[D]"),
        "country": country,
        "channel": rng.choice(["web", "shop", "phone"], n_rows, p=[0.6, 0.3, 0.1]),
        "product": [f"item {kind}" for kind in rng.integers(30, size=n_rows)],
        "express": rng.random(n_rows) < 0.3,
        "quantity": quantity,
        "total": np.round(12.5 * quantity + rng.normal(0, 3, n_rows), 2),
        "weight": np.round(rng.normal(20, 3, n_rows), 1),
        "discount": rng.choice([0, 0.05, 0.1], n_rows),
        "distance": np.round(rng.lognormal(4, 1, n_rows)),
    }
    return pl.DataFrame(columns).cast(pl.String)


def microseconds_per_row(work: Callable[[Any], object], X: Any) -> float:
    start = time.process_time()
    work(X)
    return (time.process_time() - start) * 1e6 / ROWS


def main() -> None:
    cases = {
        "Mixed table, 10 columns": orders(ROWS),
        "Matrix, 10 columns": blobs(ROWS)[:, :10].copy(),
        "Matrix, 100 columns": blobs(ROWS),
        "Sparse matrix, 100,000 columns": zipf_counts(ROWS),
    }
    lines = []
    for name, X in cases.items():
        model = AutoODGA(n_jobs=1).fit(X)
        works = model.outlier_score, model.reasons
        scores, reasons = np.array([[microseconds_per_row(work, X) for work in works] for _ in range(RUNS)]).T
        ratio = np.median(reasons / scores)
        lines.append([name, f"{np.median(scores):.1f} µs", f"{np.median(reasons):.1f} µs", f"{ratio:.1f} ×"])
    print_table(["Data", "A score", "A reason", "Ratio"], lines)


if __name__ == "__main__":
    main()
