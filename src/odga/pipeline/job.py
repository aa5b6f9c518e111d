"""A whole run, from files to outputs. Input of any size takes the same three passes: survey, score, write."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import NamedTuple

import polars as pl

from odga.atomic import all_or_none
from odga.detectors.fitting import Method
from odga.detectors.loading import load_model
from odga.detectors.model import Model
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.parsing import Spelling
from odga.pipeline.batches import Batches, HeldBatches, InputSurvey, Progress, no_progress
from odga.pipeline.files import FileBatches
from odga.pipeline.findings import REPORTED_ROWS, gather_findings
from odga.pipeline.fitting import adapt_to, fit_to
from odga.pipeline.passes import score_all
from odga.pipeline.survey import survey_of
from odga.read import BATCH_BYTES, ReadOptions, Table, check_readable
from odga.store.archive import write_model
from odga.write.findings import Findings
from odga.write.html import write_page
from odga.write.outputs import check_outputs


class ScoredInput(NamedTuple):
    model: Model
    batches: Batches
    survey: InputSurvey
    scores: Array


@dataclass(frozen=True)
class Job:
    """`inputs` are files or one table in memory. `top` is how many of the strangest rows to describe."""

    inputs: tuple[str, ...] | Table
    reading: ReadOptions = field(default_factory=ReadOptions)
    output: str | None = None
    report: str | None = None
    save: str | None = None
    top: int = 10
    scheduler: str | None = None
    progress: Progress = no_progress

    def detect(self, method: Method) -> Findings:
        """Fit a model, and judge the same rows."""
        self._check_outputs()
        with self.fitted(method) as scored:
            return self._finish(*scored, ())

    def score(self, model: str, spelling: Spelling) -> Findings:
        """Judge the rows by a saved model and its threshold."""
        self._check_outputs(model)
        with self.loaded(model, spelling) as scored:
            return self._finish(*scored, tuple(scored.model.shifts(scored.survey.sample.data)))

    @contextmanager
    def fitted(self, method: Method) -> Iterator[ScoredInput]:
        """The input, scored by a new model. The method's `random_state` is a number."""
        with self._surveyed(method.parameters["random_state"]) as (batches, survey):
            self.progress("Fitting", 0, None)
            model = fit_to(method, batches, survey, self.progress)
            if not survey.is_whole:
                survey = survey.noting(f"Fitted on a uniform sample of {len(survey.sampled):,} rows.")
            scores = score_all(model, batches, survey, self.progress)
            yield ScoredInput(model.with_share(scores), batches, survey, scores)

    @contextmanager
    def loaded(self, path: str, spelling: Spelling) -> Iterator[ScoredInput]:
        """The input, scored by a saved model."""
        model = load_model(path)
        with self._surveyed(seed=0) as (batches, survey):
            model, survey = adapt_to(model, survey, spelling)
            yield ScoredInput(model, batches, survey, score_all(model, batches, survey, self.progress))

    def _check_outputs(self, *models: str) -> None:
        outputs = {"-o": self.output, "--report": self.report, "--save": self.save}
        check_outputs(outputs, [*models, *(() if isinstance(self.inputs, Table) else self.inputs)])

    @contextmanager
    def _surveyed(self, seed: int) -> Iterator[tuple[Batches, InputSurvey]]:
        if isinstance(self.inputs, Table):
            yield HeldBatches(self.inputs), InputSurvey.of(self.inputs)
            return
        for path in self.inputs:
            check_readable(path, self.reading)  # A wrong name at the end of a long list is found now.
        if self.scheduler is None:
            files = FileBatches(self.inputs, self.reading, BATCH_BYTES)
            survey = survey_of(files, seed, self.progress)
            yield HeldBatches(survey.sample) if survey.is_whole else files, survey
            return
        if not find_spec("distributed"):
            raise InputError('--scheduler needs Dask. In odga\'s folder, run: pip install ".[distributed]"')
        from odga.pipeline.cluster import cluster_batches

        with cluster_batches(self.scheduler, self.inputs, self.reading, BATCH_BYTES) as batches:
            yield batches, survey_of(batches, seed, self.progress)

    def _finish(
        self, model: Model, batches: Batches, survey: InputSurvey, scores: Array, shifts: tuple[str, ...]
    ) -> Findings:
        top = max(self.top, REPORTED_ROWS) if self.report else self.top
        with all_or_none():
            if self.save:
                write_model(self.save, model)
            writing = batches.output(self.output, _numeric_text(model, survey)) if self.output else nullcontext()
            with writing as output:
                found = gather_findings(model, batches, survey, scores, top, bool(self.report), output, self.progress)
            findings = replace(found, shifts=shifts)
            if self.report:
                from odga.write.report import report_html

                shown = replace(findings, strangest=findings.strangest[:REPORTED_ROWS])
                page = report_html(shown if isinstance(self.inputs, Table) else _without_folder(shown, self.inputs))
                write_page(self.report, page)
        return findings


def _without_folder(findings: Findings, paths: tuple[str, ...]) -> Findings:
    """A report is forwarded, and the folder that its files share is nobody's business."""
    shared = os.path.commonprefix(paths)  # noqa: RUF071 - the paths are wanted as they were typed
    folder = shared[: max(shared.rfind("/"), shared.rfind(os.sep)) + 1]

    def short(text: str) -> str:
        for path in paths:
            text = text.replace(path, path.removeprefix(folder))
        return text

    return replace(
        findings,
        source=short(findings.source),
        notes=tuple(map(short, findings.notes)),
        strangest=tuple(replace(row, identity=short(row.identity)) for row in findings.strangest),
    )


def _numeric_text(model: Model, survey: InputSurvey) -> set[str]:
    """The columns that are text only because their file has no types, and where 1.234 is not a thousand."""
    frame, schema = survey.sample.data, model.encoder.schema
    if not isinstance(frame, pl.DataFrame) or set(frame.dtypes) != {pl.String}:
        return set()
    scored = zip(schema.columns, schema.cells_in(frame), strict=True) if schema else ()
    marks = {cells.name: column.decimal for column, cells in scored if column.role == "number"}
    return {name for name in frame.columns if marks.get(name, survey.sample.decimal) != ","}
