"""Files to tables, one module per format. Knows nothing of detectors."""

from odga.read.addresses import shown_name
from odga.read.files import BATCH_BYTES, Part, check_readable, is_database, read_batches, read_table, split
from odga.read.formats import FORMATS
from odga.read.notes import Note, NoteKind, merged_notes
from odga.read.table import Dialect, ReadOptions, SheetPlace, Table

__all__ = [
    "BATCH_BYTES",
    "FORMATS",
    "Dialect",
    "Note",
    "NoteKind",
    "Part",
    "ReadOptions",
    "SheetPlace",
    "Table",
    "check_readable",
    "is_database",
    "merged_notes",
    "read_batches",
    "read_table",
    "shown_name",
    "split",
]
