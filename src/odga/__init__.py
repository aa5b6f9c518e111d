"""Finds the strange rows of a table or a sparse matrix, and says how many and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from odga.errors import InputError

if TYPE_CHECKING:
    from odga import metrics
    from odga.detectors.auto import AutoODGA
    from odga.detectors.catalogue import load
    from odga.detectors.cblof import FindCBLOF
    from odga.detectors.clusterer import InterpolatedKMeans
    from odga.detectors.kmeans_distance import KMeansDistance
    from odga.detectors.odc import ODC
    from odga.detectors.orc import ORC
    from odga.detectors.published import ODGA
    from odga.notebook import report

__all__ = [
    "ODC",
    "ODGA",
    "ORC",
    "AutoODGA",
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
    "AutoODGA": "odga.detectors.auto",
    "FindCBLOF": "odga.detectors.cblof",
    "InterpolatedKMeans": "odga.detectors.clusterer",
    "KMeansDistance": "odga.detectors.kmeans_distance",
    "ODC": "odga.detectors.odc",
    "ODGA": "odga.detectors.published",
    "ORC": "odga.detectors.orc",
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
