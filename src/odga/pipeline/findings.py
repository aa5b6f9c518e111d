"""From scores to `Findings`, for files and for tables in memory alike."""

from bisect import bisect_right
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from odga.detectors.inputs import rows_to_score
from odga.detectors.model import Model
from odga.encode.series import as_text
from odga.explain.describer import shortened
from odga.kernels.matrix import Array
from odga.pipeline.batches import Batches, HeldBatches, InputSurvey, Output, Progress, no_progress
from odga.pipeline.passes import Review, ranks_of, review_all, score_all
from odga.pipeline.tables import join, take
from odga.read import Table
from odga.write.findings import Findings, RowMap, StrangeRow, score_histogram

if TYPE_CHECKING:
    from odga.detectors.base import Detector

REPORTED_ROWS = 500
_MAPPED_ROWS = 2500
_MOST_IDENTIFIERS = 3


def findings_of(detector: "Detector", X: Any, *, source: str = "the table", top: int = REPORTED_ROWS) -> Findings:
    """All that a report shows of a fitted detector's view of `X`, with its `top` strangest rows."""
    model = detector._model
    table = Table(source, rows_to_score(X, model.encoder, model.detector))
    if not table.n_rows:
        raise ValueError("X has no rows.")
    batches, survey = HeldBatches(table, detector.n_jobs), InputSurvey.of(table)
    findings = gather_findings(model, batches, survey, score_all(model, batches, survey), top, for_report=True)
    return replace(findings, shifts=tuple(model.shifts(table.data)))


def gather_findings(
    model: Model,
    batches: Batches,
    survey: InputSurvey,
    scores: Array,
    top: int,
    for_report: bool,
    output: Output | None = None,
    progress: Progress = no_progress,
) -> Findings:
    """Take the last pass over the rows, which also writes the output."""
    ranks, threshold = ranks_of(scores), model.threshold
    review = review_all(model, batches, survey, scores, ranks, top, output, progress)
    diagnoses = model.diagnoses(review.strangest.data, 3, for_report) if len(review.rows) else []
    described = zip(review.rows.tolist(), _identities(model, review, survey), diagnoses, strict=True)
    strangest = [
        StrangeRow(row, int(ranks[row]), float(scores[row]), bool(scores[row] > threshold), identity, diagnosis)
        for row, identity, diagnosis in described
    ]
    return Findings(
        source=survey.sample.name,
        method=model.detector,
        n_rows=survey.n_rows,
        n_flagged=review.patterns.total(),
        threshold=threshold,
        contamination=model.parameters["contamination"],
        histogram=score_histogram(scores, threshold),
        strangest=tuple(sorted(strangest, key=lambda row: row.rank)),
        groups=tuple(review.patterns.most_common()),
        roles=model.roles,
        notes=(*map(str, survey.sample.notes), *survey.notes),
        shifts=(),
        row_map=_row_map(model, review, survey, scores) if for_report else None,
    )


def _identities(model: Model, review: Review, survey: InputSurvey) -> list[str]:
    """What lets a reader find each row again: its identifier cells, and its place in one of several files."""
    frame, clauses = review.strangest.data, [list[str]() for _ in review.rows]
    if isinstance(frame, pl.DataFrame):
        names = [name for name, role in model.roles.items() if role == "identifier" and name in frame]
        for name in names[:_MOST_IDENTIFIERS]:
            for said, cell in zip(clauses, as_text(frame[name]), strict=True):
                said += [f"{name} {shortened(cell)}"] if cell else []
    if len(survey.files) > 1:
        for said, row in zip(clauses, review.rows.tolist(), strict=True):
            name, start = survey.files[bisect_right(survey.files, row, key=lambda file: file[1]) - 1]
            said.append(f"row {row - start} of {name}")
    return [", ".join(said) for said in clauses]


def _row_map(model: Model, review: Review, survey: InputSurvey, scores: Array) -> RowMap:
    n = len(survey.sampled)
    drawn = np.sort(np.random.default_rng(0).choice(n, min(n, _MAPPED_ROWS), replace=False))
    drawn = drawn[~np.isin(survey.sampled[drawn], review.rows)]
    rows = np.append(survey.sampled[drawn], review.rows)
    return RowMap(rows, model.places(join([take(survey.sample, drawn), review.strangest]).data, -1), scores[rows])
