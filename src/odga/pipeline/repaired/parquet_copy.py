"""Parquet, copied through Arrow, which keeps every type and the metadata, such as pandas' index. Polars does not."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from odga.atomic import replacing
from odga.cells.copies import arrow_cells
from odga.pipeline.repaired.repairs import Copy, Repair, cannot_copy
from odga.read.source import Source


@contextmanager
def parquet_copy(path: str, source: Source) -> Iterator[Copy]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    changes: defaultdict[int, dict[int, object]] = defaultdict(dict)  # by column and row
    done = 0

    def copy(batch: tuple[int, list[Repair]]) -> None:
        nonlocal done
        for repair in batch[1]:
            for column, value in repair.new.items():
                changes[column][done + repair.row] = value
        done += batch[0]

    yield copy
    # Spark's INT96 moments may lie past the year 2262, where nanoseconds end.
    with replacing(path) as draft, pq.ParquetFile(source.path, coerce_int96_timestamp_unit="us") as old:
        schema, start = old.schema_arrow, 0
        for column, values in changes.items():
            if None in values.values():
                schema = schema.set(column, schema.field(column).with_nullable(True))
        has_int96 = any(old.schema.column(leaf).physical_type == "INT96" for leaf in range(len(old.schema)))
        with pq.ParquetWriter(draft, schema, use_deprecated_int96_timestamps=has_int96) as new:
            for group in map(old.read_row_group, range(old.num_row_groups)):
                try:
                    columns = [_changed(cells, changes.get(at, {}), start) for at, cells in enumerate(group.columns)]
                except pa.ArrowException as error:
                    raise cannot_copy(source.name, "a column of that type") from error
                new.write_table(pa.Table.from_arrays(columns, schema=schema))
                start += len(group)


def _changed(cells: Any, values: dict[int, object], start: int) -> Any:
    import pyarrow as pa

    own = {row - start: value for row, value in values.items() if start <= row < start + len(cells)}
    return arrow_cells(cells, np.array(list(own)), pa.array(list(own.values()))) if own else cells
