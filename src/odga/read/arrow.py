"""Arrow files (Feather) and streams."""

import subprocess
import sys
from functools import cache

import polars as pl

from odga.read.columns import check_cell_lengths, check_width, column_names
from odga.read.panics import without_traces
from odga.read.source import Source
from odga.read.table import ReadOptions, Table
from odga.read.zones import accept_offsets, offsets_as_utc

_TRIAL = "import sys, polars; polars.scan_ipc(sys.argv[1], glob=False, hive_partitioning=False).collect()"


@without_traces()
def read(source: Source, options: ReadOptions) -> Table:
    accept_offsets()
    with source.open() as stream:
        if source.head(6) == b"ARROW1":
            scan = pl.scan_ipc(source.path, glob=False, hive_partitioning=False)
            source.check_unpacked(scan.select(pl.len()).collect().item() * len(scan.collect_schema()) * 8)
            _try_in_another_process(source)
            frame = scan.collect()
        else:
            frame = pl.read_ipc_stream(stream)
    check_width(frame.width, source.name)
    frame.columns = column_names(frame.columns, frame.width)
    check_cell_lengths(frame, source.name)
    return Table(source.name, offsets_as_utc(frame), decimal=".")


@cache
def _try_in_another_process(source: Source) -> None:
    """Polars allocates whatever length a damaged file claims, and ends the process if it cannot."""
    # -P, so that a polars.py in the working folder is not run.
    if subprocess.run([sys.executable, "-P", "-c", _TRIAL, source.path], capture_output=True).returncode:
        raise ValueError("its columns cannot be loaded")
