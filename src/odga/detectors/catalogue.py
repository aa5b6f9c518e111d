"""Every detector by name, and opening a saved one."""

from os import PathLike

from odga.detectors.auto.estimator import AutoODGA
from odga.detectors.base import Detector
from odga.detectors.loading import load_model
from odga.detectors.paper.cblof import FindCBLOF
from odga.detectors.paper.kmeans_distance import KMeansDistance
from odga.detectors.paper.odc import ODC
from odga.detectors.paper.odga import ODGA
from odga.detectors.paper.orc import ORC
from odga.store.archive import reporting_damage

METHODS: dict[str, type[Detector]] = {
    "auto": AutoODGA,
    "odga": ODGA,
    "kmeans": KMeansDistance,
    "orc": ORC,
    "cblof": FindCBLOF,
    "odc": ODC,
}


def load(path: str | PathLike[str]) -> Detector:
    """Open a model that `save` wrote. The file is data only, and no code in it can run."""
    model = load_model(path)
    with reporting_damage(path):
        detector = {method.__name__: method for method in METHODS.values()}[model.detector](**model.parameters)
        detector._validate_params()
        detector._adopt(model)
    return detector
