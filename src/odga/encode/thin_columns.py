"""Columns so seldom filled that a uniform sample says nothing of their scale."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from odga.encode.cell_scale import CellScale
from odga.encode.layout import Kind, Layout
from odga.encode.sampling import ENOUGH_CELLS
from odga.encode.space import Space
from odga.kernels.columns import Selection
from odga.kernels.matrix import Array, Matrix, dense

_OF_VALUES = ("centres", "spreads", "is_indicator", "is_whole", "lowest", "highest")


def with_thin_columns(space: Space, sample: Matrix, layout: Layout | None, cells_of: Callable[[int], Array]) -> Space:
    """The space with the scale of such columns taken from `cells_of(feature)`, which looks beyond the sample.

    How often a column is filled is still the sample's to say.
    """
    scale = space.cells
    if scale is None or not len(scale.gapped):
        return space
    features = space.unscaled_features(scale.placed.columns[scale.gapped])
    is_thin = np.isfinite(dense(Selection(features).inside(sample))).sum(axis=0) < ENOUGH_CELLS
    places, features = scale.gapped[is_thin], features[is_thin]
    if not len(places):
        return space
    values = np.full((ENOUGH_CELLS, len(places)), np.nan)
    for column, feature in zip(values.T, features.tolist(), strict=True):
        cells = cells_of(feature)
        filled = cells[np.isfinite(cells)]
        count = min(len(filled), ENOUGH_CELLS)
        column[:count] = filled[np.linspace(0, len(filled) - 1, count).astype(np.intp)]
    kinds = np.full(len(places), Kind.NUMBER, np.uint8) if layout is None else layout.kind[features]
    own = CellScale.fit(values, Layout(np.arange(len(places)), kinds))
    parts = {name: getattr(scale, name).copy() for name in (*_OF_VALUES, "usual_dates")}
    for name in _OF_VALUES:
        parts[name][places[own.placed.columns]] = getattr(own, name)
    parts["usual_dates"][:, np.searchsorted(scale.dates, places[own.placed.columns[own.dates]])] = own.usual_dates
    return replace(space, cells=replace(scale, **parts))
