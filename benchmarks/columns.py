"""Reading columns of text, beside a bare Polars cast, and one wide pandas row, beside IsolationForest. CPU time.

python benchmarks/columns.py
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.ensemble import IsolationForest
from tables import print_table

import odga
from odga.encode.schema import Schema

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def ratio(ours: Work, peer: Work, runs: int = 5) -> str:
    return f"{statistics.median(seconds(ours) / seconds(peer) for _ in range(runs)):.2f}"


def main() -> None:
    rng, n, rows = np.random.default_rng(0), 1_000_000, []
    levels = [f"level {number}" for number in range(30)]
    moments = pl.Series(rng.integers(2 * 10**9, size=n) * 1000).cast(pl.Datetime("ms"))
    casts: dict[str, tuple[pl.Series, Callable[[pl.Series], object]]] = {
        "numbers": (pl.Series(rng.normal(size=n).round(4)).cast(pl.String), lambda text: text.cast(pl.Float64)),
        "ISO dates": (moments.dt.to_string("%F"), lambda text: text.str.to_date("%F")),
        "ISO moments": (moments.dt.to_string("%F %T"), lambda text: text.str.to_datetime("%F %T")),
        "levels": (pl.Series(levels).gather(rng.integers(30, size=n)), lambda text: text.cast(pl.Enum(levels))),
    }
    for name, (text, cast) in casts.items():
        [column] = Schema.infer(text.head(20_000).to_frame()).columns
        read = column.levels if column.role == "category" else column.numbers
        rows.append([f"1,000,000 {name}", "a cast", ratio(partial(read, text), partial(cast, text))])
    for name, values in (
        ("decimals", rng.normal(size=(2000, 10_000)).round(4)),
        ("counts", rng.poisson(50, (2000, 10_000))),
    ):
        wide = pl.DataFrame(values).cast(pl.String)
        times = ratio(partial(Schema.infer, wide), partial(wide.cast, pl.Float64), runs=3)
        rows.append([f"Roles of 2,000 × 10,000 {name}", "a cast", times])
    table = pd.DataFrame(rng.normal(size=(500, 1000))).add_prefix("x")
    ours, peer = (partial(model.fit(table).score_samples, table[:1]) for model in (odga.AutoODGA(), IsolationForest()))
    rows.append(["Scoring one pandas row of 1,000 columns", "IsolationForest", ratio(ours, peer, runs=31)])
    print_table(["Work", "Beside", "Time ratio"], rows)


if __name__ == "__main__":
    main()
