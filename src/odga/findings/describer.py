"""Names and values of features, as the user knows them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.encode.columns import Column
from odga.encode.encoder import Encoder
from odga.findings.clues import column_name
from odga.kernels.columns import Selection
from odga.kernels.matrix import Array

PLAIN_NUMBERS = Column("", "number")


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

    @cached_property
    def compared(self) -> Selection:
        """The columns whose values are kept for comparison: not words, nor a matrix's columns of zeros."""
        layout, plain = self.encoder.layout, self.encoder.space.plain
        if layout is None:
            return Selection(np.unique(self.cell_columns))
        features = np.arange(len(layout.column)) if plain is None else plain.columns
        return Selection(np.unique(self.first_features(features)))

    @cached_property
    def compared_columns(self) -> list[Column]:
        return [self.column(feature) for feature in self.compared.columns.tolist()]

    @cached_property
    def compared_keys(self) -> list[str | int]:
        return [self.key(feature) for feature in self.compared.columns.tolist()]

    def has_role(self, role: str) -> Array:
        """For each compared column."""
        return np.asarray(self._roles == role)

    @cached_property
    def _roles(self) -> Array:
        return np.array([column.role for column in self.compared_columns], object)

    @cached_property
    def places_by_name(self) -> dict[str, int]:
        """Of a table's compared columns."""
        return {column.name: place for place, column in enumerate(self.compared_columns)}

    @cached_property
    def cell_places(self) -> Array:
        """Where the column of each cell stands among the compared ones."""
        return self.compared.places(self.cell_columns)

    @cached_property
    def measured_cells(self) -> Array:
        """For each compared column, the cell that holds its measurement, or -1."""
        scale, cells = self.encoder.space.cells, np.full(len(self.compared), -1)
        if scale is not None:
            measured = np.flatnonzero(~scale.is_indicator & np.isfinite(scale.spreads))
            cells[self.cell_places[measured]] = measured
        return cells

    def column(self, feature: int) -> Column:
        schema = self.encoder.schema
        return PLAIN_NUMBERS if schema is None else schema.columns[schema.layout.column[feature]]

    def key(self, feature: int) -> str | int:
        """The column's name or, in a matrix without names, its index."""
        if self.encoder.schema is not None:
            return self.column(feature).name
        return self.encoder.names[feature] if self.encoder.names else int(feature) + self.encoder.first_column

    def name(self, feature: int) -> str:
        return column_name(self.key(feature))

    def label(self, feature: int) -> str:
        """The level or word that the feature stands for."""
        return self.column(feature).labels[feature - int(self.first_features(np.array([feature]))[0])]


def shown_numbers(column: Column, numbers: Array) -> Array:
    """`Column.show` of each. Most ends of ranges, and most counts and dates, come many times."""
    distinct, among = np.unique(numbers, return_inverse=True)
    return np.fromiter(map(column.show, distinct.tolist()), object, len(distinct))[among]
