"""Entities of labelled logs, against the same logs pivoted into counts; then the time and memory of a large log.

    python benchmarks/events.py DATA

DATA/events has a folder for each log, with events.csv.gz (its first column is `entity`) and labels.csv.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse as sp
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from odga import AutoODGA, EventProfiles

GROUP_BY = (
    "import polars as pl, sys; pl.read_csv(sys.argv[1]).group_by('user')"
    ".agg(pl.len(), pl.col('rating').mean(), pl.col('item').n_unique())"
)


def quality(folder: Path) -> list[float]:
    events = pl.read_csv(folder / "events.csv.gz", infer_schema_length=None)
    y = pl.read_csv(folder / "labels.csv").sort("entity")["is_outlier"]
    profiles = EventProfiles("entity").fit_transform(events).sort("entity")
    model = AutoODGA().fit(profiles)
    places = [events[:, column].rank("dense").to_numpy().astype(np.int32) - 1 for column in (0, 1)]
    counts = sp.csr_array((np.ones(len(events)), places))
    scores = [model.score_samples(profiles), *(each.fit(counts).score_samples(counts) for each in peers())]
    figures = [measure(y, -own) for own in scores for measure in (roc_auc_score, average_precision_score)]
    return [*figures, f1_score(y, model.predict(profiles) == -1)]


def peers() -> list[AutoODGA | IsolationForest]:
    return [AutoODGA(), IsolationForest(random_state=0)]


def cost(*arguments: str) -> str:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *arguments], os.environ), 0)
    assert status == 0
    seconds, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s, {busy:.1f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB"


def write_log(path: str, n_events: int) -> None:
    """A hundred events for each user, among 50,000 items. In parts, since a child's peak memory includes ours."""
    rng, shares, size = np.random.default_rng(0), 1 / np.arange(3, 50_003), 100_000
    with Path(path).open("wb") as file:
        for start in range(0, n_events, size):
            pl.DataFrame(
                {
                    "user": rng.integers(n_events // 100, size=size),
                    "item": "I" + pl.Series(rng.choice(len(shares), size, p=shares / shares.sum())).cast(pl.String),
                    "rating": rng.integers(1, 6, size),
                    "time": np.datetime64("2024-01-01", "ms") + 3000 * np.arange(start, start + size),
                }
            ).write_csv(file, include_header=not start, datetime_format="%F %T")


def main() -> None:
    rows = {folder.name: quality(folder) for folder in sorted(Path(sys.argv[1], "events").iterdir())}
    print("| Log | `--per` | Counts, AutoODGA | Counts, IsolationForest | F1 of the flags |\n|---|---|---|---|---|")
    for name, row in (rows | {"Mean": np.mean(list(rows.values()), axis=0)}).items():
        pairs = (f"{row[place]:.3f} / {row[place + 1]:.3f}" for place in (0, 2, 4))
        print(f"| {name} | {' | '.join(pairs)} | {row[6]:.2f} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for n_events in 10**6, 10**7:
            write_log(path := f"{folder}/log.csv", n_events)
            ours = cost("-m", "odga", "detect", path, "--per", "user", "-o", f"{folder}/out.csv", "--top", "0")
            print(f"{n_events:,} events: {ours}; Polars' group-by: {cost('-c', GROUP_BY, path)}", flush=True)


if __name__ == "__main__":
    main()
