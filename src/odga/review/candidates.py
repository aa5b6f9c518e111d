"""The rows that a review can offer. They are so few that all can be scored again after each verdict."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.detectors.ruled import with_breaches
from odga.encode.series import cell_texts
from odga.findings.causes import NO_ENTRIES, STRANGE
from odga.findings.clues import Diagnosis
from odga.kernels.matrix import Array, stored_per_row
from odga.pipeline.batches import InputSurvey
from odga.pipeline.fitting import roles_in
from odga.pipeline.judging import JudgedBatch, Output, diagnoses_of, judge_all
from odga.pipeline.passes import ScoredInput, rows_at, score_all
from odga.pipeline.ranking import ranks_of
from odga.pipeline.result_rows import result_rows
from odga.pipeline.tables import take
from odga.read import Table
from odga.review.journal import CELL
from odga.verdicts import Scored

_MOST_ROWS, _FEWEST_ROWS = 10_000, 1000
_MOST_VALUES = 2**19


@dataclass(frozen=True)
class Candidates:
    """All rows of a small input. Of a large one, the strangest and a sample of the others."""

    table: Table
    rows: Array  # their numbers in the input
    chunks: list[Scored]
    results: pl.DataFrame  # their rows of an output, from before this review, without the ignored columns
    entries: pl.DataFrame  # of the findings in the whole input
    flagged_elsewhere: int
    diagnoses: dict[int, Diagnosis]  # by row, from before this review: of the flagged ones, and of those shown since

    @classmethod
    def choose(cls, scored: ScoredInput, model: Model, decisions: pl.DataFrame) -> "Candidates":
        """`model` may hold more verdicts than the one that scored the input. Decided rows stay in any case."""
        survey, sample = scored.survey, scored.survey.sample.data
        width = len(model.roles) if isinstance(sample, pl.DataFrame) else stored_per_row(sample)
        most = int(np.clip(_MOST_VALUES / max(width, 1), _FEWEST_ROWS, _MOST_ROWS))
        ranks, scores, rows = ranks_of(scored.scores), scored.scores, np.arange(survey.n_rows)
        if model.verdicts is not scored.model.verdicts:
            scores = score_all(model, survey)
        if survey.n_rows > most:
            drawn = np.random.default_rng(0).choice(survey.n_rows, most // 2, replace=False)
            rows = np.union1d(np.flatnonzero(np.minimum(ranks, ranks_of(scores)) <= most // 2), drawn)
        table, parts = rows_at(survey, rows), list[pl.DataFrame]()
        judge_all(scored, ranks, [Output(_entries, parts.append)])

        flagged = np.flatnonzero(scored.scores[rows] > model.threshold)
        diagnoses = dict(zip(rows[flagged].tolist(), diagnoses_of(scored.model, take(table, flagged)), strict=True))
        reasons = [diagnosis.reason for diagnosis in diagnoses.values()]
        results = _results(_without_ignored(table, model), rows, scored.scores[rows], ranks[rows], flagged, reasons)
        elsewhere = int(np.count_nonzero(np.delete(scores, rows) > model.threshold))
        chosen = cls(table, rows, list(model.scored(table.data)), results, pl.concat(parts), elsewhere, diagnoses)
        # What earlier verdicts on other rows have dismissed is no finding any more.
        excused = np.flatnonzero((scored.scores > model.threshold) & (scores <= model.threshold))
        excused = np.setdiff1d(excused, np.append(decisions["row"], chosen.verdicts(model)["row"]))
        is_left = ~pl.col("row").is_in(excused) | (pl.col("kind") != STRANGE)
        entries = chosen.entries.filter(is_left)
        earlier = _earlier_corrections(decisions.join(entries, CELL, "anti", nulls_equal=True), survey)
        return replace(chosen, entries=pl.concat([entries, *earlier], how="diagonal_relaxed"))

    def scores(self, model: Model) -> Array:
        verdicts = model.verdicts
        scores = np.concatenate([verdicts.adjusted(each, model) if verdicts else each.scores for each in self.chunks])
        if model.rules is None:
            return scores
        is_broken = np.concatenate([model.rules.is_broken(chunk.table) for chunk in self.chunks if chunk.table])
        return with_breaches(scores, is_broken, model.threshold)

    def verdicts(self, model: Model) -> pl.DataFrame:
        """Each row that has one, and whether it `is_outlier`."""
        confirmed, dismissed = np.zeros((2, len(self.rows)), bool)
        if model.verdicts is not None:
            confirmed, dismissed = np.hstack([model.verdicts.judged.own_verdicts(chunk) for chunk in self.chunks])
        return pl.DataFrame({"row": self.rows, "is_outlier": confirmed}).filter(confirmed | dismissed)


def _earlier_corrections(decisions: pl.DataFrame, survey: InputSurvey) -> list[pl.DataFrame]:
    """Entries for accepted changes to cells that are as they were, but are no longer suspect."""
    accepted = decisions.filter("is_accepted", pl.col("row") < survey.n_rows).drop_nulls("new")
    if accepted.is_empty() or not isinstance(survey.sample.data, pl.DataFrame):
        return []
    rows = np.unique(accepted["row"].to_numpy())
    frame = pl.DataFrame(rows_at(survey, rows).data)
    is_unchanged = [
        name in frame and cell_texts(frame[name], np.searchsorted(rows, [row])) == [value]
        for row, name, value in accepted["row", "column", "value"].iter_rows()
    ]
    title = pl.lit("Your earlier corrections")
    return [accepted.filter(is_unchanged).select(*CELL, title=title, suggestion="new", is_sure=False, confidence=1.0)]


def _entries(batch: JudgedBatch) -> pl.DataFrame:
    """The cell that a strange row is blamed for gets its value too, so that it can be typed over."""
    entries, frame = batch.entries, batch.table.data
    values, places = entries["value"].clone(), entries["row"].to_numpy() - batch.start
    blamed = entries.with_row_index().filter(kind=STRANGE).group_by("column").agg("index")
    for name, own in blamed.drop_nulls().iter_rows():
        if isinstance(frame, pl.DataFrame) and name in frame:
            values.scatter(own, cell_texts(frame[name], places[own]))
    return entries.with_columns(values)


def no_results(scored: ScoredInput) -> pl.DataFrame:
    """The columns of `Candidates.results`."""
    none = np.empty(0, np.int64)
    return _results(_without_ignored(scored.survey.template, scored.model), none, np.empty(0), none, none, [])


def _results(
    table: Table, rows: Array, scores: Array, ranks: Array, flagged: Array, reasons: list[str]
) -> pl.DataFrame:
    results, _ = result_rows(JudgedBatch(table, 0, scores, ranks, flagged, reasons, NO_ENTRIES, NO_ENTRIES, []))
    return results if isinstance(table.data, pl.DataFrame) else results.with_columns(row=rows)


def _without_ignored(table: Table, model: Model) -> Table:
    if not isinstance(table.data, pl.DataFrame):
        return table
    ignored = {name for name, role in roles_in(model, table).items() if role == "ignore"}
    return replace(table, data=table.data[[name for name in table.data.columns if name not in ignored]])
