"""Models of the first release. They keep that release's way of scoring, which is frozen in this package."""

from typing import Any

_TAGS = {
    "Fitted": "model",
    "Encoder": "encoder",
    "Space": "space",
    "CellScale": "cell scale",
    "WordWeights": "word weights",
    "Selection": "selection",
    "References": "references",
    "Ruler": "ruler",
    "CentroidModel": "centroid model",
    "Run": "run",
    "Lineage": "lineage",
}


def to_format_2(manifest: dict[str, Any]) -> dict[str, Any]:
    model = _tagged(manifest["model"])
    model["fields"] |= {"parameters": manifest["parameters"], "threshold": manifest["threshold"]}
    return {"format": manifest["format"], "version": 2, "model": model}


def _tagged(node: Any) -> Any:
    match node:
        case {"part": name, "fields": fields}:
            parts = {field: _tagged(part) for field, part in fields.items()}
            return {"tag": _TAGS.get(name, f"format 1 {name}"), "fields": parts}
        case list():
            return [_tagged(item) for item in node]
    return node
