"""The rows that a review can offer. They are so few that all can be scored again after each verdict."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.findings.cells import cell_table
from odga.kernels.matrix import Array, stored_per_row
from odga.pipeline.fitting import roles_in
from odga.pipeline.judging import Judged
from odga.pipeline.passes import ScoredInput, rows_at, score_all
from odga.pipeline.ranking import ranks_of
from odga.pipeline.result_rows import result_rows
from odga.read import Table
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
    patterns: Array  # of the rows that were flagged then, and None for the others
    flagged_elsewhere: int

    @classmethod
    def choose(cls, scored: ScoredInput, model: Model) -> "Candidates":
        """`model` may hold more verdicts than the one that scored the input."""
        survey, sample = scored.survey, scored.survey.sample.data
        width = len(model.roles) if isinstance(sample, pl.DataFrame) else stored_per_row(sample)
        most = int(np.clip(_MOST_VALUES / max(width, 1), _FEWEST_ROWS, _MOST_ROWS))
        ranks, scores, rows = ranks_of(scored.scores), scored.scores, np.arange(survey.n_rows)
        if survey.n_rows > most:
            if model.verdicts is not scored.model.verdicts:
                scores = score_all(model, scored.batches, survey)
            strangest = np.argpartition(-scores, most // 2)[: most // 2]
            rows = np.union1d(strangest, np.random.default_rng(0).choice(survey.n_rows, most // 2, replace=False))
        table = rows_at(scored.batches, survey, rows)

        flagged = np.flatnonzero(scored.scores[rows] > model.threshold)
        diagnoses = scored.model.diagnoses(table.data[flagged]) if len(flagged) else []
        results = _results(
            _without_ignored(table, model),
            rows,
            scored.scores[rows],
            ranks[rows],
            flagged,
            [each.reason for each in diagnoses],
        )
        patterns = np.full(len(rows), None)
        patterns[flagged] = [diagnosis.pattern if diagnosis.main_clues else None for diagnosis in diagnoses]
        elsewhere = int(np.count_nonzero(np.delete(scores, rows) > model.threshold))
        return cls(table, rows, list(model.scored(table.data)), results, patterns, elsewhere)

    def scores(self, model: Model) -> Array:
        verdicts = model.verdicts
        return np.concatenate([verdicts.adjusted(chunk, model) if verdicts else chunk.scores for chunk in self.chunks])

    def have_verdicts(self, model: Model) -> Array:
        if model.verdicts is None:
            return np.zeros(len(self.rows), bool)
        return np.concatenate([np.logical_or(*model.verdicts.judged.own_verdicts(chunk)) for chunk in self.chunks])


def no_results(scored: ScoredInput) -> pl.DataFrame:
    """The columns of `Candidates.results`."""
    none = np.empty(0, np.int64)
    return _results(_without_ignored(scored.survey.template, scored.model), none, np.empty(0), none, none, [])


def _results(
    table: Table, rows: Array, scores: Array, ranks: Array, flagged: Array, reasons: list[str]
) -> pl.DataFrame:
    results, _ = result_rows(
        Judged(table, 0, scores, ranks, flagged, reasons, pl.DataFrame(), cell_table([], table.data[:0]), [])
    )
    return results if isinstance(table.data, pl.DataFrame) else results.with_columns(row=rows)


def _without_ignored(table: Table, model: Model) -> Table:
    if not isinstance(table.data, pl.DataFrame):
        return table
    ignored = {name for name, role in roles_in(model, table).items() if role == "ignore"}
    return replace(table, data=table.data[[name for name in table.data.columns if name not in ignored]])
