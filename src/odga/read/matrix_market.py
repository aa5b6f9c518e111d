"""Matrix Market files, alone or with the barcodes and features that 10x Genomics' software puts beside them."""

import io
import re
from pathlib import Path
from typing import Any

import polars as pl
from scipy import sparse
from scipy.io import mminfo, mmread

from odga.errors import InputError
from odga.read.arrays import as_rows
from odga.read.columns import column_names
from odga.read.source import Source, locate
from odga.read.table import ReadOptions, Table
from odga.read.tenx import label_files
from odga.read.text import open_text
from odga.wording import excerpt, joined

_LABELS = ("barcodes", "features")
_PREAMBLE = re.compile(rb"(?:\s*+%[^\n]*+)*")
_NO_NUMBER = re.compile(rb"(?<!\S)(?![-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)(?!\S))\S+", re.I)


def read(source: Source, options: ReadOptions) -> Table:
    matrix = _read_matrix(source, options.encoding)
    if not (files := label_files(source.path)):
        return Table(source.name, as_rows(matrix, source), decimal=".", has_header=False, first_column=1)
    barcodes, *features = labels = [_read_names(path) for path in files]
    counts = tuple(map(len, labels))
    # Cell Ranger has a column for each cell; some other programs have a row.
    matrix = matrix.T if matrix.shape[::-1][: len(counts)] == counts else matrix
    if matrix.shape[: len(counts)] != counts:
        found = [f"{n:,} {kind} in {path.name}" for n, kind, path in zip(counts, _LABELS, files, strict=False)]
        raise InputError(
            f"{source.name} has a matrix of {matrix.shape[0]:,} by {matrix.shape[1]:,}, but {joined(found[::-1])}. "
            "Use the files of one run."
        )
    symbols = [fields[:2][-1] for names in features for fields in names]  # The first of several fields is an ID.
    return Table(
        source.name,
        as_rows(sparse.coo_array(matrix), source),
        feature_names=tuple(column_names(symbols, len(symbols))) or None,
        row_names=pl.Series("barcode", [fields[0] for fields in barcodes], pl.String),
        decimal=".",
    )


def _read_names(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in open_text(locate(path), None).read().splitlines() if line.strip()]


def _read_matrix(source: Source, encoding: str | None) -> Any:
    (block,) = open_text(source, encoding).blocks(None)
    content = block.utf8()
    if b"\r" in content:
        content = re.sub(rb"\r\n?", b"\n", content)
    if b"\0" in content:  # SciPy's parser crashes the process on one.
        raise InputError(f"{source.name} is damaged: it has a NUL character.")
    content = _with_plain_numbers(content, source.name).lstrip()
    content += b"" if content.endswith(b"\n") else b"\n"
    n_rows, n_columns, n_entries, layout, _, _ = mminfo(io.BytesIO(content))
    source.check_numbers(n_rows * n_columns if layout == "array" else n_rows + 2 * n_entries)
    if not n_rows or not n_columns:
        raise InputError(f"{source.name} has no rows.")
    return mmread(io.BytesIO(content), spmatrix=False)


def _with_plain_numbers(content: bytes, name: str) -> bytes:
    """SciPy silently ends a number at the first character that it does not expect: 2,75 and 1e+05 become 2 and 1."""
    start = preamble.end() if (preamble := _PREAMBLE.match(content)) else 0
    digits = b"0123456789 \t\n"
    if len(content.translate(None, digits)) == len(content[:start].translate(None, digits)):  # Counts, as is usual.
        return content
    if bad := _NO_NUMBER.search(content, start):
        line, word = content.count(b"\n", 0, bad.start()) + 1, excerpt(bad[0].decode(errors="replace"))
        raise InputError(f"{name} has {word} on line {line}, where Matrix Market needs a number such as 2.75.")
    banner = re.sub(rb"(?i)\b(?:unsigned-)?integer\b", b"real", content[:start], count=1)
    return banner + content[start:].translate(bytes.maketrans(b"dD", b"ee"), b"+")
