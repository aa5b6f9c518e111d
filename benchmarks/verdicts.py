"""Learning from verdicts: the outliers met in 50 rows, one update beside AADForest's, and the page's next row.

python benchmarks/verdicts.py found DATA/suites
python benchmarks/verdicts.py update DATA/suites
python benchmarks/verdicts.py page

Each subfolder of suites holds .npz files with `y` (1 = outlier) and either `X` or a SciPy CSR matrix.
"""

import argparse
import http.client
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import scipy.sparse as sp
from tables import print_table

from odga import AutoODGA

READ_ROWS, ROWS_AT_ONCE = 50, 5
EVERY = {"tables": 1, "odd": 8, "classes": 8, "text": 1}
TIMED_SETS = ("annthyroid", "cardio", "cover", "mnist", "satellite")
PAGE_ROWS, PAGE_VERDICTS = 1_000_000, 100


def load(path: Path) -> tuple[Any, Any]:
    stored = np.load(path)
    return stored["X"].astype(float) if "X" in stored else sp.csr_array(sp.load_npz(path)), stored["y"].astype(bool)


def outliers_met(X: Any, y: Any) -> tuple[int, int, int]:
    """Reading down the first ranking, with a verdict on each row, and at most."""
    model, seen = AutoODGA(n_jobs=1).fit(X), np.empty(0, int)
    unaided = y[np.argsort(-model.outlier_score(X), kind="stable")[:READ_ROWS]].sum()
    while len(seen) < READ_ROWS:
        order = np.argsort(-model.outlier_score(X), kind="stable")
        rows = order[~np.isin(order, seen)][:ROWS_AT_ONCE]
        model.review(X[rows], y[rows])
        seen = np.append(seen, rows)
    return unaided, y[seen].sum(), min(y.sum(), READ_ROWS)


def found(suites: Path) -> None:
    lines = []
    for suite, every in EVERY.items():
        met = [outliers_met(*load(path)) for path in sorted((suites / suite).glob("*.npz"))[::every]]
        lines.append([suite, len(met), *(f"{total:,}" for total in np.sum(met, axis=0))])
    print_table(["Suite", "Sets", "No verdicts", "With verdicts", "At most"], lines)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def update(suites: Path) -> None:
    """Medians over 50 verdicts, given one by one, on one thread."""
    from coniferest.aadforest import AADForest

    lines = []
    for name in TIMED_SETS:
        X, y = load(suites / "tables" / f"{name}.npz")
        X = np.ascontiguousarray(X)
        model, forest = AutoODGA(n_jobs=1).fit(X), AADForest(random_seed=0, n_jobs=1).fit(X)
        order, times = np.argsort(-model.outlier_score(X))[:READ_ROWS], []
        for count, row in enumerate(order, 1):
            steps = (
                partial(model.review, X[[row]], y[[row]]),
                partial(forest.fit_known, X, X[order[:count]], np.where(y[order[:count]], -1, 1)),
                partial(model.outlier_score, X),
                partial(forest.score_samples, X),
            )
            times.append([milliseconds(step) for step in steps])
        ours, theirs, our_scores, their_scores = np.median(times, axis=0)
        with_scores = (theirs + their_scores) / (ours + our_scores)
        lines.append([name, *(f"{figure:.1f}" for figure in (ours, theirs, theirs / ours, with_scores))])
    print_table(["Set", "odga, ms", "AADForest, ms", "Times as fast", "With scoring all rows"], lines)


def page() -> None:
    """Wall time from sending a verdict to holding the next row, on a made-up ledger."""
    rng = np.random.default_rng(0)
    vendors = rng.integers(2000, size=PAGE_ROWS)
    ledger = pl.DataFrame(rng.standard_t(5, (PAGE_ROWS, 8)).round(3)).with_columns(
        vendor="V" + pl.Series(vendors).cast(pl.String),
        amount=(rng.lognormal(5, 1, 2000)[vendors] * np.exp(0.1 * rng.standard_t(4, PAGE_ROWS))).round(2),
    )
    with tempfile.TemporaryDirectory() as folder:
        ledger.write_csv(Path(folder, "ledger.csv"))
        command = [sys.executable, "-m", "odga", "review", "ledger.csv", "--no-browser"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout is not None
            try:
                address, seconds = urlsplit(server.stdout.readline().strip()), []
                connection = http.client.HTTPConnection(address.netloc)
                for step in range(PAGE_VERDICTS):
                    start = time.perf_counter()
                    connection.request("POST", f"/steps/{step}/{'fine' if step % 3 else 'outlier'}?{address.query}")
                    assert json.load(connection.getresponse())["judged"] == step + 1
                    seconds.append(time.perf_counter() - start)
            finally:
                server.terminate()
    figures = [f"{figure:.3f}" for figure in np.quantile(seconds, [0.5, 0.95])]
    print_table(["Rows", "Verdicts", "Median, s", "95th percentile, s"], [[f"{PAGE_ROWS:,}", PAGE_VERDICTS, *figures]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["found", "update", "page"])
    parser.add_argument("suites", type=Path, nargs="?")
    given = parser.parse_args()
    if given.part == "page":
        page()
    elif given.suites is None:
        parser.error("name the folder of the suites")
    else:
        {"found": found, "update": update}[given.part](given.suites)


if __name__ == "__main__":
    main()
