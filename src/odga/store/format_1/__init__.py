"""Models of the first release. They keep that release's way of scoring, which is frozen in this package."""

from typing import Any

import odga.store.format_1.scorer  # noqa: F401 - it registers the frozen classes

# The classes that live on. Each has its tag, and the numbers that format 1 did not store.
_SUCCESSORS: dict[str, tuple[str, dict[str, float]]] = {
    "Fitted": ("model", {}),
    "Encoder": ("encoder", {}),
    "Space": ("space", {}),
    "CellScale": ("cell scale", {"furthest": 1e6, "absurd_value": 1e8, "absurd_surprise": 24.0}),
    "WordWeights": ("word weights", {"largest_count": 1e30}),
    "Selection": ("selection", {}),
    "References": ("references", {}),
    "Ruler": ("linear scale", {}),
    "Memory": ("row lookup", {"tolerance": 2e-5}),
    "CentroidModel": ("centroid model", {}),
    "Run": ("run", {}),
    "Lineage": ("lineage", {}),
}


def to_format_2(manifest: dict[str, Any]) -> dict[str, Any]:
    model = _tagged(manifest["model"])
    model["fields"] |= {"parameters": manifest["parameters"], "threshold": manifest["threshold"]}
    return {"format": manifest["format"], "version": 2, "model": model}


def _tagged(node: Any) -> Any:
    match node:
        case {"part": name, "fields": fields}:
            tag, numbers = _SUCCESSORS.get(name, (f"format 1 {name}", {}))
            parts = {field: _tagged(part) for field, part in fields.items()} | numbers
            if name == "CellScale":
                parts["implausible_surprises"] = parts["unreadable_surprises"]
            elif name == "CentroidModel":
                parts["scale"] = parts.pop("ruler")
            return {"tag": tag, "fields": parts}
        case list():
            return [_tagged(item) for item in node]
    return node
