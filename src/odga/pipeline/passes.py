"""The passes that score and fetch rows. A batch's work is the same in this process and on a cluster's workers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.errors import InputError
from odga.findings.shifts import Shift
from odga.kernels.matrix import Array
from odga.pipeline.batches import Batch, Batches, InputSurvey, Progress, no_progress
from odga.pipeline.duplicate_checks import Check, checks_for
from odga.pipeline.duplicates import AllRepeats, RepeatFinder
from odga.pipeline.fitting import roles_in
from odga.pipeline.spill import Spill
from odga.pipeline.tables import conformed, join, take
from odga.read import Table


class ScoredInput(NamedTuple):
    model: Model
    batches: Batches
    survey: InputSurvey
    scores: Array
    repeats: AllRepeats
    shifts: tuple[Shift, ...] = ()


@contextmanager
def scored_input(
    model: Model, batches: Batches, survey: InputSurvey, progress: Progress = no_progress
) -> Iterator[ScoredInput]:
    """One pass gives the scores and the duplicates."""
    with Spill() as spill:
        finder = RepeatFinder(checks_for(survey, roles_in(model, survey.sample)), survey.n_rows, spill)
        scores = score_all(model, batches, survey, progress, finder)
        yield ScoredInput(model, batches, survey, scores, finder.repeats())


def score_all(
    model: Model,
    batches: Batches,
    survey: InputSurvey,
    progress: Progress = no_progress,
    finder: RepeatFinder | None = None,
) -> Array:
    """`finder` is shown every row on the way."""
    scores, done = np.empty(survey.n_rows), 0
    work = partial(_score, model, survey.template, batches.n_jobs, finder.checks if finder else ())
    progress("Scoring", 0, survey.n_rows)
    for part, hashes in batches.map(work):
        if done + len(part) > len(scores):
            raise changed(survey.sample)
        scores[done : done + len(part)] = part
        if finder:
            finder.add(done, hashes)
        done += len(part)
        progress("Scoring", done, survey.n_rows)
    if done < len(scores):
        raise changed(survey.sample)
    return scores


def _score(
    model: Model, template: Table, n_jobs: int | None, checks: Sequence[Check], batch: Batch
) -> tuple[Array, list[Array]]:
    rows = conformed(batch.table, template)
    return model.scores(rows, n_jobs), [check.hashes(rows) for check in checks if isinstance(rows, pl.DataFrame)]


def rows_at(batches: Batches, survey: InputSurvey, rows: Array) -> Table:
    """The rows with these numbers, which are in rising order. It takes a pass."""
    return join([survey.template, *batches.map(partial(_rows_in, rows))])


def _rows_in(rows: Array, batch: Batch) -> Table:
    return take(batch.table, rows[(rows >= batch.start) & (rows < batch.stop)] - batch.start)


def changed(table: Table) -> InputError:
    return InputError(f"{table.name} changed while it was read. Run again once it is complete.")
