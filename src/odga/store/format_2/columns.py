"""Format 2 kept no expectations of whole columns. They are fitted on the ordinary rows and quantiles that it kept."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from odga.cells.expectation import Expectation
from odga.cells.expectations import regression
from odga.cells.expectations.frequencies import Frequency
from odga.cells.expectations.ranges import Range
from odga.cells.expectations.shapes import Shapes
from odga.cells.rows import CellRows, text_hashes
from odga.cells.scale import FEW_ROWS
from odga.cells.search import Search
from odga.cells.style import Style
from odga.cells.tally import Counts
from odga.encode.series import Numbers
from odga.encode.table_cells import TableCells
from odga.findings.values import NUMBER, levels_of


def kept_rows(model: Any) -> CellRows:
    """Columns of which no value was kept are blank."""
    values, schema, read = model.references.values, model.encoder.schema, {}
    cells = {name: pl.Series([None] * len(values), dtype=pl.String) for name in schema.roles}
    for column, numbers, states in zip(
        model.describer.compared_columns, values.numbers.T, values.states.T, strict=True
    ):
        if column.role in ("number", "date"):
            read[column.name] = Numbers(np.where(states == NUMBER, numbers, np.nan).astype(np.float64))
            cells[column.name] = pl.Series(read[column.name].values)
        else:
            cells[column.name] = pl.Series(
                [levels_of(column)[state] if state >= 0 else None for state in states], dtype=pl.String
            )
    return CellRows(TableCells(schema, pl.DataFrame(cells), read))


def from_kept_rows(sample: CellRows, model: Any) -> Iterator[Expectation]:
    profile, ranges = model.references.profile, {}
    for column, quantiles in zip(model.describer.compared_columns, profile.quantiles.T, strict=True):
        name = column.name
        if sample.is_measured(name):
            numbers = np.append(sample.numbers(name), quantiles)  # The kept rows are ordinary, and lack the tails.
            if len(numbers := numbers[np.isfinite(numbers)]) > FEW_ROWS:
                ranges[name] = Range.fit(name, numbers, column.role == "date", len(sample))
        elif (counts := profile.levels.get(name, np.zeros(1))).max(initial=0) > 1:
            known = Counts.of(text_hashes(pl.Series(levels_of(column))), counts, fewest=2)
            yield Frequency(
                name, known, int(profile.others[model.describer.places_by_name[name]] + np.sum(counts == 1))
            )
    yield from ranges.values()
    # Without traits, they still know of cells that cannot be read or are garbled.
    yield from (Shapes(name, {}, profile.n_rows, "", np.nan, "") for name in sample.table.columns)
    scales = {name: each.scale for name, each in ranges.items() if np.isfinite(sample.numbers(name)).sum() > FEW_ROWS}
    names = [name for name in model.describer.places_by_name if name in scales or not sample.is_measured(name)]
    yield from regression.fit(Search(sample, scales, names, np.random.default_rng(0)))


def styles_of(sample: CellRows, views: Any, checks: Any) -> dict[str, Style]:
    styles = {name: Style.fit(sample, name) for name, column in sample.table.columns.items() if column.role == "number"}
    for rule in (rule for view in views for context in getattr(view, "contexts", ()) for rule in context.rules):
        if style := getattr(rule, "style", None):
            name = rule.quantity.column
            thousands = style.is_grouped * ("." if sample.column(name).decimal == "," else ",")
            styles[name] = Style(style.digits, style.padding, thousands)
    for check in checks:
        if check.tag == "date format":
            styles[check.column] = Style(date_format=check.format)
        for name, notation in check.dressed.items() if check.tag == "notations" else ():
            styles[name] = replace(styles.get(name, Style()), before=notation.before, after=notation.after)
    return styles
