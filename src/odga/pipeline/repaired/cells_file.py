"""A file from `--cells`, as it comes back from a spreadsheet."""

from dataclasses import dataclass

import polars as pl

from odga.cells.approval import marked_changes
from odga.encode.marks import decimal_marks
from odga.encode.names import unique_names
from odga.encode.series import as_text
from odga.errors import InputError
from odga.parsing.numbers import AMBIGUOUS
from odga.parsing.text import fold
from odga.pipeline.batches import InputSurvey
from odga.read import NoteKind, ReadOptions, read_table
from odga.write.plain_cells import without_defusing


@dataclass(frozen=True)
class CellsFile:
    name: str
    cells: pl.DataFrame
    places: list[str] | None
    is_workbook: bool

    @classmethod
    def read(cls, path: str) -> "CellsFile":
        """The header is read as a row. So no marked line passes for a total, and a list may be empty."""
        table = read_table(path, ReadOptions(header=0))
        if not isinstance(table.data, pl.DataFrame):
            raise InputError(f"{table.name} is a matrix. Give the file that --cells wrote.")
        cells, start = pl.DataFrame([without_defusing(as_text(column)) for column in table.data]), 0
        if not table.has_header:
            rows = ([fold(cell or "") for cell in row] for row in cells.iter_rows())
            start = 1 + next((at for at, row in enumerate(rows) if "suggestion" in row), 0)
            cells.columns = unique_names(fold(cell or "") for cell in cells.row(start - 1))
        if long := [note for note in table.notes if note.kind is NoteKind.LONG_ROWS]:
            raise InputError(f"{table.name}, line {long[0].lines[0]} has too many cells. Put the text in quotes.")
        lines = None if table.lines is None else [f"{table.line_noun} {line}" for line in table.lines[start:]]
        return cls(table.name, cells[start:], lines, table.sheet is not None)

    def changes(self, survey: InputSurvey) -> pl.DataFrame:
        sample = survey.sample.data
        assert isinstance(sample, pl.DataFrame)
        changes = marked_changes(self.cells, sample.columns, survey.n_rows, self.name, self.places)
        return _with_decimal_commas(changes, sample) if self.is_workbook else changes


def _with_decimal_commas(changes: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    """A workbook's own numbers are read with a point, like a text in which it sets off thousands."""
    new, names = pl.col("suggestion"), changes["column"].unique(maintain_order=True).to_list()
    for name, mark in zip(names, decimal_marks([sample[name] for name in names]), strict=True):
        if mark != ",":
            continue
        cells, has_point = as_text(sample[name]), (pl.col("column") == name) & new.str.contains(r"^-?\d+\.\d+$")
        if cells.str.contains(r"\d\.\d{3}\D*$").any():  # Its own cells are written like 2.125.
            has_point &= ~new.str.contains(AMBIGUOUS)
        elif cells.str.contains(r"\d\.\d{3},").any():
            for text, origin in changes.filter(has_point, new.str.contains(AMBIGUOUS))["suggestion", "origin"].rows():
                small, large = text.replace(".", ","), text.replace(".", "")
                raise InputError(f"{origin}: {text} could be {small} or {large}. Type one of those as text.")
        changes = changes.with_columns(pl.when(has_point).then(new.str.replace(r"\.", ",")).otherwise(new))
    return changes
