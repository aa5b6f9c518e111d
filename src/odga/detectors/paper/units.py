"""Centroids and children, back in the user's units."""

from typing import Any

import numpy as np
import polars as pl

from odga.encode.encoder import Encoder
from odga.encode.layout import Kind
from odga.findings.describer import Describer
from odga.kernels.matrix import Array, Matrix, dense, entry_rows, sparse, sparse_entries


def in_user_units(rows: Matrix, encoder: Encoder) -> Any:
    """Encoded `rows` in the form that the model was fitted on, as far as they have one.

    A table gives a Polars table of its numbers and categories; a category shows the level with the largest share.
    A matrix gives an array. A matrix of words gives a CSR matrix of TF-IDF weights: encoding drops a row's length.
    """
    space, layout = encoder.space, encoder.layout
    scale = space.cells
    if scale is None:
        assert space.words is not None
        weights, shape = sparse(rows), (rows.shape[0], encoder.n_columns if layout is None else len(layout.kind))
        return sparse_entries(entry_rows(weights), space.words.known.columns[weights.indices], weights.data, shape)

    features = space.unscaled_features(scale.placed.columns)
    weightless = np.isinf(scale.spreads)
    spreads = np.where(weightless, 0, scale.spreads)
    values = dense(rows[:, : len(features)]) * spreads + scale.centres
    # Cells are float32, and a 0 should not come back as 1e-8.
    values = np.where(np.abs(values - np.rint(values)) < 1e-6 * spreads, np.rint(values) + 0.0, values)
    if layout is None:
        matrix = np.zeros((len(values), encoder.n_columns))
        matrix[:, features] = values
        return matrix

    gap_marks = dense(rows[:, len(features) : space.n_cells]) / scale.gap_weights
    values[:, scale.gapped] = np.where(gap_marks > 0.5, np.nan, values[:, scale.gapped])
    describer, columns = Describer(encoder), []
    for column in np.unique(layout.column[features]):
        places = np.flatnonzero(layout.column[features] == column)
        first = int(features[places[0]])
        if layout.kind[first] == Kind.NUMBER:
            columns.append(pl.Series(describer.name(first), values[:, places[0]], nan_to_null=True))
        elif layout.kind[first] == Kind.LEVEL:
            labels = [describer.label(feature) for feature in features[places].tolist()]
            levels = _commonest_levels(values[:, places], labels, weightless[places])
            columns.append(pl.Series(describer.name(first), levels, pl.String))
    return pl.DataFrame(columns)


def _commonest_levels(shares: Array, labels: list[str], weightless: Array) -> list[str | None]:
    """What the shares leave over is the level so common that it is encoded as zeros, or else an unnamed rare one."""
    names = [*labels, labels[int(weightless.argmax())] if weightless.any() else None]
    return [names[place] for place in np.column_stack([shares, 1 - shares.sum(axis=1)]).argmax(axis=1)]
