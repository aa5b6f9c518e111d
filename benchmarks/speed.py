"""Fitting plus scoring all rows, beside IsolationForest and KMeans, with both sides on all cores.

python benchmarks/speed.py DATA/large
"""

import argparse
import os
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

# These pin OpenBLAS to an old kernel on some machines, and it reads them on import.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import scipy.sparse as sp
from joblib import parallel_config
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from tables import print_table

import odga
from odga.kernels.chunks import map_chunks
from odga.kernels.word_index import WordIndex

Work = Callable[[Any], object]


def blobs(n_rows: int, n_outliers: int = 0) -> Any:
    """Ten Gaussian blobs in 100 columns. The first rows are outliers: twice as far from their centre as usual."""
    rng = np.random.default_rng(0)
    centres = rng.uniform(-10, 10, (10, 100)).astype(np.float32)
    X = rng.standard_normal((n_rows, 100), np.float32)
    X[:n_outliers] *= 2
    for start in range(0, n_rows, 100_000):
        X[start : start + 100_000] += centres[rng.integers(10, size=min(100_000, n_rows - start))]
    return X


def zipf_counts(n_rows: int, draws: int = 40) -> Any:
    rng, chances = np.random.default_rng(0), 1 / np.arange(1, 100_001)
    columns = rng.choice(100_000, n_rows * draws, p=chances / chances.sum()).astype(np.int32)
    starts = np.arange(n_rows + 1, dtype=np.int32) * draws
    X = sp.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(n_rows, 100_000))
    X.sum_duplicates()
    return X


def auto(X: Any) -> object:
    return odga.AutoODGA().fit(X).score_samples(X)


def paper(X: Any) -> object:
    return odga.ODGA().fit(X).score_samples(X)


def kmeans(X: Any) -> object:
    return KMeans(odga.ODGA().n_clusters, random_state=0).fit(X).transform(X).min(axis=1)


def forest(X: Any) -> object:
    return IsolationForest(n_jobs=-1, random_state=0).fit(X).score_samples(X)


def threaded_forest(X: Any) -> object:
    """IsolationForest scores on one core, whatever its n_jobs, unless joblib is told otherwise."""
    with parallel_config(backend="threading", n_jobs=-1):
        return forest(X)


def bare_product(X: Any) -> float:
    """Seconds for only the products of scoring: 108 centres and directions and one cluster, or 1,024 parents."""
    X = X.astype(np.float32, copy=False)
    others = np.ones((X.shape[1], 108 + X.shape[1]), np.float32) if not sp.issparse(X) else None
    multiply = WordIndex(sp.csr_array(X[:1024])).products if others is None else lambda rows: rows @ others
    return seconds(lambda X: map_chunks(lambda rows: multiply(X[rows]).shape, X.shape[0], 1024, -1), X)


def seconds(work: Work, X: Any) -> float:
    start = time.perf_counter()
    work(X)
    return time.perf_counter() - start


def race(ours: Work, peers: list[Work], X: Any, runs: int) -> tuple[float, float, float]:
    """Medians of our time, the peer's, and their ratio. The warm-up run picks the peer's fastest form."""
    ours(X)
    peer = min(peers, key=lambda work: seconds(work, X))
    pairs = np.array([(seconds(ours, X), seconds(peer, X)) for _ in range(runs)])
    return float(np.median(pairs[:, 0])), float(np.median(pairs[:, 1])), float(np.median(pairs[:, 1] / pairs[:, 0]))


def peak_megabytes(work: Work, X: Any) -> float:
    tracemalloc.start()
    work(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def print_races(sets: dict[str, Any], runs: int) -> None:
    rows = []
    for name, X in sets.items():
        ours, theirs, ratio = race(auto, [forest, threaded_forest], X, runs)
        limit = np.median([bare_product(X) for _ in range(3)])
        memory = peak_megabytes(auto, X)
        rows.append([name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ratio:.1f} ×", f"{limit:.2f} s", f"{memory:.0f} MB"])
    print_table(["Data", "AutoODGA", "IsolationForest", "Speed-up", "Bare product", "Memory beyond the input"], rows)
    races = {name: race(paper, [kmeans], X, runs) for name, X in list(sets.items())[:2]}
    rows = [
        [name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{1 / ratio:.2f}"] for name, (ours, theirs, ratio) in races.items()
    ]
    print_table(["Data", "ODGA", "KMeans", "Ratio of times"], rows)


def print_growth(dense: Any, counts: Any, runs: int) -> None:
    pairs = {
        "Dense rows, 100,000 to 1,000,000": (dense[:100_000], dense),
        "Sparse rows, 20,000 to 200,000": (counts[:20_000], counts),
        "Non-zeros a row, 35 to 350": (counts[:20_000], zipf_counts(20_000, 520)),
    }
    rows = []
    for name, (small, large) in pairs.items():
        ratio = np.median([seconds(auto, large) / seconds(auto, small) for _ in range(runs)])
        rows.append([name, f"{ratio:.1f} ×"])
    print_table(["Ten times the", "Time"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds cover.npz and 20newsgroups.npz")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    dense, counts = blobs(1_000_000, n_outliers=100), zipf_counts(200_000)
    sets = {
        "Dense float32, 1,000,000 × 100": dense,
        "CSR, 200,000 × 100,000": counts,
        "cover, 286,048 × 10": np.load(arguments.folder / "cover.npz")["X"],
        "20 Newsgroups, 18,846 × 26,214": sp.csr_array(sp.load_npz(arguments.folder / "20newsgroups.npz")),
        "Dense, 2,000 × 10,000": np.random.default_rng(0).normal(size=(2000, 10_000)),
    }
    print_races(sets, arguments.runs)
    print_growth(dense, counts, arguments.runs)
    flagged = odga.AutoODGA().fit_predict(dense) == -1
    print(
        f"Of 100 outliers in the dense million, {flagged[:100].sum()} are flagged, with {flagged[100:].sum()} others."
    )


if __name__ == "__main__":
    main()
