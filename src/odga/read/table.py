"""What a reader is told, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from odga.read.notes import Note


@dataclass(frozen=True)
class ReadOptions:
    """The user's word on what is otherwise found from the file.

    `header` is a line number, or 0 for no header. `ignored` are the columns whose cells must reach no other column.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    format: str | None = None
    query: str | None = None
    transpose: bool = False
    ignored: tuple[str, ...] = ()

    def complaint(self, words: str) -> str:
        """A database's words on a query that failed among its rows. They may quote any cell."""
        return "the query failed, in words that may quote an ignored cell" if self.ignored else words

    @property
    def may_skip_totals(self) -> bool:
        """In a table on its side, a line of totals is a column."""
        return self.header is None and not self.transpose


class Dialect(NamedTuple):
    """How delimited text is written. A space stands for any run of spaces and tabs."""

    encoding: str
    separator: str


class SheetPlace(NamedTuple):
    """Where a table is in its workbook. `columns` has each column's place in the sheet, with 0 for column A."""

    name: str
    columns: tuple[int, ...]
    lines: Sequence[int] = ()  # of all its rows


class JsonPlace(NamedTuple):
    """Where a table is in JSON text. `keys` has each column's key in a record, with points between nested ones."""

    encoding: str
    under: str | None  # the key of the list of records: "" if the file is that list, and None if they stand alone
    keys: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file, or one batch of them.

    Attributes
    ----------
    name : The file as the user named it.
    data : The rows. Delimited text gives String columns, with each cell as it was written.
    side : Fields of a matrix file that are not features, such as a label.
    feature_names : Names of a matrix's columns, where the format has them.
    roles : Column roles that the format itself declares.
    notes : How the file was read.
    decimal : The decimal mark that the format or the separator suggests.
    has_header : Whether the column names come from the file.
    is_open_ended : Whether the format leaves the width open, so that columns of zeros may be added.
    first_column : The number that the format gives to a matrix's first column.
    lines : For each row, the line of the file on which it starts, or its row in the sheet. They count from 1.
    is_ragged : For each row, whether it has too many or too few cells, so that they may be in the wrong columns.
    row_names : Each row's name, where a matrix has them, such as the barcodes of cells.
    dialect : Set for delimited text, where column i is field i of a record.
    sheet : Set for a workbook.
    is_parquet : Whether column i is the file's field i.
    json : Set for JSON that holds a record for each row.
    header : The header's cells as they were written, in delimited text and workbooks.
    """

    name: str
    data: pl.DataFrame | NDArray[Any] | csr_array
    side: pl.DataFrame | None = None
    feature_names: tuple[str, ...] | None = None
    roles: dict[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    decimal: str | None = None
    has_header: bool = True
    is_open_ended: bool = False
    first_column: int = 0
    lines: NDArray[np.int64] | None = None
    row_names: pl.Series | None = None
    dialect: Dialect | None = None
    sheet: SheetPlace | None = None
    header: tuple[str, ...] = ()
    is_ragged: NDArray[np.bool_] | None = None
    json: JsonPlace | None = None
    is_parquet: bool = False

    @property
    def line_noun(self) -> str:
        """What users call the places that `lines` counts."""
        return "sheet row" if self.sheet else "line"

    @property
    def n_rows(self) -> int:
        return int(self.data.shape[0])


class Piece(NamedTuple):
    """Some rows of a file, not yet parsed. `load` may hold their bytes; `fetch`, if any, only points into the file."""

    load: Callable[[], Table]
    n_bytes: int
    fetch: Callable[[], Table] | None = None


def held_piece(table: Table) -> Piece:
    """Rows that have been read already."""
    rows = table.data
    return Piece(partial(replace, table), int(rows.estimated_size()) if isinstance(rows, pl.DataFrame) else 0)
