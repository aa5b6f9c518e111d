"""The one writer of repaired files: for `--repaired`, `odga apply` and the review page.

One file that keeps its format is copied, and only the changed cells differ. Anything else is written as a new table.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from odga.atomic import all_or_none, explaining
from odga.encode.schema import Schema
from odga.errors import InputError
from odga.pipeline.batches import Batch, InputSurvey
from odga.pipeline.repaired import json_copy, parquet_copy, text_copy
from odga.pipeline.repaired.repairs import Copy, repaired_rows, repairs_of
from odga.pipeline.tables import numeric_text
from odga.read import Table
from odga.read.source import locate
from odga.write.tables import check_format, has_format, table_writer

Pack = Callable[[Table, pl.DataFrame], Any]  # of a batch and its changes; it runs where the batch is


def may_copy(path: str, inputs: Sequence[str]) -> bool:
    """Whether the output is named like the input, so that it needs no format that odga can write."""
    return len(inputs) == 1 and Path(path).suffix.lower() == Path(inputs[0]).suffix.lower()


def check_repairable(path: str, inputs: Sequence[str], table: Table) -> None:
    if not isinstance(table.data, pl.DataFrame):
        raise InputError(f"{table.name} is a matrix, and a repair needs a table. --cells lists suspect values.")
    if _copier(path, inputs, table):
        return
    if may_copy(path, inputs) and not has_format(path):
        raise InputError(f"odga cannot write a copy in the layout of {table.name}. Name a .csv or .xlsx file instead.")
    check_format(path)


def write_repaired(path: str, inputs: Sequence[str], survey: InputSurvey, changes: pl.DataFrame) -> None:
    """Write the `inputs` with exactly these changes, as `marked_changes` gives them, or else write nothing."""
    check_repairable(path, inputs, survey.sample)
    with all_or_none(), repaired_writer(path, inputs, survey) as (pack, append):
        for packed in survey.each(partial(_pack, pack), _ChangesByRow(changes)):
            append(packed)


@contextmanager
def repaired_writer(
    path: str, inputs: Sequence[str], survey: InputSurvey, schema: Schema | None = None
) -> Iterator[tuple[Pack, Callable[[Any], None]]]:
    """Yield `pack`, and the function that takes its results in input order."""
    if copier := _copier(path, inputs, survey.sample):
        with copier as copy:
            yield repairs_of, explaining(path)(copy)
        return
    numeric = numeric_text(path, survey.sample, schema)
    with table_writer(path, numeric) as write, survey.batches.shipping(path) as (send, receive):
        yield partial(_sent, send), explaining(path)(lambda sent: write(receive(sent)))


@dataclass(frozen=True)
class _ChangesByRow:
    changes: pl.DataFrame

    def __getitem__(self, stretch: slice) -> pl.DataFrame:
        own = self.changes.filter(pl.col("row").is_between(stretch.start, stretch.stop, closed="left"))
        return own.with_columns(pl.col("row") - stretch.start)


def _pack(pack: Pack, batch: Batch, changes: pl.DataFrame) -> Any:
    return pack(batch.table, changes)


def _sent(send: Callable[[pl.DataFrame], Any], table: Table, changes: pl.DataFrame) -> Any:
    return send(repaired_rows(table, changes))


def _copier(path: str, inputs: Sequence[str], table: Table) -> AbstractContextManager[Copy] | None:
    if len(inputs) != 1 or not (table.dialect or table.sheet or table.json or table.is_parquet):
        return None
    source, extension = locate(inputs[0]), Path(path.lower().removesuffix(".gz")).suffix[1:]
    if table.dialect and text_copy.suits(path, source, table.dialect):
        return text_copy.text_copy(path, source, table.dialect)
    if table.json and (
        extension == source.extension or (table.json.under is None and extension in ("jsonl", "ndjson"))
    ):
        return json_copy.json_copy(path, source, table.json)
    if table.is_parquet and (may_copy(path, inputs) or path.lower().endswith(".parquet")):
        return parquet_copy.parquet_copy(path, source)
    if table.sheet:
        from odga.pipeline.repaired import workbook_copy

        if workbook_copy.suits(path, source):
            return workbook_copy.workbook_copy(path, source, table.sheet)
    return None
