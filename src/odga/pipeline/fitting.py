"""From a file's table to a model that can score it: a new one, or a saved one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from odga.detectors.fitting import Method, fit_model
from odga.detectors.model import Model
from odga.encode.marks import decimal_marks
from odga.encode.schema import Schema
from odga.errors import InputError, TableError
from odga.parsing import Spelling
from odga.parsing.dates import date_order_of
from odga.parsing.text import fold
from odga.pipeline.batches import InputSurvey
from odga.pipeline.tables import KEPT_SUFFIX, RESULT_COLUMNS, as_frame, conformed, padded
from odga.read.table import Table
from odga.rules.ruleset import Rules
from odga.wording import excerpt


def fit_to(method: Method, survey: InputSurvey) -> Model:
    """Fit on the sample. A given share of outliers waits for the scores of all rows."""
    table = survey.sample
    rows = table.data
    roles = table.roles | earlier_results(table) | _without_side_fields(method.parameters["roles"] or {}, table)
    if roles and not isinstance(rows, pl.DataFrame):
        rows, roles = _as_named_columns(table, roles)
        if {*roles.values()} <= {"number", "ignore"}:  # It scores as the matrix without those columns would.
            method = method._replace(has_table_views=False)
    method = method._replace(parameters={**method.parameters, "roles": roles or None})
    scan = None if survey.is_whole else survey
    survey.progress("Fitting", 0, None)
    with naming(table):
        model = fit_model(rows, method, table.decimal, scan, survey.covering, is_delivery=False)
    check_spellings(model.encoder.schema, survey)
    model = model.with_encoder(first_column=table.first_column)
    return model.with_encoder(names=table.feature_names) if table.feature_names else model


def with_rules(model: Model, rules: Rules, survey: InputSurvey) -> Model:
    """They take the place of a saved model's own."""
    with naming(survey.sample):
        model = model.with_rules(rules, survey.sample.data, survey)
    for name, role in model.rules.roles.items() if model.rules else ():
        if model.roles[name] not in (role, "ignore"):
            raise InputError(f'{rules.source}: the model has "{name}" as {model.roles[name]}. Fit anew to change that.')
    return model


def adapt_to(model: Model, survey: InputSurvey, spelling: Spelling) -> tuple[Model, InputSurvey]:
    """Bring a saved model and new input together: by column names, by spelling, and by width."""
    table, encoder = survey.sample, model.encoder
    rows, width = table.data, table.data.shape[1]
    names = tuple(model.roles) or encoder.names or ()
    if isinstance(rows, pl.DataFrame) and encoder.schema:
        with naming(table):
            # The separator's guess yields to the user's word, and to a mark that set off the fitted thousands.
            grouping = {style.thousands for style in model.table_views.styles.values()}
            hint = None if model.parameters["decimal"] or not grouping or table.decimal in grouping else table.decimal
            model = model.respelled(rows, replace(spelling, decimal_hint=hint))
        check_spellings(model.encoder.schema, survey)
    elif isinstance(rows, pl.DataFrame) and names:
        with naming(table):
            model.scores(rows.head(1), 1)  # A missing column is named now, before the long work.
    elif table.feature_names and names:
        table = replace(table, data=conformed(table, _in_columns(table, names)), feature_names=names)
    elif table.is_open_ended and width < encoder.n_columns:
        table = replace(table, data=padded(rows, encoder.n_columns))
    elif table.is_open_ended and not names:
        model = model.with_encoder(n_columns=width)  # The added features count as never seen.
    elif width != encoder.n_columns:
        raise InputError(f"{table.name} has {width:,} columns, but the model was fitted on {encoder.n_columns:,}.")
    return model.with_encoder(first_column=table.first_column), replace(survey, sample=table)


def roles_in(model: Model, table: Table) -> dict[str, str]:
    return earlier_results(table) | model.roles_in(table.data)


def _in_columns(table: Table, names: tuple[str, ...]) -> Table:
    return replace(table, data=padded(np.empty((0, 0)), len(names)), feature_names=names)


def earlier_results(table: Table) -> dict[str, str]:
    """People mend rows in the output and run it again. Its old verdicts must not decide the new ones."""
    columns = set(table.data.columns) if isinstance(table.data, pl.DataFrame) else set()
    roles: dict[str, str] = {}
    results = list(RESULT_COLUMNS)
    while columns.issuperset(results):
        roles.update(dict.fromkeys(results, "ignore"))
        results = [name + KEPT_SUFFIX for name in results]
    return roles | {name: "ignore" for name in columns if roles and fold(name) == "verdict"}


def _without_side_fields(roles: Mapping[str, str], table: Table) -> dict[str, str]:
    """A matrix file's label is no feature anyway, so there is nothing to ignore."""
    side = set() if table.side is None else set(map(fold, table.side.columns))
    return {name: role for name, role in roles.items() if role != "ignore" or fold(name) not in side}


def _as_named_columns(table: Table, roles: Mapping[str, str]) -> tuple[pl.DataFrame, dict[str, str]]:
    """A dense matrix as a table of numbers, so that some of its columns can have other roles."""
    side = "" if table.side is None else f" Not scored anyway: {', '.join(map(excerpt, table.side.columns))}."
    if not isinstance(table.data, np.ndarray):
        raise InputError(
            f"{table.name} is a sparse matrix, so {excerpt(next(iter(roles)))} cannot be ignored or given a role. "
            f"Leave the column out of the file.{side}"
        )
    chosen = {f"column {index}": "number" for index in range(table.data.shape[1])}
    for label, role in roles.items():
        name = label if label in chosen else f"column {label}"
        if name not in chosen:
            known = f"It is a matrix, with columns 0 to {len(chosen) - 1}."
            raise InputError(f"{table.name} has no column {excerpt(label)}. {known}{side}")
        chosen[name] = role
    return as_frame(table.data), chosen


def check_spellings(schema: Schema | None, survey: InputSurvey) -> None:
    """A column has one decimal mark and one order of day and month, so a file that uses the other would be misread."""
    if len(survey.files) < 2 or not schema or not isinstance(survey.sample.data, pl.DataFrame):
        return
    ends = np.searchsorted(survey.sampled, [*(file.start for file in survey.files), survey.n_rows]).tolist()
    first: dict[str, tuple[str, str]] = {}
    for file, stretch in zip(survey.files, pairwise(ends), strict=True):
        for name, habit in _spellings(schema, survey.sample.data[slice(*stretch)]):
            if (earlier := first.setdefault(name, (file.name, habit)))[1] != habit:
                raise InputError(
                    f"{earlier[0]} has {earlier[1]}, but {file.name} has {habit}. "
                    "Save them alike, or give them one at a time."
                )


def _spellings(schema: Schema, frame: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """For the columns whose cells show it."""
    columns = list(zip(schema.columns, schema.cells_in(frame), strict=True)) if len(frame) else []
    numbers = [cells for column, cells in columns if column.role == "number"]
    for cells, mark in zip(numbers, decimal_marks(numbers), strict=True):
        if mark:
            yield cells.name, "decimal points" if mark == "." else "decimal commas"
    for cells in (cells.drop_nulls().unique(maintain_order=True) for column, cells in columns if column.role == "date"):
        # Both halves must show the order, since one stray date is just a wrong cell.
        if cells.dtype == pl.String and (order := date_order_of(cells[::2])) and order == date_order_of(cells[1::2]):
            yield cells.name, "the day before the month" if order == "dmy" else "the month before the day"


@contextmanager
def naming(table: Table) -> Iterator[None]:
    """The library speaks of "the table"; the user knows a file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{table.name}{' ' if isinstance(error, TableError) else ': '}{error.args[0]}") from error
