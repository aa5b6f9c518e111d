"""Rows of a text or a sheet, each with its line."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.read.notes import NoteKind, note_on
from odga.read.table import Table

Ragged = dict[NoteKind, NDArray[np.int64]]  # the lines with too many cells, and those with too few


class Rows(NamedTuple):
    frame: pl.DataFrame
    lines: NDArray[np.int64]

    def without(self, lines: Collection[int]) -> "Rows":
        if not len(lines):
            return self
        is_kept = ~np.isin(self.lines, list(lines))
        return Rows(self.frame.filter(pl.Series(is_kept)), self.lines[is_kept])


def with_ragged(
    table: Table, lines: NDArray[np.int64], ragged: Ragged, ignored: tuple[int, ...], separator: str
) -> Table:
    """Marks and notes those rows. Any of their cells may be an ignored one, so all go to an ignored column."""
    frame = table.data
    assert isinstance(frame, pl.DataFrame)
    if not ragged:
        return table
    is_ragged = np.isin(lines, np.concatenate(list(ragged.values())))
    if ignored:
        name, whole = (
            frame.columns[ignored[0]],
            pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator=separator),
        )
        holder = pl.when(pl.Series(is_ragged)).then(whole).otherwise(pl.nth(ignored[0]).cast(pl.String))
        frame = frame.with_columns(
            pl.when(pl.Series(~is_ragged)).then(pl.exclude(name)).name.keep(), holder.alias(name)
        )
    notes = (note for kind, at in ragged.items() for note in note_on(kind, np.intersect1d(at, lines)))
    return replace(table, data=frame, is_ragged=is_ragged, notes=(*notes, *table.notes))
