"""A whole run, from files to outputs. Input of any size takes the same passes: survey, score, judge."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec

import polars as pl

from odga.deliveries.history import History
from odga.detectors.fitting import Method
from odga.detectors.loading import load_model
from odga.detectors.model import Model
from odga.encode.table_cells import TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.spill import Spill
from odga.parsing import Spelling
from odga.parsing.text import fold
from odga.pipeline.batches import Batches, HeldBatches, InputSurvey, Progress, no_progress
from odga.pipeline.deliveries import check_delivery, record, setting_aside, with_deliveries
from odga.pipeline.entities import profiled
from odga.pipeline.files import FileBatches
from odga.pipeline.fitting import adapt_to, fit_to, with_rules
from odga.pipeline.outputs import Outputs
from odga.pipeline.passes import ScoredInput, score_all, scored_input
from odga.pipeline.repaired import check_repairable, write_repaired
from odga.pipeline.repaired.cells_file import CellsFile
from odga.pipeline.survey import survey_of
from odga.read import ReadOptions, Table, check_readable
from odga.rules.file import read_rules
from odga.rules.ruleset import Rules
from odga.wording import joined
from odga.write.outputs import check_outputs
from odga.write.streams import byte_output
from odga.write.summary import Summary

BATCH_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Job:
    """`inputs` are files or one table in memory."""

    inputs: tuple[str, ...] | Table
    reading: ReadOptions = field(default_factory=ReadOptions)
    outputs: Outputs = field(default_factory=Outputs)
    verdicts: str | None = None
    rules: str | None = None
    per: tuple[str, ...] = ()
    scheduler: str | None = None
    progress: Progress = no_progress

    def detect(self, method: Method) -> Summary:
        """Fit a model, and judge the same rows."""
        self.outputs.check(self._paths, [self.verdicts])
        with self.fitted(method, may_be_saved=bool(self.outputs.save)) as scored:
            return self.outputs.write(scored, self._paths)

    def score(self, path: str, spelling: Spelling) -> Summary:
        """Judge the rows by a saved model and its threshold."""
        self.outputs.check(self._paths, [path, self.verdicts])
        gate = self.outputs.gate
        history = None if gate.history is None else History.read(gate.history, self._paths)
        with self.loaded(path, spelling, True, history) as scored:
            findings = self.outputs.write(scored, self._paths)
        if history and scored.checked:
            record(history, scored.checked, findings, gate)
        return findings

    def apply(self, cells: str, path: str) -> int:
        """Write the input with the changes that a file of suspect cells marks, and count them."""
        check_outputs({"OUT": path}, [*self._paths, cells])
        marked = CellsFile.read(cells)
        with self._surveyed(0, {}) as survey:
            check_repairable(path, self._paths, survey.sample)
            write_repaired(path, self._paths, survey, changes := marked.changes(survey))
        return len(changes)

    def draft(self, method: Method, path: str) -> int:
        """Write down the rules that the input keeps, and count them."""
        from odga.rules.draft import drafted

        check_outputs({"OUT": path}, self._paths)
        given = method.parameters
        with self._surveyed(given["random_state"], given["roles"] or {}) as survey:
            if not isinstance(sample := survey.sample.data, pl.DataFrame):
                raise InputError(f"{survey.sample.name} is a matrix, and rules need a table with named columns.")
            model = fit_to(method, survey)
            assert model.encoder.schema
            table = WholeTable(TableCells(model.encoder.schema, sample), survey)
            text, n_rules = drafted(table, model.table_views, model.suspect_cells(sample))
        with byte_output(path) as stream:
            stream.write(text.encode())
        return n_rules

    @contextmanager
    def fitted(self, method: Method, may_be_saved: bool = True) -> Iterator[ScoredInput]:
        """The input, scored by a new model. The method's `random_state` is a number."""
        method = method.with_rules(self.rules)
        given, teach = method.parameters, self._teaching()
        self._check_rules(method.rules)
        self._check_per(self.per)
        roles, profiler, events = given["roles"] or {}, None, None
        with self._surveyed(given["random_state"], roles, bool(self.per)) as survey:
            if self.per:
                spelling = Spelling(given["decimal"], given["date_order"])
                profiler, survey, events = profiled(self.per, roles, spelling, survey)
            model = replace(fit_to(method, survey), profiler=profiler)
            if may_be_saved and not self.per:
                model = with_deliveries(model, survey)
            if not survey.is_whole:
                survey = survey.noting(f"Fitted on a uniform sample of {len(survey.sampled):,} rows.")
            if teach and not isinstance(given["contamination"], str):  # A share is of the scores before any verdict.
                model = model.with_share(score_all(model, survey))
            if teach:
                model, survey = teach(model, survey)
            with scored_input(model, survey) as scored:
                yield scored._replace(model=model if teach else model.with_share(scored.scores), events=events)

    @contextmanager
    def loaded(
        self, path: str, spelling: Spelling, sets_aside: bool = False, history: History | None = None
    ) -> Iterator[ScoredInput]:
        """The input, scored by a saved model. With `sets_aside`, what has changed as a whole does not count."""
        model, teach = load_model(path), self._teaching()
        rules = None if self.rules is None else read_rules(self.rules)
        self._check_rules(rules or model.rules)
        profiler, events = model.profiler, None
        self._check_per(keys := profiler.columns.keys if profiler else ())
        if self.per and set(map(fold, self.per)) != set(map(fold, keys)):
            how = f"per {joined(keys)}" if keys else "without --per"
            raise InputError(f"{path} was fitted {how}. Leave --per out, or fit a new model with `odga detect --per`.")
        with self._surveyed(0, profiler.columns.roles if profiler else model.roles, bool(keys)) as survey:
            if profiler:
                _, survey, events = profiled(profiler, {}, spelling, survey)
            model, survey = adapt_to(model, survey, spelling)
            fitted, model = model, with_rules(model, rules, survey) if rules else model
            checked, survey = (None, survey) if profiler else check_delivery(model, fitted, survey, history)
            if teach:
                model, survey = teach(model, survey)
            if sets_aside and checked:
                model, survey = setting_aside(model, checked, survey)
            with scored_input(model, survey, checked.shifts if checked else ()) as scored:
                yield scored._replace(checked=checked, events=events)

    @property
    def _paths(self) -> tuple[str, ...]:
        return () if isinstance(self.inputs, Table) else self.inputs

    def _check_rules(self, rules: Rules | None) -> None:
        """No output may replace the rules, or a table that they name. A check without rules would always pass."""
        if rules:
            check_outputs(self.outputs.paths, rules.files)
        if self.outputs.gate.fails_on_rules and not (rules and (rules.columns or rules.rules)):
            raise InputError("--fail-on-rules needs --rules FILE with a rule in it, or a model that was saved so.")

    def _check_per(self, keys: tuple[str, ...]) -> None:
        outputs, gate = self.outputs, self.outputs.gate
        given: dict[str, object] = {"--cells": outputs.cells, "--repaired": outputs.repaired, "--rules": self.rules}
        given |= {"--history": gate.history, "--fail-on-shift": gate.fails_on_shift}
        if keys and (option := next((option for option, value in given.items() if value), None)):
            way = "Run it without --per" if self.per else "Use a model that was fitted without --per"
            raise InputError(f"{option} is for single rows, and this run scores each {joined(keys)}. {way}.")

    def _teaching(self) -> Callable[[Model, InputSurvey], tuple[Model, InputSurvey]] | None:
        """The verdicts are read now, so that a fault in them is found before the long work."""
        if self.verdicts is None:
            return None
        from odga.pipeline.verdicts import read_verdicts

        return read_verdicts(self.verdicts).teach

    @contextmanager
    def _surveyed(self, seed: int, roles: Mapping[str, str], are_events: bool = False) -> Iterator[InputSurvey]:
        if isinstance(self.inputs, Table):
            yield InputSurvey.of(self.inputs, progress=self.progress)
            return
        reading = replace(self.reading, ignored=tuple(name for name, role in roles.items() if role == "ignore"))
        for path in self.inputs:
            check_readable(path, reading)  # A wrong name at the end of a long list is found now.
        with self._batches(reading) as batches:
            survey = survey_of(batches, seed, self.progress if are_events else self._count_rows)
            self.outputs.check_table(survey.sample, self._paths)
            is_held = survey.is_whole and self.scheduler is None
            yield replace(survey, batches=HeldBatches(survey.sample) if is_held else batches, progress=self.progress)

    def _count_rows(self, stage: str, done: int, total: int | None) -> None:
        self.outputs.check_size(done)
        self.progress(stage, done, total)

    @contextmanager
    def _batches(self, reading: ReadOptions) -> Iterator[Batches]:
        if self.scheduler is None:
            with Spill() as spill:
                yield FileBatches(self._paths, reading, BATCH_BYTES, spill)
            return
        if not find_spec("distributed"):
            raise InputError('--scheduler needs Dask. In odga\'s folder, run: pip install ".[distributed]"')
        from odga.pipeline.cluster import cluster_batches

        with cluster_batches(self.scheduler, self._paths, reading, BATCH_BYTES) as batches:
            yield batches
