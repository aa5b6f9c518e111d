"""Opening a model file, without scikit-learn."""

from dataclasses import replace
from os import PathLike

import numpy as np

import odga.detectors.auto.method
import odga.detectors.paper.centroid_model  # noqa: F401 - these two imports register their stored classes
from odga.detectors.model import Model, score_features
from odga.kernels.matrix import sparse_entries
from odga.store.archive import read_model, reporting_damage


def load_model(path: str | PathLike[str]) -> Model:
    model: Model = read_model(path)
    with reporting_damage(path):
        # Parts that do not fit together fail here, and not later among the user's rows.
        layout = model.encoder.layout
        width = model.encoder.n_columns if layout is None else len(layout.kind)
        probe = sparse_entries(np.zeros(1, int), np.zeros(1, int), np.ones(1), (1, width))
        score_features(model.encoder.space, model.scorer, probe, 1)
        return replace(model, threshold=float(model.threshold))
