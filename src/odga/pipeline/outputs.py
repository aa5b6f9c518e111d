"""The files that a run writes. They appear together at its end, or not at all."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from odga.atomic import all_or_none, explaining
from odga.cells.approval import marked_changes
from odga.cells.repair import applied
from odga.detectors.model import Model
from odga.pipeline.findings import as_reported, gather_findings
from odga.pipeline.gate import Gate
from odga.pipeline.judging import JudgedBatch, Output
from odga.pipeline.passes import ScoredInput
from odga.pipeline.repaired import Pack, check_repairable, may_copy, repaired_writer
from odga.pipeline.result_rows import cell_rows, result_rows
from odga.pipeline.tables import RESULT_COLUMNS, numeric_text
from odga.read import Table, shown_name
from odga.store.archive import write_model
from odga.write.outputs import check_outputs
from odga.write.streams import STANDARD_OUTPUT, byte_output
from odga.write.summary import Summary
from odga.write.tables import check_format, check_size, table_writer


@dataclass(frozen=True)
class Outputs:
    """Each path is named as its option is. `top` is how many of the strangest rows to describe."""

    output: str | None = None
    cells: str | None = None
    repaired: str | None = None
    report: str | None = None
    json: str | None = None
    save: str | None = None
    top: int = 10
    gate: Gate = field(default_factory=Gate)

    @property
    def paths(self) -> dict[str, str]:
        """Those that are given, by option."""
        options = {f"--{name}": getattr(self, name) for name in ("cells", "repaired", "report", "json", "save")}
        return {
            option: path
            for option, path in ({"-o": self.output, "--history": self.gate.history} | options).items()
            if path is not None
        }

    @property
    def takes_standard_output(self) -> bool:
        return any(path in STANDARD_OUTPUT for path in self.paths.values())

    def check(self, inputs: Sequence[str], other_sources: Sequence[str | None]) -> None:
        """Before the long work."""
        check_outputs(self.paths, [*filter(None, other_sources), *inputs])
        if self.cells:
            check_format(self.cells)
        if self.repaired and not may_copy(self.repaired, inputs):
            check_format(self.repaired)

    def check_size(self, n_rows: int, n_columns: int = 0) -> None:
        if self.output:
            check_size(self.output, n_rows, n_columns + len(RESULT_COLUMNS))
        if self.repaired and self.repaired.lower().endswith(".xlsx"):
            check_size(self.repaired, n_rows, n_columns)

    def check_table(self, table: Table, inputs: Sequence[str]) -> None:
        """As soon as the columns are known."""
        if isinstance(table.data, pl.DataFrame):
            self.check_size(0, table.data.width)
        if self.repaired:
            check_repairable(self.repaired, inputs, table)

    def write(self, scored: ScoredInput, inputs: Sequence[str]) -> Summary:
        with all_or_none():
            if self.save:
                save_model(self.save, scored.model)
            with ExitStack() as stack:
                opened = [stack.enter_context(output) for output in self._row_outputs(scored, inputs)]
                findings = gather_findings(scored, self.top, bool(self.report), opened)
                scored.survey.progress("Finishing", 0, None)
            if self.report:
                from odga.write.html import write_page
                from odga.write.report import report_html

                write_page(self.report, report_html(_without_folder(as_reported(findings), inputs)))
            if self.json:
                from odga.write.summary_json import summary_json

                with byte_output(self.json) as stream:
                    stream.write(summary_json(findings, self.top, self.gate.failures(findings)).encode())
        return findings

    def _row_outputs(self, scored: ScoredInput, inputs: Sequence[str]) -> Iterator[AbstractContextManager[Output]]:
        if self.output:
            yield _table(self.output, scored, result_rows)
        if self.cells:
            yield _table(self.cells, scored, partial(_uncoloured, cell_rows), has_own_columns=False)
        if self.repaired:
            yield _repaired(self.repaired, scored, inputs)


def save_model(path: str, model: Model) -> None:
    """Without the input file's own numbers for its columns: in Python, they count from 0."""
    write_model(path, model.with_encoder(first_column=0))


RowsOf = Callable[[JudgedBatch], tuple[pl.DataFrame, pl.DataFrame | None]]  # the rows to write, and the cells to colour


@contextmanager
def _table(path: str, scored: ScoredInput, rows_of: RowsOf, has_own_columns: bool = True) -> Iterator[Output]:
    numeric = numeric_text(path, scored.survey.sample, scored.model.encoder.schema) if has_own_columns else ()
    with table_writer(path, numeric) as write, scored.survey.batches.shipping(path) as (send, receive):
        append = explaining(path)(lambda packed: write(receive(packed[0]), packed[1]))
        yield Output(partial(_sent, rows_of, send), append)


def _sent(rows_of: RowsOf, send: Callable[[pl.DataFrame], Any], batch: JudgedBatch) -> tuple[Any, pl.DataFrame | None]:
    rows, cells = rows_of(batch)
    return send(rows), cells


def _uncoloured(rows_of: Callable[[JudgedBatch], pl.DataFrame], batch: JudgedBatch) -> tuple[pl.DataFrame, None]:
    return rows_of(batch), None


@contextmanager
def _repaired(path: str, scored: ScoredInput, inputs: Sequence[str]) -> Iterator[Output]:
    with repaired_writer(path, inputs, scored.survey, scored.model.encoder.schema) as (pack, append):
        yield Output(partial(_with_changes, pack), append)


def _with_changes(pack: Pack, batch: JudgedBatch) -> Any:
    frame = batch.table.data
    assert isinstance(frame, pl.DataFrame)
    return pack(batch.table, marked_changes(applied(batch.cells), frame.columns, frame.height))


def _without_folder(findings: Summary, paths: Sequence[str]) -> Summary:
    """A report is forwarded, and the folder that its files share is nobody's business."""
    paths = list(map(shown_name, paths))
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
