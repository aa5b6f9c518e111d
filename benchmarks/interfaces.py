"""Speed and memory through the interfaces that users call, each beside its peer. Medians of paired runs. Linux only.

python benchmarks/interfaces.py [--runs 3] [--only WORD]
"""

import argparse
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from scale import CSV_TO_CSV, POLARS, measure, write_orders
from tables import print_table

Arguments = str | list[str]


def write_wide(folder: Path) -> None:
    import numpy as np
    import polars as pl

    X = np.random.default_rng(0).normal(size=(2000, 10_000)).round(4)
    np.save(folder / "wide.npy", X)
    pl.DataFrame(X).write_csv(folder / "wide.csv")


def write_categories(folder: Path, n_rows: int, n_columns: int) -> None:
    import numpy as np
    import polars as pl

    levels, rng = pl.Series([f"v{level}" for level in range(30)]), np.random.default_rng(0)
    columns = {f"c{column}": levels.gather(rng.integers(30, size=n_rows)) for column in range(n_columns)}
    pl.DataFrame(columns).write_csv(folder / "categories.csv")


def write_ledger(folder: Path, n_rows: int) -> None:
    """Ten payments for each vendor."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    vendors, usual = rng.integers(n_rows // 10, size=n_rows), rng.lognormal(6, 1.5, n_rows // 10)
    amounts = (usual[vendors] * rng.lognormal(0, 0.15, n_rows)).round(2)
    pl.DataFrame({"vendor": "V" + pl.Series(vendors).cast(pl.String), "amount": amounts}).write_csv(
        folder / "ledger.csv"
    )


def write_notes(folder: Path, n_rows: int) -> None:
    """Twelve words a row, from a Zipf distribution."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    words = pl.Series(["".join(rng.choice(list("abcdefghiklmnoprstu"), 6)) for _ in range(30_000)])
    notes = pl.DataFrame([words.gather(rng.zipf(1.2, n_rows) % len(words)).alias(str(place)) for place in range(12)])
    notes.select(note=pl.concat_str(pl.all(), separator=" ")).write_csv(folder / "notes.csv")


def write_cells(folder: Path, n_rows: int) -> None:
    """Counts of about 300 genes in each cell, out of 20,000."""
    import anndata
    from speed import zipf_counts

    anndata.AnnData(zipf_counts(n_rows, 520)[:, :20_000]).write_h5ad(folder / "cells.h5ad")


def write_dependent(folder: Path, n_rows: int) -> None:
    """200 columns that all follow from one key."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    keys, levels = rng.integers(100, size=n_rows), pl.Series([f"v{level}" for level in range(30)])
    columns = {f"c{column}": levels.gather(rng.integers(30, size=100)[keys]) for column in range(200)}
    pl.DataFrame(columns).write_csv(folder / "table.csv")


def write_dates(folder: Path, n_rows: int) -> None:
    import numpy as np
    import polars as pl

    days = np.datetime64("2020-01-01") + np.random.default_rng(0).integers(2000, size=(300, n_rows))
    pl.DataFrame(list(days)).write_csv(folder / "table.csv", date_format="%d.%m.%Y")


def write_addresses(folder: Path, n_rows: int) -> None:
    """Cells of 300 characters that differ only at their end."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    ends = pl.Series(rng.choice(rng.integers(10**9, size=n_rows // 2), n_rows)).cast(pl.String)
    table = pl.DataFrame({"path": "/office/letters" * 20 + ends, "size": rng.normal(size=n_rows)})
    table.write_csv(folder / "table.csv")


def write_checked_orders(folder: Path, n_rows: int) -> None:
    """With their rules, their suspect cells and a model."""
    write_orders(folder, n_rows)
    measure(str(folder), "rules orders.csv -o rules.toml --force")
    measure(str(folder), "detect orders.csv --cells cells.csv --save model.odga")


ORDERS_OUT = "detect orders.csv -o scored"
RATIOS: dict[str, tuple[Callable[[Path], None], Arguments, Arguments]] = {
    "CSV to CSV, 4,000,000 × 10, against Polars": (partial(write_orders, n_rows=4_000_000), CSV_TO_CSV, ["-c", POLARS]),
    "CSV of 2,000 × 10,000, against .npy": (write_wide, "detect wide.csv", "detect wide.npy"),
    "1,000 rows, against importing `sklearn.ensemble`": (
        partial(write_orders, n_rows=1000),
        "detect orders.csv",
        ["-c", "import sklearn.ensemble"],
    ),
    "100,000 rows to .xlsx, against to CSV": (partial(write_orders, n_rows=100_000), f"{ORDERS_OUT}.xlsx", CSV_TO_CSV),
}
MEMORY = {
    "200,000 rows of 50 categories with 30 levels": partial(write_categories, n_rows=200_000, n_columns=50),
    "20,000 rows of 500 such categories": partial(write_categories, n_rows=20_000, n_columns=500),
}
GROWTH: dict[str, tuple[Callable[[Path, int], None], int, str]] = {
    "A ledger with a tenth as many keys as rows": (write_ledger, 100_000, "detect ledger.csv -o scored.csv"),
    "200 columns that follow from one key": (write_dependent, 2000, "detect table.csv"),
    "300 columns of dates as text": (write_dates, 2000, "detect table.csv"),
    "Long cells that share a prefix": (write_addresses, 20_000, "detect table.csv"),
    "`odga rules`": (write_orders, 100_000, "rules orders.csv -o rules.toml --force"),
    "`--rules`": (write_checked_orders, 100_000, "detect orders.csv --rules rules.toml"),
    "`odga apply`": (write_checked_orders, 100_000, "apply orders.csv cells.csv -o clean.csv"),
    "`--history`": (write_checked_orders, 100_000, "score model.odga orders.csv --history history.jsonl"),
    "`--per`": (write_ledger, 100_000, "detect ledger.csv --per vendor"),
    "Free text": (write_notes, 50_000, "detect notes.csv -o scored.csv"),
    ".xlsx output": (write_orders, 20_000, f"{ORDERS_OUT}.xlsx"),
    ".h5ad": (write_cells, 10_000, "detect cells.h5ad -o scored.csv"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="a word of the rows to run")
    options = parser.parse_args()

    def chosen(cases: dict[str, Any]) -> list[tuple[str, Any]]:
        return [(title, case) for title, case in cases.items() if options.only in title]

    # A child's peak memory starts from its parent's, so this process leaves all table work to another.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as aside:

        def medians(arguments: str) -> tuple[float, ...]:
            return tuple(map(median, zip(*(measure(folder, arguments) for _ in range(options.runs)), strict=True)))

        rows = []
        for title, (write, ours, peer) in chosen(RATIOS):
            aside.submit(write, Path(folder)).result()
            pairs = [(measure(folder, ours)[0], measure(folder, peer)[0]) for _ in range(options.runs)]
            times = [f"{median(side):.2f} s" for side in zip(*pairs, strict=True)]
            rows.append([title, *times, f"{median(own / other for own, other in pairs):.2f} ×"])
        print_table(["`odga detect`", "Time", "Peer", "Ratio"], rows)

        rows = []
        for title, write in chosen(MEMORY):
            aside.submit(write, Path(folder)).result()
            seconds, _, peak = medians("detect categories.csv")
            rows.append([title, f"{seconds:.1f} s", f"{peak:.2f} GB"])
        print_table(["`odga detect`", "Time", "Peak memory"], rows)

        rows = []
        for title, (write, n_rows, arguments) in chosen(GROWTH):
            times = []
            for size in n_rows, 10 * n_rows:
                aside.submit(write, Path(folder), size).result()
                times.append(medians(arguments)[0])
            rows.append([title, f"{n_rows:,}", *(f"{time:.1f} s" for time in times), f"{times[1] / times[0]:.1f} ×"])
        print_table(["`odga detect`", "Rows", "Time", "Ten times the rows", "Growth"], rows)


if __name__ == "__main__":
    main()
