"""Diagnoses as a table."""

import sys
from collections.abc import Sequence
from typing import Any

import polars as pl

from odga.encode.encoder import Encoder
from odga.findings.clues import Clue, Diagnosis
from odga.findings.evidence import UsualRange


def explanation_table(diagnoses: Sequence[Diagnosis], top: int, encoder: Encoder) -> pl.DataFrame:
    """Values are numbers if all scored columns are, and text otherwise."""
    rows = [row for row, diagnosis in enumerate(diagnoses) for _ in diagnosis.clues[:top]]
    clues = [clue for diagnosis in diagnoses for clue in diagnosis.clues[:top]]
    numeric = encoder.schema is None or all(column.role == "number" for column in encoder.schema.columns)
    is_named, kind = bool(encoder.schema or encoder.names), pl.Float64 if numeric else pl.String
    columns = [
        pl.Series("row", rows, pl.Int64),
        pl.Series("column", [clue.column for clue in clues], pl.String if is_named else pl.Int64),
        pl.Series("value", [clue.number if numeric else clue.value for clue in clues], kind),
        pl.Series("expected", [clue.expected_number if numeric else _expected(clue) for clue in clues], kind),
        pl.Series("share", [clue.share for clue in clues], pl.Float64),
    ]
    return pl.DataFrame(columns)


def table_like(like: Any, table: pl.DataFrame) -> Any:
    """As a pandas or Arrow table if `like` is one."""
    if (pandas := sys.modules.get("pandas")) and isinstance(like, pandas.DataFrame):
        # `to_pandas` needs pyarrow.
        return pandas.DataFrame({c.name: c.to_list() if c.dtype == pl.List else c.to_numpy() for c in table})
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(like, pyarrow.Table):
        return table.to_arrow()
    return table


def _expected(clue: Clue) -> str:
    evidence = clue.evidence
    return evidence.column.show(evidence.middle) if isinstance(evidence, UsualRange) else clue.expected
