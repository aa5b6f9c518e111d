"""The suspect cells, and the listed rows with their own cells, for the report's buttons that download and copy them."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from odga.encode.names import unique_names
from odga.write.html import embedded_size
from odga.write.plain_cells import defuse_formulas, encodable, flatten
from odga.write.summary import Summary
from odga.write.tables import csv_text

_LEAST_CELL_BYTES = 4


class Download(NamedTuple):
    columns: list[list[str]]  # each one's name, then a text for each listed row; all safe for a spreadsheet
    n_left_out: int  # columns for which there was no room


def download_of(findings: Summary, budget: int) -> Download:
    """No cell is cut short: a column that does not fit is left out."""
    rows, added = findings.strangest, _added_columns(findings)
    own = [] if findings.own_cells is None else findings.own_cells.get_columns()
    columns = dict(zip(unique_names(column.name for column in [*own, *added]), [*own, *added], strict=True))
    blamed = Counter(clue.name for row in rows for clue in row.diagnosis.main_clues)
    own_names = {column.name for column in own}

    def importance(name: str) -> tuple[bool, bool, int]:
        return name not in own_names, findings.roles.get(name) == "identifier", blamed[name]

    kept = {}
    for name in sorted(columns, key=importance, reverse=True):
        if budget < _LEAST_CELL_BYTES * len(rows):
            break
        texts = _safe_texts(name, columns[name])
        if (size := embedded_size(texts)) <= budget:
            kept[name], budget = texts, budget - size
    return Download([kept[name] for name in columns if name in kept], len(columns) - len(kept))


def cells_csv(cells: pl.DataFrame, budget: int) -> tuple[str, int]:
    """As `--cells` writes them, and how many of its lines fit."""
    while (size := embedded_size(text := csv_text(cells) if len(cells) else "")) > budget and len(cells):
        cells = cells.head(min(len(cells) * budget // size, len(cells) - 1))
    return text, len(cells)


def _added_columns(findings: Summary) -> list[pl.Series]:
    """The results have the names that they have in the command's output."""
    rows = findings.strangest
    columns = [
        pl.Series("row", [row.row for row in rows]),
        pl.Series(findings.line_noun, [row.line for row in rows], pl.Int64),
        pl.Series("identity", [encodable(row.identity) or None for row in rows], pl.String),
        pl.Series("outlier_score", [round(row.score, 4) for row in rows], pl.Float64),
        pl.Series("outlier_rank", [row.rank for row in rows]),
        pl.Series("is_outlier", [row.is_outlier for row in rows]),
        pl.Series("reason", [row.diagnosis.reason for row in rows]),
    ]
    return [column for column in columns if column.null_count() < len(rows)]


def _safe_texts(name: str, column: pl.Series) -> list[str]:
    cells = flatten(column.to_frame()).to_series().cast(pl.String).fill_null("")
    return defuse_formulas(pl.concat([pl.Series([name]), cells]).to_frame()).to_series().to_list()
