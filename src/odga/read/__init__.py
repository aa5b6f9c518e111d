"""Files to tables, one module per format. Knows nothing of detectors."""

from odga.read.files import BATCH_BYTES, Part, check_readable, read_batches, read_table, split
from odga.read.formats import FORMATS
from odga.read.table import ReadOptions, Table

__all__ = [
    "BATCH_BYTES",
    "FORMATS",
    "Part",
    "ReadOptions",
    "Table",
    "check_readable",
    "read_batches",
    "read_table",
    "split",
]
