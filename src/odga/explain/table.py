"""Diagnoses as a table."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pyarrow_table

from odga.encode.encoder import Encoder
from odga.explain.clues import Diagnosis


def explanation_table(diagnoses: Sequence[Diagnosis], top: int, encoder: Encoder, like: Any) -> Any:
    """Values are numbers if all scored columns are, and text otherwise. The table's library is that of `like`."""
    rows = [row for row, diagnosis in enumerate(diagnoses) for _ in diagnosis.clues[:top]]
    clues = [clue for diagnosis in diagnoses for clue in diagnosis.clues[:top]]
    numeric = encoder.schema is None or all(column.role == "number" for column in encoder.schema.columns)
    values = [clue.numbers if numeric and clue.numbers else (clue.value, clue.expected) for clue in clues]
    columns = {
        "row": rows,
        "column": [clue.column for clue in clues],
        "value": [value for value, _ in values],
        "expected": [expected for _, expected in values],
        "share": np.array([clue.share for clue in clues]),
    }
    backend: Any = "pandas" if is_pandas_dataframe(like) else "pyarrow" if is_pyarrow_table(like) else "polars"
    return nw.from_dict(columns, backend=backend).to_native()
