"""From the user's table or matrix to points, with everything that was learnt on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.layout import Layout
from odga.encode.mixed_columns import with_mixed_columns
from odga.encode.points import Attributes
from odga.encode.sampling import FEWEST_SAMPLE_ROWS, SAMPLE_ROWS, covering_rows, drawn_rows, lots_of
from odga.encode.schema import Schema
from odga.encode.series import Numbers
from odga.encode.space import FEWEST_KINDS, Space
from odga.encode.table_cells import TableCells
from odga.encode.thin_columns import with_thin_columns
from odga.errors import InputError
from odga.kernels.matrix import Array, Matrix, nonzeros_per_row, tidy
from odga.parsing import Spelling
from odga.stored import stored

Rows = pl.DataFrame | Matrix

_SAMPLE_VALUES = 2**22
_BATCH_VALUES = 2**21
_BATCH_ROWS = 2**18


class EncodedRows(NamedTuple):
    rows: Rows
    features: Matrix
    table: TableCells | None  # of a table; it shares its numbers with `features`


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    schema: Schema | None  # None for a matrix
    n_columns: int
    names: tuple[str, ...] | None  # of a matrix's columns, if it has any
    space: Space
    first_column: int = 0  # what the input file calls it, if it has no names

    @classmethod
    def fit(
        cls,
        rows: Rows,
        names: tuple[str, ...] | None,
        roles: Mapping[str, str] | None,
        spelling: Spelling,
        sample_rows: int | None,
        rng: np.random.Generator,
        covering: pl.DataFrame | None = None,
    ) -> tuple["Encoder", Matrix, TableCells | None]:
        """The encoder; the unscaled features of a uniform sample, in random order; and a larger sample of a table.

        If `rows` are only a uniform sample of a table, `covering` holds its other `covering_rows`.
        """
        n, n_columns = rows.shape
        # Drawn first, so that a table and the same values in a matrix get the same sample.
        chosen = drawn_rows(n, max(sample_rows or n, SAMPLE_ROWS), rng)
        schema, table, whole = None, None, rows
        if isinstance(rows, pl.DataFrame):
            surveyed = np.sort(chosen[:SAMPLE_ROWS])
            table, whole = _survey(rows, surveyed, covering, roles, spelling)
            schema, wanted = table.schema, chosen[:sample_rows]
            if len(wanted) == len(surveyed):  # Numbers are far cheaper to shuffle than text.
                rows, chosen = table.features, np.searchsorted(surveyed, wanted)
            elif len(wanted) < len(surveyed):
                rows, chosen = table.take(np.searchsorted(surveyed, wanted)).features, np.arange(len(wanted))
            else:
                rows, chosen = schema.features(rows[wanted]), np.arange(len(wanted))
        elif roles:
            raise InputError("A matrix has no column roles. Pass a table, or leave the columns out of the matrix.")
        sample = tidy(rows[chosen if sample_rows is None else _affordable(rows, chosen[:sample_rows])])
        layout = schema.layout if schema else None
        space = Space.fit(sample, layout)
        if isinstance(whole, TableCells | np.ndarray) and len(whole) > sample.shape[0]:
            space = with_thin_columns(space, sample, layout, partial(_cells_of, whole))
        if table is not None:
            space = with_mixed_columns(space, table)
        return cls(schema, n_columns, names, space), sample, table

    @property
    def layout(self) -> Layout | None:
        return self.schema.layout if self.schema else None

    @property
    def has_text(self) -> bool:
        return self.schema is not None and "text" in self.schema.roles.values()

    @property
    def counts_events(self) -> bool:
        """Whether the rows are those of a matrix that counts many kinds of things, most of which a row lacks."""
        cells = self.space.cells
        if self.schema is not None or cells is None or len(cells.centres) < FEWEST_KINDS:
            return False
        are_counts = cells.is_whole.all() and not cells.lowest.min()
        return bool(are_counts and np.median(cells.highest) > 1 and not np.median(cells.centres))

    @property
    def attributes(self) -> Attributes:
        return self.space.attributes(self.layout)

    def read_batches(self, rows: Rows) -> Iterator[EncodedRows]:
        """Slices of the rows, each with its unscaled features. A matrix is its own features, and comes whole."""
        if self.schema is None or not isinstance(rows, pl.DataFrame):
            yield EncodedRows(rows, rows, None)
            return
        # Each column of a batch has a fixed cost, so a wide table's batches hold more cells.
        size = _BATCH_VALUES // len(self.schema.columns)
        size = int(np.clip(max(size, min(4 * size, SAMPLE_ROWS)), 1024, _BATCH_ROWS))
        n_batches = max(round(rows.height / size), 1)  # A small remainder would not repay that cost.
        for frame in rows.iter_slices(max(-(-rows.height // n_batches), 1)):
            table = TableCells(self.schema, frame)
            yield EncodedRows(frame, table.features, table)


def _survey(
    frame: pl.DataFrame,
    surveyed: Array,
    covering: pl.DataFrame | None,
    roles: Mapping[str, str] | None,
    spelling: Spelling,
) -> tuple[TableCells, TableCells]:
    """The surveyed rows, and the same with the covering rows after them, from which the roles are learnt."""
    parts = [frame if len(surveyed) == frame.height else frame[surveyed]]
    if len(surveyed) < frame.height:
        parts.append(frame[np.setdiff1d(covering_rows(frame, lots_of(0, 0, frame.height)), surveyed)])
    if covering is not None:
        parts.append(covering)
    read: dict[str, Numbers] = {}
    rows = pl.concat(parts, how="vertical_relaxed") if len(parts) > 1 else parts[0]
    covered = TableCells(Schema.infer(rows, roles, spelling, read), rows, read)
    if not covered.schema.columns:
        found = ", ".join(sorted(set(covered.schema.roles.values())))
        raise InputError(
            f"No column is left to score: their roles are {found}. Give one a role such as number or category."
        )
    return covered.take(np.arange(len(surveyed))) if len(parts) > 1 else covered, covered


def _cells_of(rows: TableCells | Array, feature: int) -> Array:
    if not isinstance(rows, TableCells):
        return rows[:, feature]
    return rows.numbers(rows.schema.columns[rows.schema.layout.column[feature]].name)


def _affordable(rows: Matrix, chosen: Array) -> Array:
    """Fewer rows where each holds very many non-zeros. Zeros do not count, so dense and sparse input agree."""
    return chosen[: max(FEWEST_SAMPLE_ROWS, int(_SAMPLE_VALUES / max(nonzeros_per_row(rows[chosen[:64]]), 1)))]
