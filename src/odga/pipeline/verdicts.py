"""`--verdicts`: an earlier output in which the user has filled a `verdict` column."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.encode.names import by_loose_name
from odga.encode.series import as_text
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.parsing.levels import level_keys
from odga.parsing.numbers import parse_numbers
from odga.parsing.text import fold, fold_all
from odga.pipeline.batches import Batches, InputSurvey
from odga.pipeline.fitting import naming
from odga.pipeline.matching import find_rows
from odga.pipeline.passes import rows_at
from odga.pipeline.tables import KEPT_SUFFIX, RESULT_COLUMNS
from odga.read import Table, read_table
from odga.verdicts import check_count
from odga.wording import counted, excerpt
from odga.write.plain_cells import without_defusing

VERDICT = "verdict"
_MEANINGS = dict.fromkeys(("outlier", "yes", "true", "1"), True) | dict.fromkeys(("fine", "no", "false", "0"), False)
_CHECKED_ROWS = 500


@dataclass(frozen=True)
class VerdictSheet:
    table: Table
    column: str
    rows: Array  # those with a verdict
    is_outlier: Array

    def teach(self, model: Model, batches: Batches, survey: InputSurvey) -> tuple[Model, InputSurvey]:
        """Rows of a table need not be in the input: last month's verdicts hold for this month's file."""
        if model.roles.get(self.column, "ignore") != "ignore":
            raise InputError(
                f'"{self.column}" is a column of the data too. If it holds your verdicts, add --ignore {self.column}. '
                f"If not, put them in a second column of that name, at the right of {self.table.name}."
            )
        if not len(self.rows):
            return model, survey.noting(f"{self.table.name} holds no verdicts yet.")
        if not isinstance(survey.sample.data, pl.DataFrame):
            model = self._teach_by_number(model, batches, survey)
        else:
            with naming(self.table):
                model = self._teach_by_value(model, batches, survey)
        n_outliers = int(self.is_outlier.sum())
        kinds = f"{counted(n_outliers, 'outlier')} and {len(self.rows) - n_outliers:,} fine"
        return model, survey.noting(f"Learnt from {counted(len(self.rows), 'verdict')} in {self.table.name}: {kinds}.")

    @property
    def _frame(self) -> pl.DataFrame:
        assert isinstance(self.table.data, pl.DataFrame)
        return self.table.data

    def _teach_by_value(self, model: Model, batches: Batches, survey: InputSurvey) -> Model:
        cells, schema = _input_columns(self._frame.drop(self.column)), model.encoder.schema
        if schema is None:
            return model.reviewed(cells[self.rows], self.is_outlier)
        match = find_rows(cells, self.rows, self.table.decimal, schema, batches, survey.template)
        # A spreadsheet rounds what it saves, so the input's own cells are better, where it has the row.
        others = np.setdiff1d(np.arange(len(self.rows)), match.found)
        if len(others):
            respelled = model.with_encoder(schema=match.schema)
            taught = respelled.reviewed(cells[self.rows[others]], self.is_outlier[others])
            model = replace(model, verdicts=taught.verdicts)
        return model.reviewed(match.rows, self.is_outlier[match.found]) if len(match.found) else model

    def _teach_by_number(self, model: Model, batches: Batches, survey: InputSurvey) -> Model:
        """The output for a matrix holds no values, only each row's number."""
        numbers, sample = self._numbers("row"), survey.sample
        is_row = (numbers >= 0) & (numbers < survey.n_rows) & (numbers == np.rint(numbers))
        if not is_row[self.rows].all():
            place = _place(self.table, self.rows[~is_row[self.rows]][0])
            raise InputError(f'{place}: "row" must be a row of {sample.name}, from 0 to {survey.n_rows - 1:,}.')
        flagged = numbers[is_row & (self._numbers(RESULT_COLUMNS[0]) > model.threshold)][:_CHECKED_ROWS]
        wanted, places = np.unique(np.append(numbers[self.rows], flagged).astype(np.int64), return_inverse=True)
        found = rows_at(batches, survey, wanted).data
        # One row in ten scores above 1, so this is far more than the numbers of another matrix would meet by chance.
        if len(flagged) and np.mean(model.scores(found[places[len(self.rows) :]], 1) > 1) < 0.25:
            raise InputError(
                f"{self.table.name} seems to be the output for another matrix: the rows that it flags are ordinary in "
                f"{sample.name}. Give the verdicts with their own matrix and --save, then score this one."
            )
        return model.reviewed(found[places[: len(self.rows)]], self.is_outlier)

    def _numbers(self, name: str) -> Array:
        if (own := by_loose_name(self._frame.columns).get(name)) is None:
            raise InputError(f'{self.table.name} has no column "{name}", as the output for a matrix has.')
        return parse_numbers(as_text(self._frame[own]).str.replace(",", "."), ".").to_numpy()


def read_verdicts(path: str) -> VerdictSheet:
    table = read_table(path)
    columns = table.data.columns if isinstance(table.data, pl.DataFrame) else []
    # If the data has a column of that name, the reader has numbered the user's own.
    named = [name for name in columns if re.fullmatch(rf"{VERDICT}(_\d+)?", fold(name))]
    if not named:
        raise InputError(f'{table.name} has no column "{VERDICT}". Add one, and write outlier or fine in it.')
    assert isinstance(table.data, pl.DataFrame)
    cells = as_text(table.data[named[-1]]).fill_null("")
    rows = (fold_all(cells) != "").arg_true().to_numpy()
    meanings = level_keys(cells[rows]).replace_strict(_MEANINGS, default=None, return_dtype=pl.Boolean)
    if meanings.has_nulls():
        row = int(rows[meanings.is_null().arg_true()[0]])
        raise InputError(
            f'{_place(table, row)}: {excerpt(cells[row])} in column "{named[-1]}" is no verdict. '
            "Write outlier or fine, yes or no, true or false, or 1 or 0; or leave the cell blank."
        )
    with naming(table):
        check_count(len(rows))
    return VerdictSheet(table, named[-1], rows, meanings.to_numpy())


def _place(table: Table, row: int) -> str:
    return f"{table.name}, " + (f"row {row}" if table.lines is None else f"{table.line_noun} {table.lines[row]}")


def _input_columns(output: pl.DataFrame) -> pl.DataFrame:
    """Undoes what writing an output does to the input's names and cells."""
    displaced = re.compile(f"({'|'.join(RESULT_COLUMNS)})({KEPT_SUFFIX})+")
    for name in RESULT_COLUMNS:
        if kept := [other for other in output.columns if (found := displaced.fullmatch(other)) and found[1] == name]:
            output = output.drop(name, strict=False).rename({max(kept, key=len): name})
    cells = output.with_columns(without_defusing(text) for text in output.select(pl.col(pl.String)))
    return cells.rename(dict(zip(cells.columns, without_defusing(pl.Series(cells.columns)), strict=True)))
