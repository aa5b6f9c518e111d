"""Counting each key's values in all rows. The result does not depend on how the rows are cut into batches."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.dependency.corrections import BROKEN, Corrections
from odga.cells.dependency.search import Pair
from odga.cells.dependency.sources import Sources
from odga.encode.table_cells import TableCells, WholeTable

MOST_COUNTS = 4_000_000  # for all pairs together. Beyond it the lowest hashes stay, which is a fair draw.
_LONGEST = 500  # bytes of a suggestion


class Tallies(NamedTuple):
    pairs: list[pl.DataFrame]  # for each pair: key, value, n, weight
    spellings: dict[str, pl.DataFrame]  # for each column whose values a model may keep: value, text, n


def tally(table: WholeTable, pairs: Sequence[Pair], corrections: Corrections, sources: Sources | None) -> Tallies:
    most = MOST_COUNTS // len(pairs)
    found = reduce(partial(_merged, most), table.map(partial(_of_batch, pairs, corrections, sources, most)))
    # The last key of a full tally may have lost some of its values.
    whole = [counts.filter(pl.col("key") != pl.max("key")) if len(counts) == most else counts for counts in found.pairs]
    return Tallies(whole, found.spellings)


def _of_batch(
    pairs: Sequence[Pair], corrections: Corrections, sources: Sources | None, most: int, rows: TableCells
) -> Tallies:
    values = {name: corrections.values(rows, name) for name in {name for pair in pairs for name in pair[:2]}}
    ones = np.ones(len(rows), np.int64)
    weights = sources.weights_of(rows) if sources else ones
    counts = (
        pl.DataFrame({"key": values[key], "value": values[column], "n": ones, "weight": weights})
        for key, column, _ in pairs
    )
    return Tallies(
        [_summed(frame.filter(pl.col("key") > int(BROKEN)), most) for frame in counts],
        {name: _summed(_spellings(rows, name), most) for name in {pair.column for pair in pairs} & rows.columns.keys()},
    )


def _spellings(rows: TableCells, column: str) -> pl.DataFrame:
    texts, places = rows.distinct(column)
    hashes = np.empty(len(texts), np.uint64)
    hashes[places] = rows.keys(column)
    counts = pl.DataFrame({"value": hashes, "text": texts, "n": np.bincount(places, minlength=len(texts))})
    return counts.filter(pl.col("text").str.len_bytes() <= _LONGEST)


def _merged(most: int, ours: Tallies, theirs: Tallies) -> Tallies:
    return Tallies(
        [_summed(pl.concat(both), most) for both in zip(ours.pairs, theirs.pairs, strict=True)],
        {name: _summed(pl.concat([own, theirs.spellings[name]]), most) for name, own in ours.spellings.items()},
    )


def _summed(counts: pl.DataFrame, most: int) -> pl.DataFrame:
    by = counts.columns[:2]
    counts = counts.group_by(by).sum()
    return counts.bottom_k(most, by=by) if len(counts) > most else counts
