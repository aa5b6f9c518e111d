"""Arrow files (Feather) and streams."""

import subprocess
import sys

import polars as pl

from odga.errors import InputError
from odga.read.source import Source
from odga.read.table import ReadOptions, Table
from odga.read.typed_files import check_schema, polars_reading, typed_table

_TRIAL = "import sys, polars; polars.scan_ipc(sys.argv[1], glob=False, hive_partitioning=False).collect()"


def read(source: Source, options: ReadOptions) -> Table:
    if source.starts_with(b"FEA1"):
        raise InputError(f"{source.name} is a Feather V1 file, which odga does not read. Save it as V2 or Parquet.")
    with polars_reading(), source.open() as stream:
        if not source.starts_with(b"ARROW1"):
            return typed_table(source.name, pl.read_ipc_stream(stream))
        scan = pl.scan_ipc(source.path, glob=False, hive_partitioning=False)
        check_schema(schema := scan.collect_schema(), source.name)
        source.check_numbers(scan.select(pl.len()).collect().item() * len(schema))
        # Polars allocates whatever length a damaged file claims, and ends the process if it cannot.
        # -P, so that a polars.py in the working folder is not run.
        if subprocess.run([sys.executable, "-P", "-c", _TRIAL, source.path], capture_output=True).returncode:
            raise ValueError("its columns cannot be loaded")
        return typed_table(source.name, scan.collect())
