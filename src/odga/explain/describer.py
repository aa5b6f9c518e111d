"""Names and values of features, as the user knows them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.encoder import Encoder, Rows
from odga.encode.series import as_text
from odga.explain.clues import column_name
from odga.kernels.matrix import Array

_MOST_QUOTED_CHARACTERS = 60
_NUMBER = Column("", "number")


@dataclass(frozen=True)
class Describer:
    """A column is known here by its first feature. In a matrix, every feature is a column."""

    encoder: Encoder

    def first_features(self, features: Array) -> Array:
        layout = self.encoder.layout
        return features if layout is None else np.searchsorted(layout.column, layout.column[features])

    @cached_property
    def cell_columns(self) -> Array:
        """The column of each cell."""
        space = self.encoder.space
        return self.first_features(space.unscaled_features(space.cells.features if space.cells else np.empty(0, int)))

    def column(self, feature: int) -> Column:
        schema = self.encoder.schema
        return _NUMBER if schema is None else schema.columns[schema.layout.column[feature]]

    def key(self, feature: int) -> str | int:
        """The column's name or, in a matrix without names, its index."""
        if self.encoder.schema is not None:
            return self.column(feature).name
        return self.encoder.names[feature] if self.encoder.names else int(feature)

    def name(self, feature: int) -> str:
        return column_name(self.key(feature))

    def label(self, feature: int) -> str:
        """The level or word that the feature stands for."""
        return self.column(feature).labels[feature - int(self.first_features(np.array([feature]))[0])]

    def texts(self, rows: Rows) -> "CellTexts":
        schema = self.encoder.schema
        if schema is None or not isinstance(rows, pl.DataFrame):
            return CellTexts({})
        return CellTexts(
            {column.name: cells for column, cells in zip(schema.columns, schema.cells_in(rows), strict=True)}
        )


@dataclass(frozen=True)
class CellTexts:
    """The cells of some rows as the user wrote them."""

    columns: dict[str, pl.Series]

    def whole(self, column: Column, row: int) -> str:
        return (as_text(self.columns[column.name].slice(row, 1))[0] or "") if self.columns else ""

    def short(self, column: Column, row: int) -> str:
        return shortened(self.whole(column, row))


def shortened(text: str) -> str:
    text = " ".join(text[: 4 * _MOST_QUOTED_CHARACTERS].split())
    return text if len(text) <= _MOST_QUOTED_CHARACTERS else f"{text[:_MOST_QUOTED_CHARACTERS]}…"
