"""Rows that repeat an earlier row, or its key. Rows are compared by 64-bit hashes, which wait on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.encoder import Rows
from odga.findings.duplicate_checks import checks_for
from odga.kernels.matrix import Array
from odga.kernels.spill import Buckets, Spill

BUCKET_ROWS = 2**20
HASHED = np.dtype([("hash", np.uint64), ("row", np.int64)])
_REPEAT = np.dtype([("row", np.int64), ("first_row", np.int64)])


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

    def twins(self, rows: Array) -> dict[int, str]:
        """What to say of those rows that repeat another, or are repeated. A copy of the whole row goes first."""
        said = {}
        for key, buckets in reversed(self.found):
            for bucket in reversed(range(buckets.n_buckets)):
                repeats = np.sort(buckets[bucket], order="row")[::-1]
                for own, other in (("first_row", "row"), ("row", "first_row")):
                    for row, twin in repeats[np.isin(repeats[own], rows)][[own, other]].tolist():
                        said[row] = f"duplicate of row {twin:,}" if key is None else f"same {key} as row {twin:,}"
        return said


class RepeatFinder:
    """Takes the hashes of each batch in input order. Equal hashes meet in one bucket, which fits in memory."""

    def __init__(self, sample: Rows, n_rows: int, roles: Mapping[str, str], spill: Spill) -> None:
        self.checks = checks_for(sample, n_rows, roles)
        self._spill, self._n_buckets = spill, n_rows // BUCKET_ROWS + 1
        self._hashed = [Buckets(spill, self._n_buckets, HASHED) for _ in self.checks]

    def add(self, start: int, hashes_by_check: Sequence[Array]) -> None:
        for hashed, hashes in zip(self._hashed, hashes_by_check, strict=True):
            rows = np.flatnonzero(hashes)
            hashed.add(_records(HASHED, hashes[rows], start + rows), hashes[rows] % np.uint64(self._n_buckets))

    def repeats(self) -> AllRepeats:
        found, n_copies = [], 0
        for check, hashed in zip(self.checks, self._hashed, strict=True):
            repeats, count = Buckets(self._spill, self._n_buckets, _REPEAT), 0
            for bucket in range(self._n_buckets):
                records = repeats_among(hashed[bucket])
                repeats.add(records, records["row"] // BUCKET_ROWS)
                count += len(records)
            if count >= check.fewest and count - n_copies <= check.most:
                found.append((check.key, repeats))
                n_copies = count if check.key is None else n_copies
        return AllRepeats(tuple(found))


def repeats_in(rows: Rows, roles: Mapping[str, str]) -> list[Repeats]:
    """Of a table in memory."""
    if not isinstance(rows, pl.DataFrame) or not len(rows):
        return []
    with Spill() as spill:
        finder = RepeatFinder(rows, len(rows), roles, spill)
        finder.add(0, [check.hashes(rows) for check in finder.checks])
        return finder.repeats()[0 : len(rows)]


def repeats_among(hashed: Array) -> Array:
    """`hashed` is in input order."""
    ordered = np.sort(hashed["hash"])  # This is much quicker than sorting the rows, and mostly finds nothing.
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    hashed = hashed[pl.Series(hashed["hash"]).is_in(repeated.implode()).to_numpy()] if len(repeated) else hashed[:0]
    _, firsts, which = np.unique(hashed["hash"], return_index=True, return_inverse=True)
    repeats = _records(_REPEAT, hashed["row"], hashed["row"][firsts[which]])
    return np.asarray(repeats[repeats["row"] != repeats["first_row"]])


def _records(dtype: np.dtype[np.void], *fields: Array) -> Array:
    return np.asarray(np.rec.fromarrays(list(fields), dtype=dtype)).view(dtype)
