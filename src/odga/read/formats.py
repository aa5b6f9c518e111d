"""Which format a file has, and which module reads it."""

import re
import zipfile
from typing import NamedTuple

from odga.errors import InputError
from odga.read.source import ZIP_START, Source
from odga.read.table import ReadOptions


class Format(NamedTuple):
    """The module has `pieces` if it reads in batches and `read` if not. It is imported on use, to start quickly."""

    module: str
    title: str
    is_text: bool
    extensions: tuple[str, ...]
    magic: tuple[bytes, ...] = ()
    extra: str | None = None


FORMATS = {
    "csv": Format("delimited", "delimited text", True, ("csv", "tsv", "tab", "psv")),
    "xlsx": Format("sheets", "a workbook", False, ("xlsx", "xlsm", "xlsb", "xls", "ods"), (b"\xd0\xcf\x11\xe0",)),
    "parquet": Format("parquet", "Parquet", False, ("parquet", "pq"), (b"PAR1\x15",)),
    "arrow": Format(
        "arrow", "Arrow", False, ("arrow", "arrows", "feather", "ipc"), (b"ARROW1\0", b"\xff\xff\xff\xff", b"FEA1\0")
    ),
    "jsonl": Format("json_lines", "JSON", True, ("jsonl", "ndjson", "json")),
    "arff": Format("weka", "ARFF", True, ("arff",)),
    "libsvm": Format("libsvm", "LIBSVM", True, ("libsvm", "svm", "svmlight")),
    "mtx": Format("matrix_market", "Matrix Market", True, ("mtx", "mm"), (b"%%MatrixMarket",)),
    "npy": Format("arrays", "a NumPy array", False, ("npy",), (b"\x93NUMPY",)),
    "npz": Format("arrays", "a NumPy archive", False, ("npz",)),
    "mat": Format("arrays", "a MATLAB file", False, ("mat",), (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")),
    "h5ad": Format("h5ad", "AnnData", False, ("h5ad",), (b"\x89HDF\r\n",), extra="single-cell"),
    "sqlite": Format("sqlite", "SQLite", False, ("sqlite", "sqlite3"), (b"SQLite format 3\0",)),
}
POSTGRESQL = Format("postgresql", "PostgreSQL", False, (), extra="databases")
_BY_EXTENSION = {extension: name for name, known in FORMATS.items() for extension in known.extensions}
_TEXT_STARTS = {
    "arff": re.compile(rb"(?:\s*+%[^\r\n]*+)*\s*@relation\s", re.IGNORECASE),
    "jsonl": re.compile(rb'\s*(?:\[\s*)?\{\s*"|\s*\[\s*\['),
    # Two digits on each side of a lone colon would be a time of day.
    "libsvm": re.compile(
        rb"(?:\s*+#[^\r\n]*+)*\s*(?:(?:[-+.,\d]+|(?:[ \t]*\d+:[-+.\deE]++)+)[ \t]*[\r\n]+)*"
        rb"[-+.,\deE]+(?![ \t]+\d\d?:\d\d[ \t]*[\r\n])(?:[ \t]+(?:qid|\d+):[-+.\deE]+)+[ \t]*(?:[#\r\n]|\S*\Z)"
    ),
}


def find_format(source: Source, options: ReadOptions) -> str:
    """Go by the user's word, then by the first bytes, then by the extension, and last by the look of the text."""
    if options.format is not None:
        name = _BY_EXTENSION.get(options.format.lower().removeprefix("."))
        if name is None:
            raise InputError(f"--format {options.format} is unknown. Choose from {', '.join(FORMATS)}.")
        return name
    head = source.head(2**16)
    if head.startswith(ZIP_START):
        return _zipped_format(source)
    for name, known in FORMATS.items():
        if head.startswith(known.magic):
            return name
    # Many programs export tab-separated text under the name .xls.
    if source.extension in _BY_EXTENSION and source.extension != "xls":
        return _BY_EXTENSION[source.extension]
    head = head.removeprefix(b"\xef\xbb\xbf")
    return next((name for name, start in _TEXT_STARTS.items() if start.match(head)), "csv")


def _zipped_format(source: Source) -> str:
    if source.is_packed:
        return "xlsx"
    with zipfile.ZipFile(source.path) as archive:
        members = archive.namelist()
    if any(member.startswith("xl/") or member == "content.xml" for member in members):
        return "xlsx"
    if all(member.endswith(".npy") for member in members):
        return "npz"
    raise InputError(f"{source.name} is a document or several files, not a table. Unpack it, or save it as CSV.")
