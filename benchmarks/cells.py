"""How well odga finds and repairs wrong cells, on pairs of a dirty and a clean table. Each is judged on its own.

python benchmarks/cells.py FOLDER [--each] [--kinds] [--changes N]

FOLDER has a folder for each suite, which has a folder for each pair, with dirty.csv and clean.csv.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from tables import print_table

from odga import AutoODGA

HEADER = ("Precision", "Recall", "F1", "F1 of suggestions", "Repairs", "Right", "Clean cells changed")


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False)


def suspect_cells(table: pl.DataFrame) -> pl.DataFrame:
    cells = AutoODGA().fit(table).suspect_cells(table)
    is_repair = pl.col("apply").is_not_null()
    return cells.with_columns(pl.col("row").cast(pl.Int64), is_repair=is_repair)


def long(table: pl.DataFrame, name: str) -> pl.DataFrame:
    rows = table.fill_null("").with_columns(pl.int_range(pl.len()).alias("_row"))
    return rows.unpivot(index="_row", variable_name="_column", value_name="_value").rename(
        {"_row": "row", "_column": "column", "_value": name}
    )


def judged(pair: Path) -> tuple[pl.DataFrame, int]:
    """The dirty table's suspect cells, each with the truth; and the number of wrong cells."""
    dirty, clean = read(pair / "dirty.csv"), read(pair / "clean.csv")
    clean.columns = dirty.columns
    truth = long(dirty, "dirty").with_columns(long(clean, "clean")["clean"])
    truth = truth.with_columns(is_wrong=pl.col("dirty") != pl.col("clean"))
    cells = suspect_cells(dirty).join(truth, on=["row", "column"])
    is_right = (pl.col("is_wrong") & (pl.col("suggestion") == pl.col("clean"))).fill_null(False)
    return cells.with_columns(is_right=is_right), int(truth["is_wrong"].sum())


def figures(cells: pl.DataFrame, n_wrong: int, changed: float) -> list[float]:
    hits, suggested, repairs = (
        cells["is_wrong"].sum(),
        cells.filter(pl.col("suggestion") != ""),
        cells.filter("is_repair"),
    )
    return [
        hits / max(len(cells), 1),
        hits / n_wrong,
        2 * hits / (len(cells) + n_wrong),
        2 * suggested["is_right"].sum() / (len(suggested) + n_wrong),
        len(repairs),
        repairs["is_right"].sum(),
        changed,
    ]


def summary(name: str, tables: list[list[float]]) -> list[str]:
    """Means over the tables; but repairs are pooled, and the changes to clean tables are the median."""
    values = np.array(tables)
    repairs, right = values[:, 4:6].sum(axis=0)
    means = [f"{mean:.3f}" for mean in values[:, :4].mean(axis=0)]
    return [name, *means, f"{repairs:,.0f}", f"{right / max(repairs, 1):.1%}", f"{np.median(values[:, 6]):.3%}"]


def by_kind(cells: pl.DataFrame) -> list[tuple[object, ...]]:
    right = pl.col("is_right").filter("is_repair")
    kinds = cells.group_by("kind").agg(
        pl.len(), pl.mean("is_wrong").round(3), n=right.len(), right=right.mean().round(3)
    )
    return kinds.sort("len", descending=True).rows()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", action="store_true", help="print every table of a large suite too")
    parser.add_argument("--kinds", action="store_true", help="print the figures of each kind of cell")
    parser.add_argument("--changes", type=int, default=0, help="print this many repairs of each clean table")
    args = parser.parse_args()
    lines, kinds = [], []
    for suite in sorted(path for path in args.folder.iterdir() if path.is_dir()):
        tables, found = {}, []
        for pair in sorted(suite.iterdir()):
            clean = read(pair / "clean.csv")
            changes = suspect_cells(clean).filter("is_repair")
            for change in changes.sample(min(args.changes, len(changes)), seed=0).rows():
                print(pair.name, len(changes), *change[1:6], sep=" | ")
            cells, n_wrong = judged(pair)
            tables[pair.name] = figures(cells, n_wrong, len(changes) / clean.height / clean.width)
            found.append(cells)
        if args.each or len(tables) < 10:
            lines += [summary(name, [values]) for name, values in tables.items()]
        everything = list(tables.values())
        lines.append(summary(f"{suite.name}, all {len(tables)}", everything))
        if len(tables) >= 10:
            lines += [summary("half used in tuning", everything[::2]), summary("other half", everything[1::2])]
        kinds += [(suite.name, *row) for row in by_kind(pl.concat(found))]
    print_table(("Tables", *HEADER), lines)
    if args.kinds:
        print_table(("Suite", "Kind", "Cells", "Precision", "Repairs", "Right"), kinds)


if __name__ == "__main__":
    main()
