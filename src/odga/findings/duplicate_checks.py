"""Which repeats are worth a report: those that chance does not explain."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.encoder import Rows
from odga.encode.sampling import SAMPLE_ROWS
from odga.encode.series import as_text
from odga.kernels.matrix import Array
from odga.parsing.levels import MIXER
from odga.parsing.text import MISSING

_MARGIN = 3  # Repeats count from this many times as many as chance gives, and as many standard deviations more.
_NEGLIGIBLE = 0.01  # repeats by chance
# The share of a key's values that may repeat, or else one of them. Names and addresses repeat by nature.
_MOST_REPEATED_CODES, _MOST_REPEATED_NAMES = 0.05, 0.01
_FEWEST_ROWS_FOR_KEY = 30
_MOST_KEYS = 3
_SEEN_COLUMNS, _COMPARED_COLUMNS = 256, 32


class Check(NamedTuple):
    """One way to repeat a row, and the counts of repeats that are worth a report."""

    key: str | None  # None for whole rows
    fewest: float
    most: float
    ignored: tuple[str, ...] = ()

    def hashes(self, frame: pl.DataFrame) -> Array:
        """0 for a row without a key."""
        if self.key is None:
            return np.asarray((frame.drop(self.ignored) if self.ignored else frame).hash_rows().to_numpy())
        return _key_hashes(frame[self.key])


def checks_for(frame: Rows, n: int, roles: Mapping[str, str]) -> list[Check]:
    """Whole rows, unless chance would repeat them anyway; then each identifier that looks unique in `frame`.

    That is a uniform sample of the `n` rows.
    """
    if not isinstance(frame, pl.DataFrame):
        return []
    if frame.height > SAMPLE_ROWS:
        frame = frame[np.random.default_rng(0).choice(frame.height, SAMPLE_ROWS, replace=False)]
    ignored = tuple(name for name, role in roles.items() if role == "ignore")
    seen = frame[[name for name in frame.columns if name not in ignored][:_SEEN_COLUMNS]]
    distinct = np.unique(seen.hash_rows().to_numpy(), return_index=True)[1]
    by_chance = _repeats_by_chance(seen, distinct, n)
    fewest = max(_MARGIN * (by_chance + np.sqrt(by_chance)), 1)
    checks = [Check(None, fewest, n, ignored)] if fewest < n else []
    keys = (_key_check(frame[name], distinct, n) for name, role in roles.items() if role == "identifier")
    return [*checks, *islice(filter(None, keys), _MOST_KEYS)]


def _key_check(cells: pl.Series, distinct: Array, n_rows: int) -> Check | None:
    hashes = _key_hashes(cells)[distinct]
    text = as_text(cells)[distinct[hashes != 0]]
    is_code = text.str.len_chars().n_unique() == 1 or text.str.contains(r"^\D*\d+$").all()
    most = max(len(text) * (_MOST_REPEATED_CODES if is_code else _MOST_REPEATED_NAMES), 1)
    if len(text) < _FEWEST_ROWS_FOR_KEY or len(text) - text.n_unique() > most:
        return None
    return Check(cells.name, 1, most * n_rows / len(cells))


def _key_hashes(cells: pl.Series) -> Array:
    is_blank = cells.is_null()
    if cells.dtype == pl.String and (cells.str.len_bytes() <= max(map(len, MISSING))).any():
        is_blank |= cells.str.strip_chars().str.to_lowercase().is_in(list(MISSING))
    elif cells.dtype.is_float():
        is_blank |= cells.is_nan()
    return np.where(is_blank.to_numpy(), np.uint64(0), cells.hash().to_numpy())


def _repeats_by_chance(sample: pl.DataFrame, distinct: Array, n_rows: int) -> float:
    """How many pairs of rows would agree in every column if none were a copy. `distinct` rows are no copies.

    Two rows agree in one more column with the highest of these chances: that of any two rows, of two that agree in an
    earlier column, and of two that agree in all earlier ones. So a column that follows from others adds nothing.
    """
    n_pairs = max(sample.height * (sample.height - 1) / 2, 1)
    columns = [cells.hash().to_numpy() for cells in sample]
    alone = [min((_pairs(hashes) + 1) / n_pairs, 1) for hashes in columns]
    expected, so_far = n_rows * (n_rows - 1) / 2, np.zeros(len(distinct), np.uint64)
    earlier: list[tuple[Array, int]] = []
    # The coarse columns come first, while there are still pairs of rows that agree in all so far.
    for place in np.argsort(alone, kind="stable")[:_COMPARED_COLUMNS][::-1]:
        cells = columns[place][distinct]  # Among copies, every column would seem to follow from the others.
        given = [*earlier, (so_far, _pairs(so_far))]
        expected *= max(alone[place], *(_pairs(other * MIXER + cells) / (pairs + 1) for other, pairs in given))
        earlier.append((cells, _pairs(cells)))
        so_far = so_far * MIXER + cells
        if expected < _NEGLIGIBLE:
            break
    return expected


def _pairs(hashes: Array) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())
