"""What each column looked like as a whole at fitting."""

from dataclasses import dataclass

import numpy as np

from odga.encode.table_cells import TableCells
from odga.findings.describer import Describer
from odga.findings.values import MISSING, NUMBER, OTHER, Values, levels_of
from odga.kernels.matrix import Array
from odga.stored import stored

# The shares at which `Profile.quantiles` are taken. They are part of the file format.
SHARES = (0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.0)
_RARE_SHARE = 0.005  # in the sample, so that it is under 1% in the whole table too
_MOST_RARE_SHARE = 0.05  # of the rows with any such level: among thousands of small vendors, none is rare
WIDE_GAP = 3.0  # the ratio of two neighbouring numbers' distances from the median
_MOST_STRAYS = 64


@stored("profile")
@dataclass(frozen=True)
class Profile:
    """Of a uniform sample. The arrays have one entry for each compared column, and count cells."""

    n_rows: int
    missing: Array
    others: Array
    zeros: Array
    nonzeros: Array
    quantiles: Array  # `SHARES` by columns, of the numbers but 0: a column that is mostly 0 has a shape too
    reaches: Array  # how far from their median those numbers go without a wide gap
    levels: dict[str, Array]  # by name: the count of each of a column's levels
    blanks: dict[str, int]  # by name: the missing cells of the texts, identifiers and empty columns

    @classmethod
    def of(cls, describer: Describer, values: Values, table: TableCells | None) -> "Profile":
        numbers = values.by_column()
        is_zero = (numbers == 0) & ~describer.has_role("date")[:, None]
        numbers[is_zero] = np.nan
        numbers.sort(axis=1)
        zeros = is_zero.sum(axis=1)
        nonzeros = (values.states == NUMBER).sum(axis=0) - zeros
        ranks = np.rint(np.outer(SHARES, np.maximum(nonzeros - 1, 0))).astype(np.int64)
        levels = {
            column.name: np.bincount(states[states >= 0], minlength=len(levels_of(column)))
            for column, states in zip(describer.compared_columns, values.states.T, strict=True)
            if levels_of(column)
        }
        return cls(
            n_rows=len(values),
            missing=(values.states == MISSING).sum(axis=0),
            others=(values.states == OTHER).sum(axis=0),
            zeros=zeros,
            nonzeros=nonzeros,
            quantiles=numbers[np.arange(len(numbers)), ranks].astype(np.float64),
            reaches=_reaches(numbers, ranks[SHARES.index(0.5)], nonzeros),
            levels=levels,
            blanks={} if table is None else _blanks(table),
        )

    @property
    def quartile_range(self) -> Array:
        return np.asarray(self.quantile(0.75) - self.quantile(0.25))

    def quantile(self, share: float) -> Array:
        return np.asarray(self.quantiles[SHARES.index(share)])

    def is_rare(self, name: str, place: int, states: Array) -> Array:
        """For some cells of a category."""
        counts = np.append(self.levels.get(name, ()), 0)
        is_rare = counts < _RARE_SHARE * self.n_rows
        is_rare &= counts[is_rare].sum() + self.others[place] < _MOST_RARE_SHARE * self.n_rows
        return np.asarray(is_rare[np.maximum(states, -1)] & (states != MISSING))


def _reaches(ordered: Array, medians: Array, counts: Array) -> Array:
    """Only the outermost numbers, and at most a quarter on each side, can lie beyond a gap."""
    columns = np.arange(len(ordered))[:, None]
    inwards = np.minimum(np.arange(min(_MOST_STRAYS, ordered.shape[1] // 4), -1, -1), counts[:, None] // 4)
    tails = ordered[columns, np.array([inwards, counts[:, None] - 1 - inwards])].astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        distances = np.abs(tails - ordered[columns, medians[:, None]])
        is_gap = distances[..., 1:] > WIDE_GAP * distances[..., :-1]
    distances[..., 1:][np.logical_or.accumulate(is_gap, axis=2)] = 0
    return np.asarray(distances.max(axis=(0, 2), initial=0))


def _blanks(table: TableCells) -> dict[str, int]:
    roles = table.schema.roles
    names = [name for name, role in roles.items() if (role == "text" or name not in table.columns) and name in table]
    return {name: int(np.count_nonzero(table.keys(name) == 0)) for name in names}
