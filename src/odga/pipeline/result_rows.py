"""The rows of `-o` and of `--cells`, from a judged batch."""

import numpy as np
import polars as pl

from odga.cells.approval import BLANK
from odga.cells.suspects import SUSPECT, CellKind
from odga.events.profiles import as_shown
from odga.findings.causes import repeat_entries
from odga.findings.cells import CAUSE
from odga.pipeline.judging import JudgedBatch
from odga.pipeline.tables import KEPT_SUFFIX, RESULT_COLUMNS


def result_rows(batch: JudgedBatch) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every row with its results; and the suspect cells, under the names that their columns have there."""
    table, n = batch.table, len(batch.scores)
    is_flagged = np.zeros(n, bool)
    is_flagged[batch.flagged] = True
    reasons = pl.repeat(None, n, dtype=pl.String, eager=True).scatter(batch.flagged, batch.reasons)
    results = pl.DataFrame(
        dict(zip(RESULT_COLUMNS, (batch.scores, batch.ranks.astype(np.int64), is_flagged, reasons), strict=True))
    )
    if not isinstance(table.data, pl.DataFrame):
        own = pl.DataFrame({"row": np.arange(batch.start, batch.start + n)})
        return own.hstack([] if table.row_names is None else [table.row_names]).hstack(results), batch.cells.clear()
    rows = as_shown(table.data)
    renamed = {name: _free_name(name, rows) for name in RESULT_COLUMNS if name in rows}
    if not renamed:
        return rows.hstack(results), batch.cells
    return rows.rename(renamed).hstack(results), batch.cells.with_columns(pl.col("column").replace(renamed))


def _free_name(name: str, frame: pl.DataFrame) -> str:
    while name in frame:
        name += KEPT_SUFFIX
    return name


def cell_rows(batch: JudgedBatch) -> pl.DataFrame:
    """The suspect cells and the duplicates, by row. An input with duplicates gets a column for what they repeat."""
    cells = batch.cells.drop(CAUSE).with_columns(pl.col("row") + batch.start)
    if isinstance(batch.table.data, pl.DataFrame):
        # A spreadsheet cannot tell an empty suggestion from none. For a code for "unknown", its kind tells.
        is_blank = (pl.col("suggestion") == "") & (pl.col("kind") != CellKind.UNKNOWN.value)
        cells = cells.with_columns(suggestion=pl.when(is_blank).then(pl.lit(BLANK)).otherwise("suggestion"))
    if not (batch.repeats or batch.whole_file.breaches):
        return cells
    assert isinstance(batch.table.data, pl.DataFrame)
    breaches = batch.whole_file.entries(batch.table.data, batch.start)
    repeats = [repeat_entries(batch.table.data, batch.start, each).drop("title") for each in batch.repeats]
    # That a row repeats is certain, but not that it is wrong.
    parts = [cells, *(part.with_columns(confidence=SUSPECT) for part in repeats)]
    parts += [part.drop("title").with_columns(confidence=1.0) for part in breaches]
    return pl.concat(parts, how="diagonal_relaxed").sort("row", maintain_order=True)
