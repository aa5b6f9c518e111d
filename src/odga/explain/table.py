"""Diagnoses as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pyarrow_table

from odga.encode.encoder import Encoder
from odga.explain.clues import Clue, Diagnosis
from odga.explain.evidence import UsualRange


def explanation_table(diagnoses: Sequence[Diagnosis], top: int, encoder: Encoder, like: Any) -> Any:
    """Values are numbers if all scored columns are, and text otherwise."""
    rows = [row for row, diagnosis in enumerate(diagnoses) for _ in diagnosis.clues[:top]]
    clues = [clue for diagnosis in diagnoses for clue in diagnosis.clues[:top]]
    numeric = encoder.schema is None or all(column.role == "number" for column in encoder.schema.columns)
    columns = {
        "row": rows,
        "column": [clue.column for clue in clues],
        "value": [clue.number if numeric else clue.value for clue in clues],
        "expected": [clue.expected_number if numeric else _expected(clue) for clue in clues],
        "share": np.array([clue.share for clue in clues]),
    }
    return table_like(like, columns)


def table_like(like: Any, columns: Mapping[str, Any]) -> Any:
    """A pandas or Arrow table if `like` is one, and a Polars one otherwise."""
    backend: Any = "pandas" if is_pandas_dataframe(like) else "pyarrow" if is_pyarrow_table(like) else "polars"
    return nw.from_dict(columns, backend=backend).to_native()


def _expected(clue: Clue) -> str:
    evidence = clue.evidence
    return evidence.column.show(evidence.middle) if isinstance(evidence, UsualRange) else clue.expected
