"""Dask dataframes and arrays: a uniform sample to fit on, and lazy scores. Dask is imported only by the caller."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.encode.frames import as_frame
from odga.encode.table_cells import Result, Scan
from odga.errors import InputError
from odga.kernels.matrix import Array, stack

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2**25
_FEWEST_SAMPLE_ROWS = 512


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__") and hasattr(X, "shape")


def sample_of(X: Any, rng: np.random.Generator) -> Any:
    return sample_and_scan(X, rng)[0]


def sample_and_scan(X: Any, rng: np.random.Generator) -> tuple[Any, Scan | None]:
    """A uniform sample in memory, whatever the partitions; and, for a dataframe, a way through all its rows."""
    dask, parts = sys.modules["dask"], list(np.ravel(_by_rows(X).to_delayed()))
    known = hasattr(X, "chunks") and not np.isnan(X.shape[0])
    sizes = X.chunks[0] if known else dask.compute(*map(dask.delayed(_height), parts))
    starts = np.cumsum([0, *sizes])
    if not starts[-1]:
        raise InputError("The table has no rows to learn from.")
    affordable = SAMPLE_ROWS if sp.issparse(X._meta) else _SAMPLE_CELLS // max(X.shape[1], 1)
    wanted = np.clip(affordable, _FEWEST_SAMPLE_ROWS, SAMPLE_ROWS)
    chosen = np.sort(rng.choice(starts[-1], min(starts[-1], wanted), replace=False))
    picks = zip(parts, starts, np.split(chosen, np.searchsorted(chosen, starts[1:-1])), strict=False)
    pieces = dask.compute(*(dask.delayed(_take)(part, rows - start) for part, start, rows in picks if len(rows)))
    if not _is_frame(X):
        return stack(pieces), None
    filled = [part for part, size in zip(parts, sizes, strict=True) if size]
    return sys.modules["pandas"].concat(pieces), _PartitionScan(filled, int(starts[-1]))


@dataclass(frozen=True)
class _PartitionScan:
    parts: list[Any]  # delayed
    n_rows: int

    def map(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        dask = sys.modules["dask"]
        shared = dask.delayed(work, traverse=False)
        return iter(dask.compute(*(dask.delayed(_on_partition)(shared, part) for part in self.parts)))


def _on_partition(work: Callable[[pl.DataFrame], Result], part: Any) -> Result:
    frame = as_frame(part)
    assert frame is not None
    return work(frame)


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
    return part.iloc[rows] if _is_frame(part) else part[rows]


def _score_block(block: Any, score: Callable[[Any], Array]) -> Array:
    return score(block) if block.shape[0] else np.empty(0)


def _score_frame(frame: Any, score: Callable[[Any], Array]) -> Any:
    import pandas

    return pandas.Series(_score_block(frame, score), frame.index)
