"""The input as deliveries: those that a model learns from, and the one that it checks."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from odga.deliveries.history import History
from odga.deliveries.measuring import Sampled, row_hashes
from odga.detectors.checking import Checked, check, fitted_deliveries
from odga.detectors.model import Model
from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells
from odga.findings.clues import column_name
from odga.kernels.matrix import Array
from odga.pipeline.batches import Batch, InputSurvey, named_together
from odga.pipeline.gate import Gate
from odga.wording import counted, listed
from odga.write.summary import Summary


def with_deliveries(model: Model, survey: InputSurvey) -> Model:
    starts = [file.start for file in survey.files] or [0]
    deliveries = fitted_deliveries(model.encoder.schema, _sampled(model, survey), _names(survey), starts)
    return replace(model, deliveries=deliveries)


def check_delivery(
    model: Model, fitted: Model, survey: InputSurvey, history: History | None
) -> tuple[Checked, InputSurvey]:
    """Also gives the notes on the check. Its gaps are those of the `fitted` rules, as in the earlier deliveries."""
    rows, name, schema = _sampled(fitted, survey), named_together(_names(survey)), model.encoder.schema
    checked = check(model.without_disabled(), model.deliveries, rows, name, history)
    if history and history.n_damaged:
        survey = survey.noting(f"Skipped {counted(history.n_damaged, 'damaged line')} of the history.")
    if schema:  # The sample may have missed the few values of such a column.
        tables = [TableCells(schema, each) for each in (rows.rows, survey.covering) if each is not None]
        empty = [name for name, role in schema.roles.items() if role == "empty" and name in tables[0]]
        for name in (name for name in empty if any(table.keys(name).any() for table in tables)):
            survey = survey.noting(f"{name} was empty when the model was fitted, so its values are not scored.")
    return checked, survey


def record(history: History, checked: Checked, findings: Summary, gate: Gate) -> None:
    """A shift keeps a delivery from widening the bounds, whether or not it fails the run."""
    passed = not gate.failures(findings) and (gate.accepts or not findings.shifts)
    failed = [f"{shift.column or 'delivery'}: {shift.kind}" for shift in findings.shifts]
    history.add(replace(checked.delivery, is_accepted=gate.accepts), passed, failed)


def setting_aside(model: Model, checked: Checked, survey: InputSurvey) -> tuple[Model, InputSurvey]:
    if checked.set_aside is None:
        return model, survey
    names = listed(map(column_name, checked.set_aside.columns))
    note = f"Rows are scored without the cells of {names} that are new to the model, or have changed as a whole."
    return replace(model, set_aside=checked.set_aside), survey.noting(note)


def _sampled(model: Model, survey: InputSurvey) -> Sampled:
    """It takes a pass to hash the rows of a table."""
    rows = Sampled(model.masked(survey.sample.data), survey.sampled, survey.n_rows)
    if (schema := model.encoder.schema) is None:
        return rows
    return rows._replace(hashes=np.concatenate(list(survey.each(partial(_hashes, model, schema)))))


def _hashes(model: Model, schema: Schema, batch: Batch) -> Array:
    return row_hashes(TableCells(schema, model.masked(batch.table.data)))


def _names(survey: InputSurvey) -> list[str]:
    """Without their folders, since models and reports are passed on."""
    return [Path(file.name).name for file in survey.files] or [survey.sample.name]
