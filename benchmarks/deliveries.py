"""How often the scheduled check stops a healthy delivery of a real feed, and from what size on it stops a broken one.

python benchmarks/deliveries.py DATA

A model is fitted on the deliveries before the ninth. The ninth to the eleventh are scored as they are, and the ninth
also with each break. The column, key or day that a break hits is drawn at random.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from click.testing import CliRunner
from tables import print_table

from odga.cells.table_views import TableViews
from odga.cli import main as odga
from odga.detectors.checking import check, sampled
from odga.detectors.loading import load_model
from odga.detectors.model import Model

PAST = 8
SHARES = (0.02, 0.05, 0.1, 0.2, 0.4)
FACTORS = (1.1, 1.25, 1.5, 2, 10)
KEY_SIZES = {"under 2%": (0, 0.02), "2 to 10%": (0.02, 0.1), "over 10%": (0.1, 0.9)}


def summary(*arguments: str) -> Any:
    return json.loads(CliRunner().invoke(odga, [*arguments, "--json", "-"], catch_exceptions=False).stdout)


def save(tables: list[pl.DataFrame]) -> list[str]:
    for place, table in enumerate(tables):
        table.write_csv(f"{place}.csv")
    return [f"{place}.csv" for place in range(len(tables))]


def fails(table: pl.DataFrame) -> tuple[bool, bool]:
    """For a shift, and for that or too many flagged rows."""
    table.write_csv("new.csv")
    found = summary("score", "m.odga", "new.csv", "--fail-on-shift", "--fail-above", "5%")
    return bool(found["shifts"]), not found["passed"]


def has_shift(model: Model, table: pl.DataFrame) -> bool:
    """By its figures alone."""
    return bool(check(model, model.deliveries, sampled(model.encoder.schema, table, len(table)), "new").shifts)


def breaks(
    table: pl.DataFrame, before: list[pl.DataFrame], roles: dict[str, str], rng: np.random.Generator
) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """Each break, its size, and the broken table."""
    filled = [cells for cells in table[:, 1:] if cells.null_count() < len(table) / 10 and cells.n_unique() > 2]
    numbers = [cells for cells in filled if roles[cells.name] == "number" and cells.n_unique() > 31]
    cells, order = filled[rng.integers(len(filled))], rng.permutation(len(table))
    default = "0" if roles[cells.name] == "number" else "unknown"
    for share in SHARES:
        size, rows = f"{share:.0%}", np.sort(order[: round(share * len(table))])
        yield "Cells of a column blank", size, table.with_columns(cells.clone().scatter(rows, None))
        yield "Cells of a column defaulted", size, table.with_columns(cells.clone().scatter(rows, default))
        yield "Rows doubled", size, pl.concat([table, table[rows]])
        yield "Rows of the last delivery added", size, pl.concat([before[-1].tail(len(rows)), table])
        yield "Rows lost at random", size, table[np.sort(order[len(rows) :])]
    if numbers:
        amounts = numbers[rng.integers(len(numbers))]
        decimals = amounts.str.extract(r"\.(\d+)").str.len_chars().max() or 0  # The digits must not give it away.
        for factor in FACTORS:
            scaled = (amounts.cast(pl.Float64, strict=False) * factor).round(decimals)
            yield "A column multiplied", f"× {factor}", table.with_columns(scaled)
    regular = [
        (keys, key, count / len(table))
        for keys in filled
        if roles[keys.name] == "category"
        for key, count in sorted(keys.drop_nulls().rename("key").value_counts().rows())
        if count >= 5 and all(key in each[keys.name] for each in before)
    ]
    for size, (low, high) in KEY_SIZES.items():
        if found := [(keys, key) for keys, key, share in regular if low < share <= high]:
            keys, key = found[rng.integers(len(found))]
            yield "A regular key's rows lost", size, table.filter(keys.ne_missing(key))
    days = table.to_series().str.extract(r"^([^ T]+)")
    if len(distinct := days.unique(maintain_order=True)) > 2:
        size = "of a week" if len(distinct) <= 7 else "of a month"
        yield "One day lost", size, table.filter(days != distinct[int(rng.integers(1, len(distinct) - 1))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    rng = np.random.default_rng(0)
    healthy, caught = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for path in sorted(parser.parse_args().data.resolve().glob("feeds/*.csv.gz")):
        feed = pl.read_csv(path, infer_schema=False).partition_by("delivery", include_key=False)
        before, later = feed[:PAST], feed[PAST : PAST + 3]
        fits = {"One file": before[-1:], f"{PAST} deliveries in one file": [pl.concat(before)], f"{PAST} files": before}
        with TemporaryDirectory() as folder, chdir(folder):
            for name, tables in fits.items():
                roles = summary("detect", *save(tables), "--contamination", "0", "--save", "m.odga")["columns"]
                healthy[name] += map(fails, later)
            model = replace(load_model("m.odga"), table_views=TableViews())
            for name, size, table in breaks(later[0], before, roles, rng):
                caught[name][size].append(has_shift(model, table))
    print_table(
        ["Fitted on", "Healthy deliveries", "Failed", "With `--fail-above 5%`"],
        [[name, len(results), *np.sum(results, axis=0)] for name, results in healthy.items()],
    )
    print_table(
        ["Break", "Feeds in which it is caught, by its size"],
        [
            [name, ", ".join(f"{size}: {sum(results)}/{len(results)}" for size, results in sizes.items())]
            for name, sizes in caught.items()
        ],
    )


if __name__ == "__main__":
    main()
