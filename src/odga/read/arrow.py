"""Arrow files (Feather) and streams."""

import polars as pl

from odga.read.columns import check_cell_lengths, check_width, column_names
from odga.read.source import Source
from odga.read.table import ReadOptions, Table


def read(source: Source, options: ReadOptions) -> Table:
    with source.open() as stream:
        if source.head(6) == b"ARROW1":
            scan = pl.scan_ipc(source.path, glob=False, hive_partitioning=False)
            source.check_unpacked(scan.select(pl.len()).collect().item() * len(scan.collect_schema()) * 8)
            frame = scan.collect()
        else:
            frame = pl.read_ipc_stream(stream)
    check_width(frame.width, source.name)
    frame.columns = column_names(frame.columns, frame.width)
    check_cell_lengths(frame, source.name)
    return Table(source.name, frame, decimal=".")
