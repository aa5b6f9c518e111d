"""Finds the strange rows of a table or a sparse matrix, and says how many and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from odga.errors import InputError

if TYPE_CHECKING:
    from odga import metrics
    from odga.detectors.auto.estimator import AutoODGA
    from odga.detectors.catalogue import load
    from odga.detectors.event_profiles import EventProfiles
    from odga.detectors.paper.cblof import FindCBLOF
    from odga.detectors.paper.clusterer import InterpolatedKMeans
    from odga.detectors.paper.kmeans_distance import KMeansDistance
    from odga.detectors.paper.odc import ODC
    from odga.detectors.paper.odga import ODGA
    from odga.detectors.paper.orc import ORC
    from odga.notebook import report

__all__ = [
    "ODC",
    "ODGA",
    "ORC",
    "AutoODGA",
    "EventProfiles",
    "FindCBLOF",
    "InputError",
    "InterpolatedKMeans",
    "KMeansDistance",
    "load",
    "metrics",
    "report",
]

# Imported on first use: scikit-learn takes a second or two, which `odga --help` should not wait for.
_HOMES = {
    "AutoODGA": "odga.detectors.auto.estimator",
    "EventProfiles": "odga.detectors.event_profiles",
    "FindCBLOF": "odga.detectors.paper.cblof",
    "InterpolatedKMeans": "odga.detectors.paper.clusterer",
    "KMeansDistance": "odga.detectors.paper.kmeans_distance",
    "ODC": "odga.detectors.paper.odc",
    "ODGA": "odga.detectors.paper.odga",
    "ORC": "odga.detectors.paper.orc",
    "load": "odga.detectors.catalogue",
    "report": "odga.notebook",
}


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("odga.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'odga' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
