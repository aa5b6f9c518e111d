"""Everything that fitting learns, and what can be asked of it about new rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from odga.cells.approval import marked_changes
from odga.cells.copies import repaired_like, repaired_numbers
from odga.cells.repair import Value, ValueCounts, count_values, to_count, with_apply
from odga.cells.restyling import restylings
from odga.cells.table_views import TableViews
from odga.deliveries.delivery import Delivery
from odga.deliveries.measuring import Sampled
from odga.deliveries.shifts import Shift
from odga.detectors.checking import Checked, check, misread_columns
from odga.detectors.explaining import Explaining
from odga.detectors.inputs import rows_to_score
from odga.detectors.ruled import BREACH_SCORE, RuledScoring, breaches_first
from odga.detectors.scoring import Scoring
from odga.detectors.set_aside import Key, SetAside
from odga.detectors.threshold import share_threshold
from odga.encode.encoder import Encoder, Rows
from odga.encode.frames import as_frame
from odga.encode.names import by_loose_name
from odga.encode.points import Points
from odga.encode.sampling import SAMPLE_ROWS
from odga.encode.table_cells import FrameScan, Scan, TableCells, WholeTable
from odga.errors import InputError
from odga.events import profiles
from odga.events.profiler import Profiler
from odga.findings.blame import Scorer
from odga.findings.causes import entries_of, findings_table, strange_entries
from odga.findings.cells import CAUSE, cell_table
from odga.findings.clues import Diagnosis, Group, group_rows
from odga.findings.describer import Describer
from odga.findings.diagnose import Examiner
from odga.findings.duplicates import repeats_in
from odga.findings.plane import lay_out
from odga.findings.references import References
from odga.findings.similar_rows import nearest_rows
from odga.findings.table import explanation_table, table_like
from odga.kernels.chunks import serial_blas
from odga.kernels.matrix import Array, stack, tidy
from odga.parsing import Spelling
from odga.parsing.text import fold
from odga.rules.ruleset import MaskedScan, Rules
from odga.rules.views import RuledViews
from odga.rules.whole_file import WholeFile
from odga.stored import stored
from odga.verdicts import Scored, Verdicts, learn


class Appraisal(NamedTuple):
    """All that one pass over some rows gives."""

    scores: Array
    values: set[Value]  # whose count in the whole file decides a repair
    n_spared: int  # rows that pass only without their cells in the broken columns


@stored("model")
@dataclass(frozen=True)
class Model:
    """What an estimator wraps, and what a model file holds. The command uses it directly."""

    detector: str  # the estimator's name
    parameters: dict[str, Any]  # the estimator's
    threshold: float
    encoder: Encoder
    scorer: Scorer
    references: References
    table_views: TableViews = field(default_factory=TableViews)
    verdicts: Verdicts | None = None
    set_aside: SetAside | None = None
    rules: Rules | None = None
    deliveries: tuple[Delivery, ...] = ()  # those of the fit
    profiler: Profiler | None = None  # if the command made the rows from events

    @property
    def roles(self) -> dict[str, str]:
        return self.encoder.schema.roles if self.encoder.schema else {}

    @property
    def is_of_entities(self) -> bool:
        return profiles.DESCRIPTION in self.roles

    @property
    def lessons(self) -> list[str]:
        return self._ruled.table_views.lessons

    @property
    def cell_floor(self) -> float:
        """Only rows that score above this hold suspect cells. If no fitted row is an outlier, none holds any."""
        is_clean = self.parameters["contamination"] == 0
        return self.threshold if is_clean else min(self.threshold, self.table_views.flagging.least_listed)

    @cached_property
    def describer(self) -> Describer:
        return Describer(self.encoder)

    def roles_in(self, rows: Rows) -> dict[str, str]:
        """The roles, under the table's own spelling of the names. Columns that the model does not know are left out."""
        known, columns = self.roles, rows.columns if isinstance(rows, pl.DataFrame) else []
        spare = by_loose_name(known.keys() - set(columns))
        names = ((name, name if name in known else spare.get(fold(name))) for name in columns)
        return {name: known[fitted] for name, fitted in names if fitted is not None}

    def with_share(self, scores: Array) -> "Model":
        """If `contamination` is a share, the threshold moves so that it flags that share of these scores."""
        share = self.parameters["contamination"]
        if self.rules:  # Their breaches come on top.
            scores = scores[scores < BREACH_SCORE]
        if isinstance(share, str) or not len(scores):
            return self
        return replace(self, threshold=share_threshold(scores, share))

    def with_rules(self, rules: Rules, sample: Rows, scan: Scan | None = None) -> "Model":
        """`scan` goes through all rows, if `sample` has only some."""
        if self.encoder.schema is None or not isinstance(sample, pl.DataFrame):
            raise InputError(f"{rules.source} needs a table with named columns, and this is a matrix.")
        table = TableCells(self.encoder.schema, rules.masked(sample))
        whole = WholeTable(table, MaskedScan(scan or FrameScan(sample), rules))
        return replace(self, rules=rules.bound_to(whole, self.rules))

    def without_disabled(self) -> "Model":
        """Without the relations that its rules switch off."""
        rules, views = self.rules, self.table_views
        off = [each for each in views.relations if rules.switches_off(each.kind, each.columns)] if rules else []
        return replace(self, table_views=views.without(off)) if off else self

    def with_encoder(self, **changes: Any) -> "Model":
        """For input that names, spells or pads the same columns otherwise."""
        return replace(self, encoder=replace(self.encoder, **changes))

    def respelled(self, sample: pl.DataFrame, spelling: Spelling) -> "Model":
        """For a file that may write its numbers and dates otherwise: it is read so, and gets its suggestions so."""
        assert self.encoder.schema
        schema = self.encoder.schema.respelled(sample, spelling)
        probe = TableCells(schema, sample.gather_every(1 + len(sample) // SAMPLE_ROWS))
        ways = restylings(self.encoder.schema, self.table_views.styles, probe)
        views, rules = self.table_views.restyled(ways), self.rules and self.rules.restyled(ways)
        return replace(self.with_encoder(schema=schema), table_views=views, rules=rules)

    def reviewed(self, X: Any, is_outlier: Any, is_of_kind: Array | None = None) -> "Model":
        """Where a dismissal `is_of_kind`, it holds for every key, and not only for the row's own."""
        return replace(self, verdicts=learn(self.verdicts, self.scored(X), is_outlier, is_of_kind, self))

    def masked(self, X: Any) -> Rows:
        """The rows, with blanks for the values that the rules call unknown."""
        rows = self._rows(X)
        return self.rules.masked(rows) if self.rules and isinstance(rows, pl.DataFrame) else rows

    def scores(self, X: Any, n_jobs: int | None) -> Array:
        return np.concatenate([np.empty(0), *(batch.scores() for batch in self._batches(X, n_jobs))])

    def scored(self, X: Any) -> Iterator[Scored]:
        """In chunks, and before the verdicts."""
        return (chunk for batch in self._batches(X, None) for chunk in batch.scored())

    def diagnoses(self, X: Any, top: int = 0, compare: bool = False) -> list[Diagnosis]:
        """Each has the clues that its reason and its suspect cells need, and at least `top` if there are so many."""
        with serial_blas():
            return list(self._diagnoses(X, top, compare))

    def reasons(self, X: Any) -> list[str]:
        with serial_blas():
            return [diagnosis.reason for diagnosis in self._diagnoses(X, 0, False)]

    def explanation(self, X: Any, top: int) -> Any:
        return table_like(X, explanation_table(self.diagnoses(X, top), top, self.encoder))

    def groups(self, X: Any, n_jobs: int | None) -> list[Group]:
        rows = self._rows(X)
        flagged = np.flatnonzero(self.scores(rows, n_jobs) > self.threshold)
        return group_rows(flagged.tolist(), [diagnosis.pattern for diagnosis in self.diagnoses(rows[flagged])])

    def findings(self, X: Any, n_jobs: int | None = None) -> Any:
        rows = self._rows(X)
        flagged = np.flatnonzero(is_flagged := self.scores(rows, n_jobs) > self.threshold)
        strange = strange_entries(flagged, self.diagnoses(rows[flagged]))
        repeats = repeats_in(rows, self.roles_in(rows))
        entries = entries_of(rows, 0, self._suspect_cells(rows, n_jobs), strange, repeats)
        if isinstance(rows, pl.DataFrame):
            entries = WholeFile.of(self.encoder.schema, self.rules, FrameScan(rows), is_flagged).amended(
                entries, rows, 0
            )
        return table_like(X, findings_table(entries))

    def suspect_cells(self, X: Any, n_jobs: int | None = None) -> Any:
        """A `cell_table`: a pandas or Arrow one if `X` is, and a Polars one otherwise."""
        return table_like(X, self._suspect_cells(self._rows(X), n_jobs).drop(CAUSE))

    def repaired(self, X: Any, cells: Any = None, n_jobs: int | None = None) -> Any:
        rows = self._rows(X)
        if (listed := self._suspect_cells(rows, n_jobs) if cells is None else as_frame(cells)) is None:
            raise InputError("cells must be a table, as `suspect_cells` gives it.")
        if (frame := rows if isinstance(rows, pl.DataFrame) else as_frame(X)) is None:
            return repaired_numbers(X, rows, listed)
        return repaired_like(X, frame, marked_changes(listed, frame.columns, frame.height))

    def appraisal(self, X: Any, n_jobs: int | None, broken: Collection[Key | None] = ()) -> Appraisal:
        scores, values, n_spared = [np.empty(0)], set[Value](), 0
        for batch in self._batches(X, n_jobs):
            scores.append(batch.scores())
            values |= to_count(batch.suspects[0], batch.table) if batch.table else set()
            n_spared += int(np.count_nonzero(batch.are_set_aside(broken) & (scores[-1] <= self.threshold)))
        return Appraisal(np.concatenate(scores), values, n_spared)

    def shifts(self, X: Any) -> list[Shift]:
        if self.is_of_entities:
            return []
        misread = {shift.column: shift for shift in misread_columns(self.encoder.schema, self._rows(X))}
        return [*misread.values(), *(shift for shift in self.checked(X).shifts if shift.column not in misread)]

    def checked(self, X: Any) -> Checked:
        rows = self.masked(X)
        return check(self.without_disabled(), self.deliveries, Sampled(rows, np.arange(rows.shape[0]), rows.shape[0]))

    def similar_rows(self, row: Any, among: Any, count: int = 5) -> Array:
        """The positions in `among` of the rows nearest to the one `row`, in all but its blamed cells."""
        with serial_blas():
            point = self._points(row)
            return nearest_rows(self.describer, point, self.scorer.blame(point), self._points(among), count)

    def places(self, X: Any, n_jobs: int | None) -> Array:
        rows = self._rows(X)
        if not rows.shape[0]:
            return np.empty((0, 2))
        scores = self.scores(rows, n_jobs)
        with serial_blas():
            return lay_out(self._points(rows), scores)

    def _suspect_cells(self, rows: Rows, n_jobs: int | None) -> pl.DataFrame:
        scores, values, _ = self.appraisal(rows, n_jobs)
        doubted = np.flatnonzero(scores > self.cell_floor)
        cells = cell_table(self.diagnoses(rows[doubted]), rows[doubted])
        counts = count_values(values, rows) if isinstance(rows, pl.DataFrame) else {}
        return with_apply(cells, ValueCounts(rows.shape[0], counts)).with_columns(row=doubted[cells["row"].to_numpy()])

    def _diagnoses(self, X: Any, top: int, compare: bool) -> Iterator[Diagnosis]:
        if self.is_of_entities:
            yield from profiles.diagnoses(pl.DataFrame(self._rows(X)))
            return
        for batch in self._batches(X, None):
            diagnoses = Explaining(batch, self._examiner, self.cell_floor).diagnoses(top, compare)
            yield from map(breaches_first, diagnoses) if self.rules else diagnoses

    @cached_property
    def _examiner(self) -> Examiner:
        return Examiner(self.describer, self.references, self.table_views.keys_of)

    def _points(self, X: Any) -> Points:
        features = [features for _, features, _ in self.encoder.read_batches(self.masked(X))]
        return self.encoder.space.transform(tidy(stack(features)))

    def _batches(self, X: Any, n_jobs: int | None) -> Iterator[Scoring]:
        return (RuledScoring if self.rules else Scoring).batches(self._ruled, self.masked(X), n_jobs)

    @property
    def _ruled(self) -> "Model":
        return self._with_ruled_views if self.rules else self

    @cached_property
    def _with_ruled_views(self) -> "Model":
        assert self.rules
        return replace(self, table_views=RuledViews.over(self.without_disabled().table_views, self.rules))

    def _rows(self, X: Any) -> Rows:
        return rows_to_score(X, self.encoder, self.detector)
