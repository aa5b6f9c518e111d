"""What each feature of an unscaled matrix stands for."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Kind(IntEnum):
    NUMBER = 0  # NaN where the cell is missing, infinite where it is unreadable
    DATE = 1  # days since 1970, with the same two marks
    LEVEL = 2  # 0 or 1; exactly one of a column's levels is 1 in each row
    WORD = 3  # how often the word occurs in the cell


@dataclass(frozen=True)
class Layout:
    """One entry per feature. The features of a column lie side by side, in the order of the columns."""

    column: NDArray[np.int64]
    kind: NDArray[np.uint8]
