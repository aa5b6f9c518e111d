"""The last pass: each batch gets its reasons and suspect cells, and every output takes what it needs of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from odga.cells.repair import ValueCounts, with_apply
from odga.detectors.model import Model
from odga.findings.causes import entries_of, strange_entries
from odga.findings.cells import cell_table
from odga.findings.clues import Clue, Diagnosis
from odga.findings.duplicates import Repeats
from odga.findings.evidence import RaggedRow
from odga.kernels.matrix import Array
from odga.pipeline.batches import Batch
from odga.pipeline.passes import ScoredInput
from odga.pipeline.tables import ragged_rows, take
from odga.read import Table
from odga.rules.whole_file import WholeFile

_DIAGNOSES_AT_ONCE = 8192
_RAGGED = Diagnosis((Clue("The row", "ragged", 1.0, RaggedRow()),))


@dataclass(frozen=True)
class JudgedBatch:
    """All that is known of one batch. Rows count from its own first one, but for those of `repeats`."""

    table: Table  # in the columns and types of the whole input
    start: int
    scores: Array
    ranks: Array
    flagged: Array
    reasons: list[str]  # of the flagged rows
    strange: pl.DataFrame  # their `strange_entries`
    cells: pl.DataFrame  # as `Model.suspect_cells` gives them
    repeats: list[Repeats]
    whole_file: WholeFile = field(default_factory=WholeFile)

    @property
    def entries(self) -> pl.DataFrame:
        """Those of the findings. Their rows count over the whole input."""
        lines = self.table.lines
        entries = entries_of(self.table.data, self.start, self.cells, self.strange, self.repeats)
        entries = self.whole_file.amended(entries, self.table.data, self.start)
        return entries if lines is None else entries.with_columns(line=lines[entries["row"].to_numpy() - self.start])


class Output(NamedTuple):
    """`pack` runs where the batch is, and must pickle. `append` takes its results here, in input order."""

    pack: Callable[[JudgedBatch], Any]
    append: Callable[[Any], None]


def judge_all(scored: ScoredInput, ranks: Array, outputs: Sequence[Output]) -> WholeFile:
    model, survey, scores, repeats, *_ = scored
    whole_file = WholeFile()
    if isinstance(survey.sample.data, pl.DataFrame):
        whole_file = WholeFile.of(model.encoder.schema, model.rules, survey, scores > model.threshold)
    work = partial(_judge_and_pack, model, scored.counts, [output.pack for output in outputs])
    stage = "Writing" if len(outputs) > 1 else "Explaining"
    for packed in survey.each(work, scores, ranks, repeats, whole_file, stage=stage):
        for output, part in zip(outputs, packed, strict=True):
            output.append(part)
    return whole_file


def diagnoses_of(model: Model, table: Table, top: int = 0, compare: bool = False) -> list[Diagnosis]:
    """The cells of a ragged row may be in the wrong columns, so nothing is said of them."""
    diagnoses = model.diagnoses(table.data, top, compare) if table.n_rows else []
    return [_RAGGED if is_ragged else own for own, is_ragged in zip(diagnoses, ragged_rows(table), strict=True)]


def _judge_and_pack(
    model: Model,
    counts: ValueCounts,
    packs: Sequence[Callable[[JudgedBatch], Any]],
    batch: Batch,
    scores: Array,
    ranks: Array,
    repeats: list[Repeats],
    whole_file: WholeFile,
) -> list[Any]:
    table = batch.table
    is_flagged, doubted = scores > model.threshold, np.flatnonzero(scores > model.cell_floor)
    reasons, strange, cells = [], [], []
    for some in np.split(doubted, range(_DIAGNOSES_AT_ONCE, len(doubted), _DIAGNOSES_AT_ONCE)):
        doubted_rows = take(table, some)
        their_rows, diagnoses = doubted_rows.data, diagnoses_of(model, doubted_rows)
        flagged = [diagnosis for diagnosis, flag in zip(diagnoses, is_flagged[some], strict=True) if flag]
        reasons += [diagnosis.reason for diagnosis in flagged]
        strange.append(strange_entries(some[is_flagged[some]], flagged))
        found = with_apply(cell_table(diagnoses, their_rows), counts)
        names = found["column"].cast(pl.String) if model.roles or model.encoder.names else found["column"]
        cells.append(found.with_columns(pl.Series("row", some[found["row"].to_numpy()]), names))
    judged = JudgedBatch(
        table,
        batch.start,
        scores,
        ranks,
        np.flatnonzero(is_flagged),
        reasons,
        pl.concat(strange),
        pl.concat(cells),
        repeats,
        whole_file,
    )
    return [pack(judged) for pack in packs]
