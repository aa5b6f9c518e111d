"""From the user's table or matrix to points, with everything that was learnt on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.encode.layout import Layout
from odga.encode.points import Attributes
from odga.encode.schema import Schema
from odga.encode.space import Space
from odga.encode.table_cells import TableCells
from odga.errors import InputError
from odga.kernels.matrix import Array, Matrix, nonzeros_per_row, tidy
from odga.parsing import Spelling
from odga.stored import stored

Rows = pl.DataFrame | Matrix

_SCHEMA_ROWS = 20_000
_SAMPLE_VALUES = 2**23
_FEWEST_SAMPLE_ROWS = 512
_BATCH_VALUES = 2**22
_BATCH_ROWS = 65_536


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    schema: Schema | None  # None for a matrix
    n_columns: int
    names: tuple[str, ...] | None  # of a matrix's columns, if it has any
    space: Space

    @classmethod
    def fit(
        cls,
        rows: Rows,
        names: tuple[str, ...] | None,
        roles: Mapping[str, str] | None,
        spelling: Spelling,
        sample_rows: int | None,
        rng: np.random.Generator,
    ) -> tuple["Encoder", Matrix, TableCells | None]:
        """The encoder; the unscaled features of a uniform sample, in random order; and a larger sample of a table."""
        n, n_columns = rows.shape
        # Drawn first, so that a table and the same values in a matrix get the same sample.
        chosen = rng.choice(n, min(n, max(sample_rows or n, _SCHEMA_ROWS)), replace=False)
        schema, table = None, None
        if isinstance(rows, pl.DataFrame):
            surveyed = rows if n <= _SCHEMA_ROWS else rows[np.sort(chosen[:_SCHEMA_ROWS])]
            schema = Schema.infer(surveyed, roles, spelling)
            if not schema.columns:
                found = ", ".join(sorted(set(schema.roles.values())))
                raise InputError(
                    f"No column is left to score: their roles are {found}. Give one a role such as number or category."
                )
            table = TableCells(schema, surveyed)
            rows, chosen = schema.features(rows[chosen[:sample_rows]]), np.arange(len(chosen))
        elif roles:
            raise InputError("A matrix has no column roles. Pass a table, or leave the columns out of the matrix.")
        sample = tidy(rows[chosen if sample_rows is None else _affordable(rows, chosen[:sample_rows])])
        return cls(schema, n_columns, names, Space.fit(sample, schema.layout if schema else None)), sample, table

    @property
    def layout(self) -> Layout | None:
        return self.schema.layout if self.schema else None

    @property
    def attributes(self) -> Attributes:
        return self.space.attributes(self.layout)

    def batches(self, rows: Rows) -> Iterator[tuple[Rows, Matrix]]:
        """Slices of the rows, each with its unscaled features. A matrix is its own features, and comes whole."""
        if self.schema is None or not isinstance(rows, pl.DataFrame):
            yield rows, rows
            return
        size = int(np.clip(_BATCH_VALUES // len(self.schema.columns), 1024, _BATCH_ROWS))
        for batch in rows.iter_slices(size):
            yield batch, self.schema.features(batch)


def _affordable(rows: Matrix, chosen: Array) -> Array:
    """Fewer rows where each holds very many non-zeros. Zeros do not count, so dense and sparse input agree."""
    return chosen[: max(_FEWEST_SAMPLE_ROWS, int(_SAMPLE_VALUES / max(nonzeros_per_row(rows[chosen[:64]]), 1)))]
