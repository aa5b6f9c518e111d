"""Bringing the manifest of an older format up to date, one version at a time."""

from collections.abc import Callable
from typing import Any

from odga.store import format_1, format_2

Manifest = dict[str, Any]

# By the version that each starts from. A new format adds one step here.
_STEPS: dict[int, Callable[[Manifest], Manifest]] = {1: format_1.to_format_2, 2: format_2.to_format_3}
FORMAT_VERSION = max(_STEPS) + 1


def migrated(manifest: Manifest) -> Manifest:
    while manifest["version"] != FORMAT_VERSION:
        manifest = _STEPS[manifest["version"]](manifest)
    return manifest
