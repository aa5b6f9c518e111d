"""Time and peak memory of `odga detect -o` on large CSV and Parquet files. Linux only.

python benchmarks/scale.py [--rows 10000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tables import print_table

PLANTED_EVERY = 100_000
BATCH_ROWS = 1_000_000


def write_orders(folder: Path, n_rows: int) -> None:
    """Made-up orders, in which a few totals have slipped by a decimal place."""
    import numpy as np
    import polars as pl

    from odga.write.tables import table_writer

    rng = np.random.default_rng(0)
    with table_writer(folder / "orders.csv") as csv, table_writer(folder / "orders.parquet") as parquet:
        for start in range(0, n_rows, BATCH_ROWS):
            rows = np.arange(start, min(start + BATCH_ROWS, n_rows))
            n, is_planted = len(rows), rows % PLANTED_EVERY == 0
            quantity, price = rng.integers(10, 40, n), rng.normal(50, 5, n).round(2)
            batch = pl.DataFrame(
                {
                    "order_id": "ORDER-" + pl.Series(rows).cast(pl.String).str.zfill(10),
                    "day": np.datetime64("2025-01-01") + rng.integers(0, 365, n).astype("m8[D]"),
                    "country": pl.Series(["DE", "FR", "US", "JP", "BR"]).gather(rng.integers(0, 5, n)),
                    "express": rng.random(n) < 0.3,
                    "quantity": quantity,
                    "price": price,
                    "total": (quantity * price * np.where(is_planted, 10, 1)).round(2),
                    "weight": (0.4 * quantity + rng.normal(0, 0.5, n)).round(1),
                    "distance": rng.normal(500, 100, n).round(),
                    "discount": rng.uniform(0, 0.3, n).round(2),
                }
            )
            csv(batch)
            parquet(batch)


def count_flags(path: Path) -> tuple[int, int]:
    """The flagged rows, and the planted ones among them."""
    import polars as pl

    scan = pl.scan_csv if path.suffix == ".csv" else pl.scan_parquet
    flagged = scan(path).select("is_outlier").with_row_index().filter("is_outlier").collect()["index"]
    return len(flagged), int((flagged % PLANTED_EVERY == 0).sum())


def measure(source: Path, output: Path) -> tuple[str, str, str]:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "odga", "detect", source, "-o", output], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"odga failed on {source.name}")
    seconds = time.perf_counter() - started
    return f"{seconds:.0f} s", f"{usage.ru_utime + usage.ru_stime:.0f} s", f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    n_rows, results = parser.parse_args().rows, []
    # A child's peak memory starts from its parent's, so this process leaves all table work to another.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as aside:
        aside.submit(write_orders, Path(folder), n_rows).result()
        for extension in ("csv", "parquet"):
            source, output = Path(folder, f"orders.{extension}"), Path(folder, f"scored.{extension}")
            costs = measure(source, output)
            flagged, found = aside.submit(count_flags, output).result()
            size, planted = f"{source.stat().st_size / 1e6:.0f} MB", len(range(0, n_rows, PLANTED_EVERY))
            results.append([source.name, size, *costs, f"{flagged:,}", f"{found} of {planted}"])
    print_table(["File", "Size", "Time", "Processor time", "Peak memory", "Flagged", "Planted rows flagged"], results)


if __name__ == "__main__":
    main()
