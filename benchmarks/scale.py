"""Time and peak memory of `odga detect` on large files, by output. Medians of whole processes. Linux only.

python benchmarks/scale.py [--rows 1000000 10000000] [--repeats 3] [--workers 1 2]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from subprocess import PIPE

from tables import print_table

PLANTED_EVERY = 100_000
BATCH_ROWS = 1_000_000
POLARS = "import polars; polars.read_csv('orders.csv').write_csv('copy.csv')"
CSV_TO_CSV = "detect orders.csv -o scored.csv"
OTHER_OUTPUTS = "--cells cells.csv --repaired repaired.csv --report report.html --json summary.json --save model.odga"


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


def measure(folder: str, arguments: str | list[str]) -> tuple[float, float, float]:
    """Seconds, processor seconds and peak gigabytes of one Python process."""
    command = [sys.executable, *(["-m", "odga", *arguments.split()] if isinstance(arguments, str) else arguments)]
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {arguments}")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


@contextmanager
def local_cluster(n_workers: int) -> Iterator[str]:
    """The address of a scheduler on loopback, whose workers have one thread each."""
    code = (
        "from distributed import LocalCluster; import sys\n"
        f"with LocalCluster(n_workers={n_workers}, threads_per_worker=1, host='127.0.0.1', dashboard_address=None,\n"
        "    scheduler_kwargs={'dashboard': False, 'dashboard_address': '127.0.0.1:0'}) as cluster:\n"
        "    print(cluster.scheduler_address, flush=True); sys.stdin.read()"
    )
    one_thread = os.environ | {"POLARS_MAX_THREADS": "1"}
    with subprocess.Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE, text=True, env=one_thread) as process:
        yield process.stdout.readline().strip()


def runs(workers: list[int]) -> Iterator[tuple[str, str | list[str], str | None]]:
    """Each one's title, its arguments, and its output of rows."""
    yield "Polars alone: read and write CSV", ["-c", POLARS], None
    yield "CSV to CSV", CSV_TO_CSV, "scored.csv"
    yield "Parquet to Parquet", "detect orders.parquet -o scored.parquet", "scored.parquet"
    yield "CSV to `--cells`", "detect orders.csv --cells cells.csv", None
    yield "CSV to `--repaired`", "detect orders.csv --repaired repaired.csv", None
    yield "CSV to every output", f"{CSV_TO_CSV} {OTHER_OUTPUTS}", "scored.csv"
    for count in workers:
        with local_cluster(count) as address:
            yield f"CSV to CSV, Dask workers: {count}", f"{CSV_TO_CSV} --scheduler {address}", "scored.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workers", type=int, nargs="*", default=[1, 2])
    options = parser.parse_args()
    # A child's peak memory starts from its parent's, so this process leaves all table work to another.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as aside:
        for n_rows in options.rows:
            aside.submit(write_orders, Path(folder), n_rows).result()
            results, planted = [], len(range(0, n_rows, PLANTED_EVERY))
            for title, arguments, output in runs(options.workers):
                trials = [measure(folder, arguments) for _ in range(options.repeats)]
                seconds, processor, peak = map(median, zip(*trials, strict=True))
                flags = aside.submit(count_flags, Path(folder, output)).result() if output else None
                found = f"{flags[0]:,}, with {flags[1]} of {planted} planted" if flags else ""
                results.append([title, f"{seconds:.1f} s", f"{processor:.1f} s", f"{peak:.2f} GB", found])
            print(f"{n_rows:,} rows, {Path(folder, 'orders.csv').stat().st_size / 1e6:.0f} MB as CSV")
            print_table(["Run", "Time", "Processor time", "Peak memory", "Flagged"], results)


if __name__ == "__main__":
    main()
