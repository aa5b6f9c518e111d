"""CPU time of writing results, against Polars' own writers, at two sizes a factor of ten apart.

python benchmarks/writing.py [--rows 1000000]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from tables import print_table

from odga.write.tables import table_writer

BATCH_ROWS = 2**17
WORKBOOK_SHARE = 20  # A workbook gets a twentieth of the rows.
RUNS = 3
NUMBERS = [f"amount_{place}" for place in range(7)]
PEERS = {"csv": pl.DataFrame.write_csv, "parquet": pl.DataFrame.write_parquet, "xlsx": pl.DataFrame.write_excel}


def results(n_rows: int) -> pl.DataFrame:
    """Ten columns of text, as they come from a CSV file, and the four that a run adds."""
    rng = np.random.default_rng(0)
    shops = pl.Series(["north", "south", "east side"])
    own = {name: rng.normal(100, 60, n_rows).round(2) for name in NUMBERS}
    own |= {f"shop_{place}": shops.gather(rng.integers(3, size=n_rows)) for place in range(3)}
    return (
        pl.DataFrame(own)
        .cast(pl.String)
        .with_columns(score=rng.normal(size=n_rows), rank=rng.permutation(n_rows), flag=rng.random(n_rows) < 0.01)
        .with_columns(reason=pl.when("flag").then(pl.lit("amount_0 is 900; similar rows have 20 to 180")))
    )


def write_in_batches(frame: pl.DataFrame, path: Path) -> None:
    with table_writer(path, NUMBERS) as write:
        for batch in frame.iter_slices(BATCH_ROWS):
            write(batch)


def seconds(write, frame: pl.DataFrame, path: Path) -> float:
    start = time.process_time()
    write(frame, path)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    most_rows, lines = parser.parse_args().rows, []
    with tempfile.TemporaryDirectory() as folder:
        for extension, peer in PEERS.items():
            larger = most_rows // WORKBOOK_SHARE if extension == "xlsx" else most_rows
            for n_rows in (larger // 10, larger):
                frame, path = results(n_rows), Path(folder, f"out.{extension}")
                pairs = [(seconds(write_in_batches, frame, path), seconds(peer, frame, path)) for _ in range(RUNS)]
                ours = statistics.median(own for own, _ in pairs)
                ratio = statistics.median(own / theirs for own, theirs in pairs)
                lines.append([extension, f"{n_rows:,}", f"{ours:.2f}", f"{ratio:.1f} ×"])
    print_table(["Format", "Rows", "Seconds", "Time against Polars"], lines)


if __name__ == "__main__":
    main()
