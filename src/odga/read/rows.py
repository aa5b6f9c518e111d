"""Rows of a text or a sheet, each with its line."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray


class Rows(NamedTuple):
    frame: pl.DataFrame
    lines: NDArray[np.int64]

    def without(self, lines: Collection[int]) -> "Rows":
        if not len(lines):
            return self
        is_kept = ~np.isin(self.lines, list(lines))
        return Rows(self.frame.filter(pl.Series(is_kept)), self.lines[is_kept])
