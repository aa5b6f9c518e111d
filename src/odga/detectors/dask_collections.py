"""Dask dataframes and arrays: a uniform sample to fit on, and lazy scores. Dask is imported only by the caller."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.encode.frames import as_frame
from odga.encode.sampling import FEWEST_SAMPLE_ROWS, SAMPLE_ROWS, covering_rows, drawn_rows, lots_of
from odga.encode.table_cells import Result, Scan
from odga.errors import InputError, TableError
from odga.kernels.matrix import Array, stack

_SAMPLE_CELLS = 2**25


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__") and hasattr(X, "shape")


class Drawn(NamedTuple):
    """What `fit_model` needs of a collection."""

    sample: Any  # uniform, whatever the partitions
    scan: Scan | None = None
    covering: pl.DataFrame | None = None


def sample_and_scan(X: Any, rng: np.random.Generator) -> Drawn:
    dask, parts = sys.modules["dask"], list(np.ravel(_by_rows(X).to_delayed()))
    known = hasattr(X, "chunks") and not np.isnan(X.shape[0])
    sizes = X.chunks[0] if known else dask.compute(*map(dask.delayed(_height), parts))
    starts = np.cumsum([0, *sizes])
    n_rows = int(starts[-1])
    if not n_rows:
        raise TableError("has no rows to learn from.")
    affordable = SAMPLE_ROWS if sp.issparse(X._meta) else _SAMPLE_CELLS // max(X.shape[1], 1)
    chosen = np.sort(drawn_rows(n_rows, min(max(affordable, FEWEST_SAMPLE_ROWS), SAMPLE_ROWS), rng))
    by_part = zip(parts, starts.tolist(), sizes, np.split(chosen, np.searchsorted(chosen, starts[1:-1])), strict=False)
    picks = [(part, start, rows - start) for part, start, size, rows in by_part if size]
    if not _is_frame(X):
        return Drawn(stack(dask.compute(*(dask.delayed(_take)(part, rows) for part, _, rows in picks if len(rows)))))
    pieces, rows, lots = zip(*dask.compute(*(dask.delayed(_take_with_covering)(*pick) for pick in picks)), strict=True)
    pool = sys.modules["pandas"].concat(pieces)
    if len(chosen) == n_rows:
        return Drawn(pool)
    frame, uniform = _as_polars(pool), np.flatnonzero(np.isin(np.concatenate(rows), chosen))
    covering = np.setdiff1d(covering_rows(frame, np.concatenate(lots)), uniform)
    return Drawn(frame[uniform], _PartitionScan([part for part, _, _ in picks], n_rows), frame[covering])


def _take_with_covering(part: Any, start: int, chosen: Array) -> tuple[Any, Array, Array]:
    """Those rows of a partition, with their numbers in the whole and their lots."""
    lots = lots_of(0, start, len(part))
    places = np.union1d(chosen, covering_rows(_as_polars(part), lots)) if len(chosen) < len(part) else chosen
    return part.iloc[places], start + places, lots[places]


@dataclass(frozen=True)
class _PartitionScan:
    parts: list[Any]  # delayed
    n_rows: int

    def map(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        dask = sys.modules["dask"]
        shared = dask.delayed(work, traverse=False)
        yield from dask.compute(*(dask.delayed(_on_partition)(shared, part) for part in self.parts))


def _on_partition(work: Callable[[pl.DataFrame], Result], part: Any) -> Result:
    return work(_as_polars(part))


def _as_polars(part: Any) -> pl.DataFrame:
    frame = as_frame(part)
    assert frame is not None
    return frame


def lazy_scores(X: Any, score: Callable[[Any], Array]) -> Any:
    """A Dask series with the frame's index, or a Dask array with the array's row chunks."""
    shared = sys.modules["dask"].delayed(score, traverse=False)  # One copy in the graph, not one for each partition.
    if _is_frame(X):
        return X.map_partitions(_score_frame, shared, meta=(None, "f8"))
    return _by_rows(X).map_blocks(_score_block, shared, drop_axis=1, meta=np.empty(0))


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _by_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise InputError(f"Expected rows and columns, not a Dask collection of {X.ndim} dimensions.")
    return X if _is_frame(X) else X.rechunk({1: -1})


def _height(part: Any) -> int:
    return int(part.shape[0])


def _take(part: Any, rows: Array) -> Any:
    if np.ma.isMaskedArray(part):  # Stacking would drop the mask.
        return np.ma.filled(part[rows].astype(np.float64), np.nan)
    return part[rows]


def _score_block(block: Any, score: Callable[[Any], Array]) -> Array:
    return score(block) if block.shape[0] else np.empty(0)


def _score_frame(frame: Any, score: Callable[[Any], Array]) -> Any:
    import pandas

    return pandas.Series(_score_block(frame, score), frame.index)
