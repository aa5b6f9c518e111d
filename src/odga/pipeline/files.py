"""Files that this process reads in batches. They are parsed once, and later passes get the parsed batches."""

import io
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from odga.kernels.chunks import n_cores
from odga.kernels.spill import Spill
from odga.pipeline.batches import BATCHES_AT_ONCE, LocalBatches
from odga.pipeline.survey import HELD_BYTES
from odga.pipeline.tables import table_bytes
from odga.read import ReadOptions, Table, is_database, read_batches

SPARE_DISK_BYTES = 2**30


@dataclass
class FileBatches(LocalBatches):
    """The first batches stay in memory, and the others go to `spill`. If the disk is short, a file is read again."""

    paths: Sequence[str]
    options: ReadOptions
    batch_bytes: int
    spill: Spill
    n_jobs: int | None = n_cores() // BATCHES_AT_ONCE
    _kept: dict[int, list[Callable[[], Table]]] = field(default_factory=dict)
    _is_read: set[int] = field(default_factory=set)
    _held_bytes: int = 0

    def tables(self) -> Iterator[tuple[int, Table]]:
        for file, path in enumerate(self.paths):
            if file in self._kept:
                yield from ((file, fetch()) for fetch in self._kept[file])
            elif file in self._is_read:
                yield from ((file, table) for table in read_batches(path, self.options, self.batch_bytes))
            else:
                yield from ((file, table) for table in self._read(file))

    def _read(self, file: int) -> Iterator[Table]:
        path = self.paths[file]
        kept: list[Callable[[], Table]] | None = []
        for table in read_batches(path, self.options, self.batch_bytes):
            yield table
            if kept is not None and self._held_bytes < HELD_BYTES:
                self._held_bytes += table_bytes(table)
                kept.append(partial(replace, table))
            elif kept is not None and (self._has_room() or is_database(path, self.options)):
                kept.append(partial(_fetched, self.spill, self.spill.put(_packed(table))))
            else:
                kept = None
        self._is_read.add(file)
        if kept is not None:
            self._kept[file] = kept

    def _has_room(self) -> bool:
        """At most half of what was free: the output may go to the same disk."""
        try:
            return shutil.disk_usage(tempfile.gettempdir()).free > self.spill.n_bytes + SPARE_DISK_BYTES
        except OSError:
            return False


def _packed(table: Table) -> bytes:
    if not isinstance(table.data, pl.DataFrame):
        return pickle.dumps((table, None))
    # Compressed, the cells take less room than their text, and are no slower to fetch.
    table.data.write_ipc(cells := io.BytesIO(), compression="lz4")
    return pickle.dumps((replace(table, data=pl.DataFrame()), cells.getvalue()))


def _fetched(spill: Spill, place: range) -> Table:
    packed: tuple[Table, bytes | None] = pickle.loads(spill.get(place))  # Only this process can reach the file.
    table, cells = packed
    return table if cells is None else replace(table, data=pl.read_ipc(cells))
