"""Opening a model file, without scikit-learn."""

from dataclasses import replace
from os import PathLike

import numpy as np
import polars as pl

import odga.detectors.auto.method
import odga.detectors.paper.centroid_model  # noqa: F401 - these two imports register their stored classes
from odga.detectors.model import Model
from odga.errors import InputError
from odga.kernels.matrix import sparse_entries
from odga.store.archive import read_model, reporting_damage


def load_model(path: str | PathLike[str]) -> Model:
    model: Model = read_model(path)
    with reporting_damage(path):
        # Parts that do not fit together fail here, and not later among the user's rows.
        if model.encoder.schema is None:
            first = np.zeros(1, int)
            probe = sparse_entries(first, first, np.ones(1), (1, model.encoder.n_columns))
        else:
            probe = pl.DataFrame({name: [None, "1", "x"] for name in model.roles})
        model = replace(model, threshold=float(model.threshold))
        try:
            model.scores(probe, 1)
        except InputError as error:
            raise ValueError from error
        return model
