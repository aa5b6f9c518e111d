"""Finds the strange rows of a table or a sparse matrix, and says how many and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from odga.errors import InputError

if TYPE_CHECKING:
    from odga.detectors.auto import AutoODGA
    from odga.detectors.catalogue import load

__all__ = ["AutoODGA", "InputError", "load"]

# Imported on first use: scikit-learn takes a second or two, which `odga --help` should not wait for.
_HOMES = {"AutoODGA": "odga.detectors.auto", "load": "odga.detectors.catalogue"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'odga' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
