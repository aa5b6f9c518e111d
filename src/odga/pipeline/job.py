"""A whole run, from files to outputs. Input of any size takes the same three passes: survey, score, write."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from importlib.util import find_spec

import polars as pl

from odga.atomic import all_or_none
from odga.detectors.base import Detector
from odga.detectors.catalogue import load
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
from odga.write.findings import Findings
from odga.write.html import write_page
from odga.write.outputs import check_outputs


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

    def detect(self, detector: Detector) -> Findings:
        """Fit `detector`, whose `random_state` is a number, and judge the same rows."""
        self._check_outputs()
        with self._surveyed(detector.random_state) as (batches, survey):
            self.progress("Fitting", 0, None)
            detector = fit_to(detector, survey)
            if not survey.is_whole:
                note = f"Fitted on a uniform sample of {len(survey.sampled):,} rows."
                survey = replace(survey, sample=replace(survey.sample, notes=(*survey.sample.notes, note)))
            scores = score_all(detector, batches, survey, self.progress)
            detector.apply_share(scores)
            return self._finish(detector, batches, survey, scores, ())

    def score(self, model: str, spelling: Spelling) -> Findings:
        """Judge the rows by a saved model and its threshold."""
        self._check_outputs(model)
        detector = load(model)
        with self._surveyed(seed=0) as (batches, survey):
            detector, survey = adapt_to(detector, survey, spelling)
            scores = score_all(detector, batches, survey, self.progress)
            return self._finish(detector, batches, survey, scores, tuple(detector.shifts(survey.sample.data)))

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
        self, detector: Detector, batches: Batches, survey: InputSurvey, scores: Array, shifts: tuple[str, ...]
    ) -> Findings:
        top = max(self.top, REPORTED_ROWS) if self.report else self.top
        with all_or_none():
            if self.save:
                detector.save(self.save)
            writing = batches.output(self.output, _numeric_text(detector, survey)) if self.output else nullcontext()
            with writing as output:
                found = gather_findings(
                    detector, batches, survey, scores, top, bool(self.report), output, self.progress
                )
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


def _numeric_text(detector: Detector, survey: InputSurvey) -> set[str]:
    """The columns that are text only because their file has no types, and where 1.234 is not a thousand."""
    frame, schema = survey.sample.data, detector.fitted_.encoder.schema
    if not isinstance(frame, pl.DataFrame) or set(frame.dtypes) != {pl.String}:
        return set()
    scored = zip(schema.columns, schema.cells_in(frame), strict=True) if schema else ()
    marks = {cells.name: column.decimal for column, cells in scored if column.role == "number"}
    return {name for name in frame.columns if marks.get(name, survey.sample.decimal) != ","}
