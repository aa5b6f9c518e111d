"""Rows that repeat an earlier row, or its key. Rows are compared by 64-bit hashes, which wait on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.kernels.matrix import Array
from odga.parsing.text import MISSING
from odga.pipeline.batches import InputSurvey
from odga.pipeline.spill import Buckets, Spill

BUCKET_ROWS = 2**20
_SAMPLE_ROWS = 20_000
_MARGIN = 3  # Repeats count from this many times as many as chance gives, and as many standard deviations more.
_NEGLIGIBLE = 0.01  # repeats by chance
_MOST_REPEATED_KEYS = 0.01  # of the rows; one repeat is allowed in any table
_FEWEST_ROWS_FOR_KEY = 30
_MOST_KEYS = 3
_SEEN_COLUMNS, _COMPARED_COLUMNS = 256, 32
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HASHED = np.dtype([("hash", np.uint64), ("row", np.int64)])
_REPEAT = np.dtype([("row", np.int64), ("first_row", np.int64)])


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
        cells = frame[self.key]
        is_blank = cells.is_null()
        if cells.dtype == pl.String and (cells.str.len_bytes() <= max(map(len, MISSING))).any():
            is_blank |= cells.str.strip_chars().str.to_lowercase().is_in(list(MISSING))
        elif cells.dtype.is_float():
            is_blank |= cells.is_nan()
        return np.where(is_blank.to_numpy(), np.uint64(0), cells.hash().to_numpy())


def checks_for(survey: InputSurvey, roles: Mapping[str, str]) -> list[Check]:
    """Whole rows, unless chance would repeat them anyway; then each identifier that looks unique in the sample."""
    frame, n = survey.sample.data, survey.n_rows
    if not isinstance(frame, pl.DataFrame):
        return []
    if frame.height > _SAMPLE_ROWS:
        frame = frame[np.random.default_rng(0).choice(frame.height, _SAMPLE_ROWS, replace=False)]
    ignored = tuple(name for name, role in roles.items() if role == "ignore")
    seen = frame[[name for name in frame.columns if name not in ignored][:_SEEN_COLUMNS]]
    distinct = np.unique(seen.hash_rows().to_numpy(), return_index=True)[1]
    by_chance = _repeats_by_chance(seen, distinct, n)
    fewest = max(_MARGIN * (by_chance + by_chance**0.5), 1)
    checks = [Check(None, fewest, n, ignored)] if fewest < n else []
    keys = [Check(name, 1, 0) for name, role in roles.items() if role == "identifier"]
    for key in keys:
        hashes = key.hashes(frame)[distinct]
        filled = hashes[hashes != 0]
        most = max(_MOST_REPEATED_KEYS * len(filled), 1)
        if len(filled) >= _FEWEST_ROWS_FOR_KEY and len(filled) - len(np.unique(filled)) <= most:
            checks.append(key._replace(most=most * n / frame.height))
        if len(checks) > _MOST_KEYS:
            break
    return checks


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
        expected *= max(alone[place], *(_pairs(other * _MIXER + cells) / (pairs + 1) for other, pairs in given))
        earlier.append((cells, _pairs(cells)))
        so_far = so_far * _MIXER + cells
        if expected < _NEGLIGIBLE:
            break
    return expected


def _pairs(hashes: Array) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())


class Repeats(NamedTuple):
    """What one check found in some rows, in their order."""

    key: str | None
    rows: Array
    first_rows: Array


@dataclass(frozen=True)
class AllRepeats:
    """Sliced like an array with an entry for each row. A copy of a whole row does not count again for its key."""

    found: tuple[tuple[str | None, Buckets], ...] = ()

    def __getitem__(self, stretch: slice) -> list[Repeats]:
        within, copies = [], np.empty(0, np.int64)
        for key, buckets in self.found:
            touched = range(stretch.start // BUCKET_ROWS, (stretch.stop - 1) // BUCKET_ROWS + 1)
            repeats = np.concatenate([buckets[bucket] for bucket in touched])
            repeats = repeats[(repeats["row"] >= stretch.start) & (repeats["row"] < stretch.stop)]
            repeats = repeats[np.argsort(repeats["row"])]
            if key is None:
                copies = repeats["row"]
            else:
                repeats = repeats[~np.isin(repeats["row"], copies)]
            within.append(Repeats(key, repeats["row"], repeats["first_row"]))
        return within


class RepeatFinder:
    """Takes the hashes of each batch in input order. Equal hashes meet in one bucket, which fits in memory."""

    def __init__(self, checks: Sequence[Check], n_rows: int, spill: Spill) -> None:
        self.checks = checks
        self._spill, self._n_buckets = spill, n_rows // BUCKET_ROWS + 1
        self._hashed = [Buckets(spill, self._n_buckets, _HASHED) for _ in checks]

    def add(self, start: int, hashes_by_check: Sequence[Array]) -> None:
        for hashed, hashes in zip(self._hashed, hashes_by_check, strict=True):
            rows = np.flatnonzero(hashes)
            hashed.add(_records(_HASHED, hashes[rows], start + rows), hashes[rows] % np.uint64(self._n_buckets))

    def repeats(self) -> AllRepeats:
        found, n_copies = [], 0
        for check, hashed in zip(self.checks, self._hashed, strict=True):
            repeats, count = Buckets(self._spill, self._n_buckets, _REPEAT), 0
            for bucket in range(self._n_buckets):
                records = _repeats_among(hashed[bucket])
                repeats.add(records, records["row"] // BUCKET_ROWS)
                count += len(records)
            if count >= check.fewest and count - n_copies <= check.most:
                found.append((check.key, repeats))
                n_copies = count if check.key is None else n_copies
        return AllRepeats(tuple(found))


def _repeats_among(hashed: Array) -> Array:
    """`hashed` is in input order."""
    ordered = np.sort(hashed["hash"])  # This is much quicker than sorting the rows, and mostly finds nothing.
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    hashed = hashed[pl.Series(hashed["hash"]).is_in(repeated.implode()).to_numpy()] if len(repeated) else hashed[:0]
    _, firsts, which = np.unique(hashed["hash"], return_index=True, return_inverse=True)
    repeats = _records(_REPEAT, hashed["row"], hashed["row"][firsts[which]])
    return np.asarray(repeats[repeats["row"] != repeats["first_row"]])


def _records(dtype: np.dtype[np.void], *fields: Array) -> Array:
    return np.asarray(np.rec.fromarrays(list(fields), dtype=dtype)).view(dtype)
