"""`--repaired` for one file in its own format: a copy in which only the repaired cells differ."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from odga.pipeline.repaired import text_copy
from odga.pipeline.repaired.repairs import Repair
from odga.read import Table
from odga.read.source import locate


def may_copy(path: str, inputs: Sequence[str]) -> bool:
    """Whether the output is named like the input, so that it needs no format that odga can write."""
    return len(inputs) == 1 and Path(path).suffix.lower() == Path(inputs[0]).suffix.lower()


def copier(
    path: str, inputs: Sequence[str], table: Table
) -> AbstractContextManager[Callable[[Sequence[Repair]], None]] | None:
    """None where the rows must be written as a new table: for several inputs, or another format."""
    if len(inputs) != 1 or table.lines is None:
        return None
    source = locate(inputs[0])
    if table.dialect and text_copy.suits(path, source, table.dialect):
        return text_copy.text_copy(path, source, table.dialect)
    if table.sheet:
        from odga.pipeline.repaired import workbook_copy

        if workbook_copy.suits(path, source):
            return workbook_copy.workbook_copy(path, source, table.sheet)
    return None
