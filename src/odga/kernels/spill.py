"""Temporary storage for what would otherwise grow in memory with the rows."""

import os
import tempfile
import threading
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from odga.errors import InputError
from odga.kernels.matrix import Array

HELD_BYTES = 16 * 2**20


class Spill:
    """Bytes, in a file once they are many. The file has no name, so not even a killed run leaves it behind."""

    def __init__(self) -> None:
        self.n_bytes = 0
        self._file = tempfile.SpooledTemporaryFile(HELD_BYTES, prefix="odga-")  # noqa: SIM115
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def put(self, content: bytes | memoryview) -> range:
        """Gives the content's place."""
        with self._lock:
            start = self._file.seek(0, os.SEEK_END)
            try:
                self._file.write(content)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with more room."
                ) from error
            self.n_bytes = self._file.tell()
            return range(start, self.n_bytes)

    def get(self, place: range) -> bytes:
        with self._lock:
            self._file.seek(place.start)
            return self._file.read(len(place))


class Buckets:
    """Records that are added in any order, and read back one bucket at a time."""

    def __init__(self, spill: Spill, n_buckets: int, dtype: DTypeLike) -> None:
        self.n_buckets = n_buckets
        self._spill, self._dtype = spill, np.dtype(dtype)
        self._bounds: list[Array] = []  # for each addition: the places in the spill between its buckets

    def add(self, records: Array, buckets: Array) -> None:
        buckets = buckets.astype(np.min_scalar_type(self.n_buckets))  # Small integers are sorted in linear time.
        place = self._spill.put(records.take(np.argsort(buckets, kind="stable")).tobytes())
        sizes = np.bincount(buckets, minlength=self.n_buckets) * self._dtype.itemsize
        self._bounds.append(place.start + np.append(0, np.cumsum(sizes)))

    def __getitem__(self, bucket: int) -> Array:
        """Its records, in the order in which they were added."""
        pieces = (self._spill.get(range(bounds[bucket], bounds[bucket + 1])) for bounds in self._bounds)
        return np.frombuffer(b"".join(pieces), self._dtype)
