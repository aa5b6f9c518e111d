"""CPU time of reading in batches: CSV against Polars, and other sources at two sizes a factor of ten apart.

python benchmarks/reading.py [--postgresql ADDRESS]
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import polars as pl
import scipy.sparse as sp
from tables import print_table

from odga.read import ReadOptions, read_batches

RUNS = 3
SIZES = (50_000, 500_000)


def numbers(n_rows: int, n_columns: int) -> pl.DataFrame:
    return pl.DataFrame(np.random.default_rng(0).normal(50, 9, (n_rows, n_columns)).round(4))


def read(path: str | Path, query: str | None = None) -> int:
    return sum(table.n_rows for table in read_batches(path, ReadOptions(query=query)))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def paired(title: str, one: Callable[[], object], other: Callable[[], object]) -> list[str]:
    runs = [(seconds(one), seconds(other)) for _ in range(RUNS)]
    medians = [f"{statistics.median(times):.2f} s" for times in zip(*runs, strict=True)]
    return [title, *medians, f"{statistics.median(second / first for first, second in runs):.1f} ×"]


def csv_against_polars(folder: Path, n_rows: int, n_columns: int) -> list[str]:
    numbers(n_rows, n_columns).write_csv(path := folder / "table.csv")
    return paired(f"{n_rows:,} × {n_columns:,}", partial(pl.read_csv, path), partial(read, path))


def sqlite(folder: Path, n_rows: int) -> Callable[[], int]:
    table = numbers(n_rows, 10)
    with closing(sqlite3.connect(path := folder / f"{n_rows}.sqlite")) as database, database:
        database.execute(f"create table measures ({', '.join(table.columns)})")
        database.executemany(f"insert into measures values ({', '.join('?' * table.width)})", table.iter_rows())
    return partial(read, path)


def h5ad(folder: Path, n_rows: int) -> Callable[[], int]:
    counts = sp.csr_matrix(np.random.default_rng(0).poisson(0.025, (500, 2000)).astype(np.float32))
    anndata.AnnData(sp.vstack([counts] * (n_rows // 500))).write_h5ad(path := folder / f"{n_rows}.h5ad")
    return partial(read, path)


def postgresql(address: str, n_rows: int) -> Callable[[], int]:
    columns = ", ".join(["random()"] * 7 + ["n", "n % 1000 * 0.01", "now()"])
    return partial(read, address, f"select {columns} from generate_series(1, {n_rows}) n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--postgresql", metavar="ADDRESS", help="a server, on which nothing is written")
    address = parser.parse_args().postgresql
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shapes = (4_000_000, 10), (2_000, 10_000)
        print_table(["CSV", "Polars", "odga", "Ratio"], [csv_against_polars(folder, *shape) for shape in shapes])
        sources = {"SQLite, 10 columns": partial(sqlite, folder), ".h5ad, 50 counts a cell": partial(h5ad, folder)}
        if address:
            sources["PostgreSQL, 10 columns"] = partial(postgresql, address)
        rows = [paired(title, *map(make, SIZES)) for title, make in sources.items()]
        print_table(["Source", *(f"{size:,} rows" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
