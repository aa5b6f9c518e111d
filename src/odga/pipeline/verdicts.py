"""`--verdicts`: an earlier output in which the user has filled a `verdict` column."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.encode.encoder import Rows
from odga.encode.names import by_loose_name, places_of
from odga.encode.series import as_text
from odga.encode.table_cells import TableCells
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.parsing.levels import level_keys
from odga.parsing.numbers import parse_numbers
from odga.parsing.text import fold, fold_all
from odga.pipeline.batches import InputSurvey
from odga.pipeline.fitting import naming
from odga.pipeline.matching import Originals, find_corrected, find_rows
from odga.pipeline.passes import rows_at, score_all
from odga.pipeline.tables import KEPT_SUFFIX, RESULT_COLUMNS
from odga.read import Table, read_table
from odga.verdicts import check_count
from odga.wording import counted, excerpt
from odga.write.plain_cells import without_defusing

VERDICT, OUTLIER, FINE, KIND_IS_FINE = "verdict", "outlier", "fine", "all fine"
_MEANINGS = dict.fromkeys((OUTLIER, "yes", "true", "1"), True)
_MEANINGS |= dict.fromkeys((FINE, KIND_IS_FINE, "no", "false", "0"), False)
_SCORE, _RANK, *_ = RESULT_COLUMNS
_CHECKED_ROWS = 500


@dataclass(frozen=True)
class VerdictSheet:
    table: Table
    column: str
    rows: Array  # those with a verdict
    is_outlier: Array
    is_of_kind: Array  # whether a dismissal holds for every key

    def teach(self, model: Model, survey: InputSurvey) -> tuple[Model, InputSurvey]:
        """Rows of a table need not be in the input: last month's verdicts hold for this month's file."""
        if model.roles.get(self.column, "ignore") != "ignore":
            raise InputError(
                f'"{self.column}" is a column of the data too. If it holds your verdicts, add --ignore {self.column}. '
                f"If not, put them in a second column of that name, at the right of {self.table.name}."
            )
        if not len(self.rows):
            return model, survey.noting(f"{self.table.name} holds no verdicts yet.")
        if not isinstance(survey.sample.data, pl.DataFrame):
            model, is_used = self._teach_by_number(model, survey), np.ones(len(self.rows), bool)
        elif model.profiler:
            model, is_used = self._teach_by_key(model, model.profiler.columns.keys, survey.sample.data)
        else:
            with naming(self.table):
                model, is_used = self._teach_by_value(model, survey)
        if (n_lost := int((~is_used).sum())) and model.profiler:
            survey = survey.noting(f"Left out {counted(n_lost, 'verdict')} on entities that are not in this input.")
        elif n_lost:
            survey = survey.noting(
                f"Left out {counted(n_lost, 'verdict')} on rows that were corrected in {self.table.name}, and are not "
                "in this input. Give the verdicts with their own file and --save, then score this one."
            )
        n_used, n_outliers = int(is_used.sum()), int(self.is_outlier[is_used].sum())
        kinds = f"{counted(n_outliers, 'outlier')} and {n_used - n_outliers:,} fine"
        return model, survey.noting(f"Learnt from {counted(n_used, 'verdict')} in {self.table.name}: {kinds}.")

    @property
    def frame(self) -> pl.DataFrame:
        assert isinstance(self.table.data, pl.DataFrame)
        return self.table.data

    def as_spelt_in(self, model: Model, survey: InputSurvey) -> pl.DataFrame:
        """The sheet as text. Numbers and dates that a spreadsheet has respelt can again stand beside the input's."""
        text, schema = pl.DataFrame([as_text(column) for column in self.frame]), model.encoder.schema
        if schema is None or model.profiler or not len(self.rows) or not isinstance(survey.sample.data, pl.DataFrame):
            return text
        sheet = _input_columns(self.frame.drop(self.column))
        cells = TableCells(find_rows(sheet, self.rows, self.table.decimal, schema, survey).schema, sheet)
        for own, read in zip(schema.columns, cells.schema.columns, strict=True):
            if (name := cells.series(own.name).name) not in text:
                continue
            if own.role == "number" and own.decimal != read.decimal:
                text = text.with_columns(pl.col(name).str.replace_many([",", "."], [".", ","]))
            elif own.role == "date" and own.date_order != read.date_order:
                days = zip(cells.numbers(own.name).tolist(), text[name], strict=True)
                text = text.with_columns(
                    pl.Series(name, [own.show(day) if np.isfinite(day) else cell for day, cell in days])
                )
        return text

    def _taught(self, model: Model, rows: Rows, places: Array) -> Model:
        return model.reviewed(rows, self.is_outlier[places], self.is_of_kind[places])

    def _teach_by_key(self, model: Model, keys: tuple[str, ...], profiles: pl.DataFrame) -> tuple[Model, Array]:
        """The output for entities holds only their keys. Also gives which verdicts were used."""
        sheet = self.frame[self.rows][:, places_of(keys, self.frame.columns, table=self.table.name)]
        own, wanted = _plain_keys(profiles[list(keys)]), _plain_keys(sheet)
        places = own.with_row_index().filter(own.is_unique())
        rows = wanted.join(places, own.columns, "left", nulls_equal=True, maintain_order="left")["index"]
        is_used = rows.is_not_null().to_numpy()
        taught = self._taught(model, profiles[rows.drop_nulls()], np.flatnonzero(is_used)) if is_used.any() else model
        return taught, is_used

    def _teach_by_value(self, model: Model, survey: InputSurvey) -> tuple[Model, Array]:
        """Also gives which verdicts were used."""
        sheet, schema = _input_columns(self.frame.drop(self.column)), model.encoder.schema
        cells, is_used, others = sheet[self.rows], np.ones(len(self.rows), bool), np.arange(len(self.rows))
        if schema is None:
            return self._taught(model, cells, others), is_used
        # A spreadsheet rounds what it saves, and the user may have corrected the row: the input's cells are better.
        match = find_rows(sheet, self.rows, self.table.decimal, schema, survey)
        found, rows, respelled = match.found, match.rows, model.with_encoder(schema=match.schema)
        if len(others := np.setdiff1d(others, found)):
            ranked = self._same_rank_and_score(others, model, survey)
            before = find_corrected(TableCells(match.schema, cells[others]), schema, survey, ranked)
            # If it is the input that was corrected, the verdict is on the sheet's cells.
            in_sheet = respelled.scores(cells[others[before.found]], 1)
            is_older = ~_is_mended(in_sheet, model.scores(before.rows, 1), model.threshold)
            found, rows = (
                np.append(found, others[before.found[is_older]]),
                pl.concat([rows, before.rows.filter(is_older)]),
            )
        if len(others := np.setdiff1d(others, found)):
            # Of a row from another file that is now far less strange, only the corrected cells are left.
            then, now = self._results(_SCORE)[others], respelled.scores(cells[others], 1)
            is_used[others] = ~_is_mended(then, now, model.threshold)
            others = others[is_used[others]]
            model = replace(model, verdicts=self._taught(respelled, cells[others], others).verdicts)
        order = np.argsort(found, kind="stable")  # Of two verdicts on one row, the later counts.
        return self._taught(model, rows[order], found[order]), is_used

    def _same_rank_and_score(self, places: Array, model: Model, survey: InputSurvey) -> Originals:
        """The output tells where each row stood, also in a table without identifiers."""
        scores, ranks = score_all(model, survey), self._results(_RANK)[places]
        among = np.flatnonzero((ranks >= 1) & (ranks <= len(scores)))
        rows = np.argsort(-scores, kind="stable")[ranks[among].astype(np.int64) - 1]
        is_same = np.isclose(scores[rows], self._results(_SCORE)[places[among]])
        wanted, where = np.unique(rows[is_same], return_inverse=True)
        return among[is_same], pl.DataFrame(rows_at(survey, wanted).data)[where]

    def _results(self, name: str) -> Array:
        """Of the rows with a verdict. The user may have deleted the column."""
        is_kept = name in by_loose_name(self.frame.columns)
        return self._numbers(name)[self.rows] if is_kept else np.full(len(self.rows), np.nan)

    def _teach_by_number(self, model: Model, survey: InputSurvey) -> Model:
        """The output for a matrix holds no values, only each row's number."""
        numbers, sample = self._numbers("row"), survey.sample
        is_row = (numbers >= 0) & (numbers < survey.n_rows) & (numbers == np.rint(numbers))
        if not is_row[self.rows].all():
            place = _place(self.table, self.rows[~is_row[self.rows]][0])
            raise InputError(f'{place}: "row" must be a row of {sample.name}, from 0 to {survey.n_rows - 1:,}.')
        flagged = numbers[is_row & (self._numbers(_SCORE) > model.threshold)][:_CHECKED_ROWS]
        wanted, places = np.unique(np.append(numbers[self.rows], flagged).astype(np.int64), return_inverse=True)
        found = rows_at(survey, wanted).data
        # One row in ten scores above 1, so this is far more than the numbers of another matrix would meet by chance.
        if len(flagged) and np.mean(model.scores(found[places[len(self.rows) :]], 1) > 1) < 0.25:
            raise InputError(
                f"{self.table.name} seems to be the output for another matrix: the rows that it flags are ordinary in "
                f"{sample.name}. Give the verdicts with their own matrix and --save, then score this one."
            )
        return self._taught(model, found[places[: len(self.rows)]], np.arange(len(self.rows)))

    def _numbers(self, name: str) -> Array:
        if (own := by_loose_name(self.frame.columns).get(name)) is None:
            raise InputError(f'{self.table.name} has no column "{name}", as the output for a matrix has.')
        return parse_numbers(as_text(self.frame[own]).str.replace(",", "."), ".").to_numpy()


def _is_mended(before: Array, after: Array, threshold: float) -> Array:
    return np.asarray((before > threshold) & (after < np.minimum(before / 2, threshold)))


def _plain_keys(keys: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet drops the zeros before a number."""
    texts = (as_text(key).str.strip_chars().str.replace(r"^0+(\d+)$", "$1") for key in keys)
    return pl.DataFrame({str(place): text for place, text in enumerate(texts)})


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
    return VerdictSheet(
        table, named[-1], rows, meanings.to_numpy(), (level_keys(cells[rows]) == KIND_IS_FINE).to_numpy()
    )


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
