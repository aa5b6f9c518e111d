"""Columns of numbers or dates in which a second notation is common, such as bare years among dates."""

from dataclasses import replace

import numpy as np

from odga.encode.layout import Kind
from odga.encode.rarity import implausible_rarities
from odga.encode.space import Space
from odga.encode.table_cells import TableCells

_FEWEST_CELLS = 10


def with_mixed_columns(space: Space, table: TableCells) -> Space:
    """The space in which such cells count by their rarity. One word that recurs, such as ERROR, is no notation."""
    scale, layout = space.cells, table.schema.layout
    if scale is None:
        return space
    surprises, features = scale.unreadable_surprises.copy(), space.unscaled_features(scale.placed.columns)
    for place in np.flatnonzero(layout.kind[features] != Kind.LEVEL).tolist():
        name = table.schema.columns[layout.column[features[place]]].name
        rows = np.flatnonzero(np.isinf(table.numbers(name)))
        if len(rows) > _FEWEST_CELLS:
            cells = table.text(name).gather(rows)
            if not cells.filter(~cells.str.contains(r"\d")).unique_counts().gt(len(rows) / 2).any():
                surprises[place] = implausible_rarities(np.array(len(rows)), len(table))
    return replace(space, cells=replace(scale, unreadable_surprises=surprises))
