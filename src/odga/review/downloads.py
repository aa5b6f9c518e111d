"""The files that the page gives: the corrected input, its list of changes, the results and the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from odga.cells.approval import BLANK, marked_changes
from odga.cells.repair import YES
from odga.detectors.model import Model
from odga.encode.names import unique_names
from odga.errors import InputError
from odga.findings.causes import STRANGE
from odga.pipeline.fitting import with_rules
from odga.pipeline.judging import JudgedBatch, Output, judge_all
from odga.pipeline.outputs import save_model
from odga.pipeline.passes import ScoredInput, score_all
from odga.pipeline.ranking import ranks_of
from odga.pipeline.repaired import check_repairable, write_repaired
from odga.pipeline.result_rows import result_rows
from odga.pipeline.verdicts import FINE, OUTLIER, VERDICT
from odga.review.journal import CELL
from odga.review.session import ACCEPTED, State
from odga.rules.file import read_rules
from odga.write.html import stem_of
from odga.write.tables import table_writer


def has_cells(scored: ScoredInput) -> bool:
    """Whether its rows are those of a table that can be corrected: not of a matrix, nor the profiles of `--per`."""
    return isinstance(scored.survey.sample.data, pl.DataFrame) and scored.events is None


@dataclass(frozen=True)
class Downloads:
    scored: ScoredInput
    inputs: Sequence[str]
    rules: Path  # the file that `State.rules` is kept in

    @property
    def offered(self) -> dict[str, tuple[str, Callable[[str, State], None]]]:
        """By their addresses: the name to save each under, and what writes it."""
        source, table = Path(self.inputs[0]), self.scored.survey.sample
        stem = stem_of(source.name) if source.exists() else "table"
        files: dict[str, tuple[str, Callable[[str, State], None]]] = {
            "results.csv": (f"{stem}-results.csv", self._results),
            "model.odga": (f"{stem}.odga", self.model),
        }
        if not has_cells(self.scored):
            return files
        try:
            check_repairable(name := f"{stem}-corrected{source.name.removeprefix(stem)}", self.inputs, table)
        except InputError:  # a format that odga only reads
            name = f"{stem}-corrected.csv"
        return files | {"corrected": (name, self._corrected), "cells.csv": (f"{stem}-cells.csv", _write_cells)}

    def model(self, path: str, state: State) -> None:
        save_model(path, self._taught(state))

    def _taught(self, state: State) -> Model:
        """With the verdicts, and with the values that were kept as fine."""
        if not state.rules:
            return state.model
        own, ruled = state.model.rules, with_rules(state.model, read_rules(self.rules), self.scored.survey)
        return replace(state.model, rules=own.with_fine_of(ruled.rules)) if own and ruled.rules else ruled

    def _corrected(self, path: str, state: State) -> None:
        survey = self.scored.survey
        assert isinstance(survey.sample.data, pl.DataFrame)
        cells = _cells(state)
        places = [f"row {row:,}" for row in cells["row"]]
        changes = marked_changes(cells, survey.sample.data.columns, survey.n_rows, survey.sample.name, places)
        write_repaired(path, self.inputs, survey, changes)

    def _results(self, path: str, state: State) -> None:
        scores = score_all(model := self._taught(state), self.scored.survey)
        words = {row: OUTLIER if is_outlier else FINE for row, is_outlier in state.outcomes.iter_rows()}

        def with_verdicts(batch: JudgedBatch) -> pl.DataFrame:
            rows, numbers = result_rows(batch)[0], pl.Series(batch.start + np.arange(len(batch.scores)))
            verdicts = numbers.replace_strict(words, default=None, return_dtype=pl.String)
            return rows.with_columns(verdicts.alias(unique_names([*rows.columns, VERDICT])[-1]))

        with table_writer(path) as write:
            scored = self.scored._replace(model=model, scores=scores)
            judge_all(scored, ranks_of(scores), [Output(with_verdicts, write)])


def _cells(state: State) -> pl.DataFrame:
    """As `--cells` lists them, with the typed values, and with `apply` set for exactly the accepted changes."""
    has_new = pl.col("new").is_not_null()
    apply = pl.when(ACCEPTED & has_new).then(pl.lit(YES)).when(~ACCEPTED).then(pl.lit("no"))
    cells = state.entries.filter((pl.col("kind") != STRANGE) | has_new).unique(CELL, maintain_order=True)
    cells = cells.drop_nulls("value").sort("row", maintain_order=True)
    suggestion = pl.col("new").replace("", BLANK).alias("suggestion")
    return cells.select("row", "column", "value", suggestion, "kind", "confidence", apply=apply)


def _write_cells(path: str, state: State) -> None:
    with table_writer(path) as write:
        write(_cells(state))
