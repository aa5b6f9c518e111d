"""The sure suggestions of a batch, by their places in the file."""

from typing import NamedTuple

import polars as pl

from odga.cells.repair import applied
from odga.errors import InputError
from odga.findings.repair import repaired
from odga.pipeline.judging import Judged


class Repair(NamedTuple):
    """One row to change."""

    line: int
    old: tuple[object, ...]  # all its cells
    new: dict[int, object]  # by the column's place, in the column's type; None is a blank


def repaired_rows(batch: Judged) -> pl.DataFrame:
    assert isinstance(batch.table.data, pl.DataFrame)
    return repaired(batch.table.data, batch.cells)


def repairs_of(batch: Judged) -> list[Repair]:
    frame, lines = batch.table.data, batch.table.lines
    assert isinstance(frame, pl.DataFrame)
    assert lines is not None
    changed = applied(batch.cells).group_by("row", maintain_order=True).agg("column")
    rows, places = changed["row"], {name: place for place, name in enumerate(frame.columns)}
    versions = zip(frame[rows].iter_rows(), repaired_rows(batch)[rows].iter_rows(), strict=True)
    return [
        Repair(int(lines[row]), old, {places[name]: new[places[name]] for name in names})
        for (row, names), (old, new) in zip(changed.iter_rows(), versions, strict=True)
    ]


def cannot_copy(name: str, place: str) -> InputError:
    return InputError(
        f"Cannot repair {place} in a copy of {name}: it is irregular, or the file has changed. "
        "Give --repaired another format, such as .parquet."
    )
