"""The work on each batch. It is the same in this process and on a cluster's workers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.pipeline.batches import Batch, Batches, InputSurvey, Output, Progress, no_progress
from odga.pipeline.tables import conformed, join, take
from odga.read import Table

RESULT_COLUMNS = ("outlier_score", "outlier_rank", "is_outlier", "reason")
KEPT_SUFFIX = "_input"  # for an input column that has one of those names
_DIAGNOSES_AT_ONCE = 8192


class Review(NamedTuple):
    """What is kept from the last pass: the strangest rows, in input order, and the patterns of the flagged ones."""

    strangest: Table
    rows: Array
    patterns: Counter[str]


def score_all(model: Model, batches: Batches, survey: InputSurvey, progress: Progress = no_progress) -> Array:
    scores, done = np.empty(survey.n_rows), 0
    for part in batches.map(_Worker.of(model, batches, survey).score):
        if done + len(part) > len(scores):
            raise _changed(survey.sample)
        scores[done : done + len(part)] = part
        done += len(part)
        progress("Scoring", done, survey.n_rows)
    if done < len(scores):
        raise _changed(survey.sample)
    return scores


def rows_at(batches: Batches, survey: InputSurvey, rows: Array) -> Table:
    """The rows with these numbers, which are in rising order. It takes a pass."""
    return join([survey.template, *batches.map(partial(_rows_in, rows))])


def _rows_in(rows: Array, batch: Batch) -> Table:
    return take(batch.table, rows[(rows >= batch.start) & (rows < batch.stop)] - batch.start)


def ranks_of(scores: Array) -> Array:
    """1 for the highest score. Of equal scores, the earlier row comes first."""
    order = np.argsort(-scores, kind="stable")
    ranks = np.empty(len(scores), np.min_scalar_type(len(scores)))
    ranks[order] = np.arange(1, len(scores) + 1, dtype=ranks.dtype)
    return ranks


def review_all(
    model: Model,
    batches: Batches,
    survey: InputSurvey,
    scores: Array,
    ranks: Array,
    n_strangest: int,
    output: Output | None = None,
    progress: Progress = no_progress,
) -> Review:
    """Find the reasons of the flagged rows, and write every row if there is an output."""
    work = partial(_Worker.of(model, batches, survey).review, n_strangest, output.pack if output else None)
    reviews, done = [], 0
    for review, n_rows, packed in batches.map(work, scores, ranks):
        if output:
            output.append(packed)
        reviews.append(review)
        done += n_rows
        progress("Writing" if output else "Explaining", done, survey.n_rows)
    if done != survey.n_rows:
        raise _changed(survey.sample)
    tables, rows, patterns = zip(*reviews, strict=True)
    return Review(join(tables), np.concatenate(rows), sum(patterns, Counter()))


@dataclass(frozen=True)
class _Worker:
    model: Model
    template: Table
    n_jobs: int | None

    @classmethod
    def of(cls, model: Model, batches: Batches, survey: InputSurvey) -> "_Worker":
        return cls(model, survey.template, batches.n_jobs)

    def score(self, batch: Batch) -> Array:
        return self.model.scores(conformed(batch.table, self.template), self.n_jobs)

    def review(
        self, n_strangest: int, pack: Callable[[pl.DataFrame], Any] | None, batch: Batch, scores: Array, ranks: Array
    ) -> tuple[Review, int, Any]:
        if batch.table.n_rows != len(scores):
            raise _changed(self.template)
        table = replace(self.template, data=conformed(batch.table, self.template))
        is_flagged = scores > self.model.threshold
        flagged, patterns, reasons = np.flatnonzero(is_flagged), Counter[str](), []
        for start in range(0, len(flagged), _DIAGNOSES_AT_ONCE):
            diagnoses = self.model.diagnoses(table.data[flagged[start : start + _DIAGNOSES_AT_ONCE]], 3, False)
            patterns.update(diagnosis.pattern for diagnosis in diagnoses)
            reasons += [diagnosis.reason for diagnosis in diagnoses]
        packed = None
        if pack:
            reason = pl.repeat(None, len(scores), dtype=pl.String, eager=True).scatter(flagged, reasons)
            results = dict(zip(RESULT_COLUMNS, (scores, ranks.astype(np.int64), is_flagged, reason), strict=True))
            packed = pack(_own_columns(table, batch.start).hstack(pl.DataFrame(results)))
        strangest = np.flatnonzero(ranks <= n_strangest)
        return Review(take(table, strangest), batch.start + strangest, patterns), len(scores), packed


def _own_columns(table: Table, start: int) -> pl.DataFrame:
    if not isinstance(table.data, pl.DataFrame):
        return pl.DataFrame({"row": np.arange(start, start + table.n_rows)})
    frame = table.data
    for name in RESULT_COLUMNS:
        free = name
        while free in frame:
            free += KEPT_SUFFIX
        frame = frame if free == name else frame.rename({name: free})
    return frame


def _changed(table: Table) -> InputError:
    return InputError(f"{table.name} changed while it was read. Run again once it is complete.")
