"""The passes that score and fetch rows. A batch's work is the same in this process and on a cluster's workers."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.repair import Value, ValueCounts, count_values
from odga.deliveries.shifts import Shift
from odga.detectors.checking import Checked
from odga.detectors.model import Appraisal, Model
from odga.detectors.set_aside import Key
from odga.encode.table_cells import TableCells
from odga.findings.clues import Diagnosis
from odga.findings.duplicate_checks import Check
from odga.findings.duplicates import AllRepeats, RepeatFinder
from odga.findings.peers import Peers
from odga.kernels.matrix import Array
from odga.kernels.spill import Spill
from odga.pipeline.batches import Batch, InputSurvey
from odga.pipeline.entities import EventSource
from odga.pipeline.fitting import roles_in
from odga.pipeline.tables import join, ragged_rows, take
from odga.read import Table


class ScoredInput(NamedTuple):
    model: Model
    survey: InputSurvey
    scores: Array
    repeats: AllRepeats
    shifts: tuple[Shift, ...] = ()
    counts: ValueCounts = ValueCounts(0, {})
    n_set_aside: int = 0  # rows that pass only with some of their cells left out
    checked: Checked | None = None  # by a saved model
    events: EventSource | None = None  # if the rows are profiles


@contextmanager
def scored_input(model: Model, survey: InputSurvey, shifts: tuple[Shift, ...] = ()) -> Iterator[ScoredInput]:
    """One pass gives the scores and the duplicates. Another is taken only if a repair depends on a value's count."""
    with Spill() as spill:
        finder = RepeatFinder(survey.sample.data, survey.n_rows, roles_in(model, survey.sample), spill)
        broken = {shift.column for shift in shifts if shift.is_broken}
        scores, wanted, n_spared = _appraise_all(model, survey, finder, broken)
        counts = sum(survey.map(partial(count_values, wanted)) if wanted else (), Counter[Value]())
        yield ScoredInput(model, survey, scores, finder.repeats(), shifts, ValueCounts(survey.n_rows, counts), n_spared)


def score_all(model: Model, survey: InputSurvey) -> Array:
    return _appraise_all(model, survey, None, ()).scores


def _appraise_all(
    model: Model, survey: InputSurvey, finder: RepeatFinder | None, broken: Collection[Key | None]
) -> Appraisal:
    """`finder` is shown every row on the way."""
    scores, wanted, n_spared, done = np.empty(survey.n_rows), set[Value](), 0, 0
    work = partial(_appraise, model, survey.batches.n_jobs, finder.checks if finder else (), broken)
    for part, hashes in survey.each(work, stage="Scoring"):
        scores[done : done + len(part.scores)] = part.scores
        if finder:
            finder.add(done, hashes)
        wanted |= part.values
        n_spared, done = n_spared + part.n_spared, done + len(part.scores)
    return Appraisal(scores, wanted, n_spared)


def _appraise(
    model: Model, n_jobs: int | None, checks: Sequence[Check], broken: Collection[Key | None], batch: Batch
) -> tuple[Appraisal, list[Array]]:
    rows, is_whole = batch.table.data, ~ragged_rows(batch.table)  # What is left of a ragged row may be just blanks.
    hashes = [check.hashes(rows) * is_whole for check in checks] if isinstance(rows, pl.DataFrame) else []
    return model.appraisal(rows, n_jobs, broken), hashes


def peers_in(scored: ScoredInput) -> Peers:
    survey, schema = scored.survey, scored.model.encoder.schema
    rows = survey.sample.data
    table = TableCells(schema, rows) if schema and isinstance(rows, pl.DataFrame) else None
    return Peers(table, survey.sampled, survey.is_whole, scored.model.table_views.keys_of)


def with_events(scored: ScoredInput, table: Table, diagnoses: list[Diagnosis]) -> list[Diagnosis]:
    """Of the rows in `table`, if they are profiles."""
    if scored.events is None or not diagnoses:
        return diagnoses
    lists = scored.events.lists(pl.DataFrame(table.data))
    return [diagnosis._replace(events=events) for diagnosis, events in zip(diagnoses, lists, strict=True)]


def rows_at(survey: InputSurvey, rows: Array) -> Table:
    """The rows with these numbers, which are in rising order. It takes a pass."""
    return join([survey.template, *survey.each(partial(_rows_in, rows))])


def _rows_in(rows: Array, batch: Batch) -> Table:
    return take(batch.table, rows[(rows >= batch.start) & (rows < batch.stop)] - batch.start)
