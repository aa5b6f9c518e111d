"""False alarms of `shifts` between two halves of real tables, and its power on feeds that were broken on purpose.

python benchmarks/shifts.py DATA

Each table is shuffled and halved. The model is fitted on one half and given the other: as it is, and with one column
broken, which the shifts must name.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tables import print_table

from odga import AutoODGA

SMALL_FILE = 100  # rows


def odd_tables(data: Path) -> Iterator[pl.DataFrame]:
    for path in sorted((data / "suites" / "odd").glob("*.npz")):
        yield pl.DataFrame(np.load(path)["X"], orient="row")


def clean_tables(data: Path) -> Iterator[pl.DataFrame]:
    for path in sorted((data / "pairs").glob("*/*/clean.csv")):
        yield pl.read_csv(path, infer_schema=False)


def in_rows(cells: pl.Series, step: int, value: str | None) -> pl.Series:
    return cells.cast(pl.String).scatter(np.arange(0, len(cells), step), value)


def numbers(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Float64, strict=False)


def commonest(cells: pl.Series) -> Any:
    return cells.drop_nulls().mode().sort()[0]


def without_commonest(cells: pl.Series) -> pl.Series:
    others = cells.filter(cells != commonest(cells))
    return others.gather(np.arange(len(cells)) % len(others))


BREAKS: dict[str, tuple[str, Callable[[pl.Series], pl.Series]]] = {
    "All blank": ("number", lambda cells: in_rows(cells, 1, None)),
    "A fifth blank": ("number", lambda cells: in_rows(cells, 5, None)),
    "A fifth unreadable": ("number", lambda cells: in_rows(cells, 5, "ERR")),
    "Stuck at one value": ("number", lambda cells: cells.gather(np.full(len(cells), cells.is_not_null().arg_max()))),
    "Times 100": ("number", lambda cells: numbers(cells) * 100),
    "Times 2.2": ("number", lambda cells: numbers(cells) * 2.2),
    "A new level in a tenth": ("category", lambda cells: in_rows(cells, 10, "brand new")),
    "The commonest level gone": ("category", without_commonest),
}


def breakable(table: pl.DataFrame, roles: dict[str, str], role: str) -> list[str]:
    """Mostly filled, with some variety; of numbers, only those that are written plainly."""
    columns = [numbers(table[name]) if role == "number" else table[name] for name in roles if roles[name] == role]
    most = np.inf if role == "number" else 20
    return [
        cells.name
        for cells in columns
        if cells.null_count() < len(cells) / 2
        and 2 < cells.n_unique() <= most
        and (cells == commonest(cells)).mean() < 0.9
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    tried, found = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for suite, tables in {"odd": odd_tables(data), "clean pairs": clean_tables(data)}.items():
        for position, table in enumerate(tables):
            first, second = (table[half] for half in np.array_split(rng.permutation(len(table)), 2))
            model = AutoODGA(views="neighbours", n_jobs=1).fit(first).fitted_  # Shifts do not depend on the views.
            for size, rows in enumerate((second, second.head(SMALL_FILE))):
                tried[f"Nothing ({suite})", size] += 1
                found[f"Nothing ({suite})", size] += bool(model.shifts(rows))
            for name, (role, change) in BREAKS.items() if suite != "odd" or position % 8 == 0 else ():
                if columns := breakable(second.head(SMALL_FILE), model.roles, role):
                    column = str(rng.choice(columns))
                    for size, rows in enumerate((second, second.head(SMALL_FILE))):
                        shifts = model.shifts(rows.with_columns(change(rows[column])))
                        tried[name, size] += 1
                        found[name, size] += column in [shift.column for shift in shifts]
    names = [name for name, size in tried if not size]
    print_table(
        ["What is broken", "Tables", "Shift told, in half of the table", f"In {SMALL_FILE} rows"],
        [
            [name, tried[name, 0], *(f"{found[name, size] / tried[name, size]:.1%}" for size in (0, 1))]
            for name in sorted(names, key=lambda name: name in BREAKS)
        ],
    )


if __name__ == "__main__":
    main()
