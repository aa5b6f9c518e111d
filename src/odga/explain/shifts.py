"""Columns that have changed as a whole since the model was fitted."""

import numpy as np

from odga.explain.describer import Describer
from odga.explain.references import References
from odga.kernels.matrix import Array, Matrix

_FEWEST_ROWS = 10
_MOVED_DEVIATIONS = 3.0
_STRETCH = 4.0
_FEWEST_ROWS_FOR_SPREAD = 30


def shifted_columns(describer: Describer, references: References, features: Matrix) -> list[str]:
    """A sentence for each column in which most of the rows, and not just a few, differ from the fitted ones."""
    space = describer.encoder.space
    n, scale = features.shape[0], space.cells
    if scale is None or n < _FEWEST_ROWS:
        return []
    points = space.transform(features)
    cells = points.cells if points.gaps is None else np.where(points.gaps, np.nan, points.cells)
    sentences = {}
    for place in np.setdiff1d(np.flatnonzero(~scale.is_indicator), scale.dates).tolist():
        now, then = _quartiles(cells[:, place]), _quartiles(references.cells[:, place])
        if now is None or then is None:
            continue
        width, usual = now[2] - now[0], then[2] - then[0]
        moved = abs(now[1] - then[1]) > _MOVED_DEVIATIONS and not then[0] <= now[1] <= then[2]
        stretched = n >= _FEWEST_ROWS_FOR_SPREAD and usual > 0 and not 1 / _STRETCH < width / usual < _STRETCH
        if moved or stretched:
            feature = int(describer.cell_columns[place])
            ranges = [
                " to ".join(
                    describer.column(feature).show(float(f"{end:.4g}"))
                    for end in ends[::2] * scale.spreads[place] + scale.centres[place]
                )
                for ends in (now, then)
            ]
            sentences[feature] = (
                f"{describer.name(feature)} has shifted as a whole: half of the rows lie within {ranges[0]}, "
                f"against {ranges[1]} when the model was fitted. Is it in another unit?"
            )
    surprises = points.surprises
    startling = surprises.data >= _MOVED_DEVIATIONS
    columns = describer.first_features(space.unscaled_features(surprises.indices[startling]))
    for feature, count in zip(*np.unique(columns, return_counts=True), strict=True):
        if count > n / 2:
            sentences[int(feature)] = (
                f"{describer.name(feature)} has changed as a whole: {count / n:.0%} of its cells are missing, "
                "unreadable or of a value that the model has hardly seen."
            )
    return [sentences[feature] for feature in sorted(sentences)]


def _quartiles(cells: Array) -> Array | None:
    present = cells[~np.isnan(cells)].astype(np.float64)
    return np.quantile(present, [0.25, 0.5, 0.75]) if len(present) >= _FEWEST_ROWS else None
