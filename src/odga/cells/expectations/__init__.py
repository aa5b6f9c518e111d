"""The expectations, one to a file. To add one, list its `fit` or its `plan` here, and train the judge again."""

from collections.abc import Iterator

import numpy as np

from odga.cells.expectation import Expectation
from odga.cells.expectations import (
    adjacency,
    balances,
    curves,
    cycles,
    date_parts,
    dependencies,
    formulas,
    levels,
    orders,
    regression,
    second_units,
    spellings,
    uniqueness,
)
from odga.cells.expectations.frequencies import Frequency
from odga.cells.expectations.ranges import Range
from odga.cells.expectations.shapes import Shapes
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS
from odga.cells.search import Search
from odga.cells.tally import Plan, carried_out
from odga.encode.table_cells import WholeTable

MOST_COLUMNS = 200  # of numbers, and of others
_MOST_TABLE_NUMBERS = 1000  # More columns are a matrix, such as of spectra, and its first ones are nothing special.
_MOST_PLANNED_CELLS = 2**25  # rows times plans
_MOST_PLANS = 150
_FEWEST_PLANS = 12

# When several object to a cell, the first of these words the reason.
TELLING_FIRST: tuple[str, ...] = ("spelling", "word", "formula", "second unit", "order", "total", "follows", "key")
TELLING_FIRST += ("curve", "cycle", "shape", "unique", "range", "adjacent", "others", "frequency")
# The others look at the row.
OF_THE_COLUMN = frozenset({"spelling", "word", "shape", "unique", "range", "frequency", "second unit", "adjacent"})


def fit_expectations(table: WholeTable, rng: np.random.Generator) -> list[Expectation]:
    """They are chosen on the sample. The figures of keys come from all rows, in one pass."""
    sample = CellRows(table.sample)
    present = [name for name, role in table.sample.schema.roles.items() if name in table.sample and role != "empty"]
    labels = [name for name in present if not sample.is_measured(name)][:MOST_COLUMNS]
    measured = [name for name in present if sample.is_measured(name)]
    measured = measured[:MOST_COLUMNS] if len(measured) <= _MOST_TABLE_NUMBERS else []
    shuffled, ranges = sample.at(rng.permutation(len(sample))), {}
    for name in measured:
        numbers, is_date = shuffled.numbers(name), sample.column(name).role == "date"
        if len(numbers := numbers[~np.isnan(numbers)]) > FEW_ROWS:
            ranges[name] = Range.fit(name, numbers, is_date, len(sample))
    passing = date_parts.passing_parts(sample, list(ranges))
    scales = {name: each.scale for name, each in ranges.items() if name not in passing}
    search = Search(sample, scales, [name for name in present if name in scales or name in labels], rng)
    is_whole = len(sample) == table.n_rows  # Only then are its rows neighbours.
    running = list(balances.fit(search)) if is_whole else []
    exact = [*formulas.fit(search), *date_parts.fit(search, passing), *running]
    tied = [{*each.columns, *each.context} for each in exact]

    def is_new(columns: tuple[str, ...]) -> bool:
        """What merely follows from a formula would be the same witness twice."""
        return len({*columns}) == 1 or not any({*columns} <= names for names in tied)

    plans: list[Plan] = [*levels.plan(search), *cycles.plan(search), *curves.plan(search, table.n_rows)]
    plans = [each for each in (*plans, *dependencies.plan(search)) if is_new(each.columns)]
    # A balance jumps with each large amount, and no key or time can tell where to.
    plans = [plan for plan in plans if not any(each.wanders and each.column in plan.columns for each in running)]
    plans = plans[: max(min(_MOST_PLANNED_CELLS // table.n_rows, _MOST_PLANS), _FEWEST_PLANS)]
    if table.n_rows <= uniqueness.MOST_ROWS:
        plans += (each for each in uniqueness.plan(search) if is_new(each.columns))
    fitted = [
        *ranges.values(),
        *filter(None, _of_columns(sample, [*measured, *labels], table.n_rows / len(sample))),
        *exact,
        *(each for each in orders.fit(search) if is_new(each.columns)),
        *carried_out(plans, table),
        *regression.fit(search),
    ]
    # A curve over time has held these against their neighbours already, and knows their seasons.
    series = {each.columns for each in fitted if isinstance(each, curves.Curves) and each.axis.is_time}
    fitted += (each for each in (adjacency.fit(search) if is_whole else ()) if each.columns not in series)
    return [*fitted, *second_units.fit(search, fitted)]


def _of_columns(sample: CellRows, names: list[str], rows_per_sampled: float) -> Iterator[Expectation | None]:
    for name in names:
        if sample.column(name).role != "boolean":  # Every program writes those in its own way.
            yield Shapes.fit(sample, name)
        if sample.column(name).role != "date":  # Every new day is one that no fitted row has.
            yield Frequency.fit(sample, name)
        if name in sample.table.columns and not sample.is_measured(name):  # No identifier is kept as text.
            yield from spellings.fit(sample, name, rows_per_sampled)
