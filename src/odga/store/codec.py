"""A model's parts as JSON and numbered arrays. Only `stored` classes are ever built."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.encode.schema import Schema
from odga.kernels.matrix import Array
from odga.stored import CLASSES, TAGS


def encode(value: Any, arrays: list[Array]) -> Any:
    """JSON for `value`, whose arrays are appended to `arrays`."""
    if isinstance(value, Schema):
        return {"schema": value.to_json()}
    if is_dataclass(value):
        parts = {field.name: encode(getattr(value, field.name), arrays) for field in fields(value)}
        return {"tag": TAGS[type(value)], "fields": parts}
    if sp.issparse(value):
        parts = [encode(array, arrays) for array in (value.data, value.indices, value.indptr)]  # type: ignore[assignment]
        return {"csr": parts, "shape": [int(size) for size in value.shape]}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, pl.Series):
        return {"texts": value.to_list()}
    if isinstance(value, Mapping):
        return {"mapping": {str(key): encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def decode(node: Any, arrays: Sequence[Array]) -> Any:
    match node:
        case {"schema": description}:
            return Schema.from_json(description)
        case {"tag": tag, "fields": parts}:
            return CLASSES[tag](**{field: decode(part, arrays) for field, part in parts.items()})
        case {"csr": parts, "shape": shape}:
            matrix = sp.csr_array(decode(parts, arrays), shape=tuple(shape))
            # SciPy's loops trust the indices, and would read outside their arrays.
            matrix.check_format(full_check=True)
            return matrix
        case {"array": number}:
            return arrays[number]
        case {"texts": list() as texts}:
            return pl.Series(texts, dtype=pl.String)
        case {"mapping": items}:
            return {key: decode(item, arrays) for key, item in items.items()}
        case list():
            return tuple(decode(item, arrays) for item in node)
        case dict():
            raise ValueError("unknown entry")
    return node
