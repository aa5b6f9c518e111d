"""Files that this process reads in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from odga.pipeline.batches import LocalBatches
from odga.read import ReadOptions, Table, read_batches


@dataclass
class FileBatches(LocalBatches):
    paths: Sequence[str]
    options: ReadOptions
    batch_bytes: int

    def tables(self) -> Iterator[tuple[int, Table]]:
        for file, path in enumerate(self.paths):
            for table in read_batches(path, self.options, self.batch_bytes):
                yield file, table
