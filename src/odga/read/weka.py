"""Weka's ARFF files, dense and sparse."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import arff
import polars as pl

from odga.errors import InputError
from odga.read.columns import check_cell_lengths, check_width, column_names, whole_as_integers
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import ReadOptions, Table, excerpt
from odga.read.text import open_text

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([^\s{]+))\s*(.*)""", re.I)
_LEVEL = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]+))\s*,?""")
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "dd": "%d"}
_TIME_FIELDS = {"HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%3f"}


class _Attribute(NamedTuple):
    name: str
    declaration: str

    @property
    def is_numeric(self) -> bool:
        return self.declaration.lower().startswith(("numeric", "real", "integer"))

    @property
    def levels(self) -> list[str]:
        listed = self.declaration[1:].rpartition("}")[0] if self.declaration.startswith("{") else ""
        return ["".join(groups).strip() for groups in _LEVEL.findall(listed)]


def read(source: Source, options: ReadOptions) -> Table:
    text = open_text(source, options.encoding)
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text.read())]
    data_line = next((number for number, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if data_line is None:
        raise InputError(f"{source.name} has no @data line. If it is not ARFF, give its --format.")
    attributes = _take_attributes(lines, data_line, source.name)
    is_sparse = next((line for line in lines[data_line + 1 :] if line[:1] not in ("", "%")), "").startswith("{")
    try:
        rows = arff.load(lines, return_type=arff.LOD if is_sparse else arff.DENSE)["data"]
    except arff.ArffException as error:
        line = excerpt(lines[error.line - 1])
        raise InputError(f"{source.name} is not valid ARFF on line {error.line}: {line}.") from error
    if not rows:
        raise InputError(f"{source.name} has no rows.")
    if is_sparse:
        return _sparse_table(source.name, attributes, rows, text.notes())
    check_width(len(attributes), source.name)
    frame = pl.DataFrame([_column(*pair) for pair in zip(attributes, zip(*rows, strict=True), strict=True)])
    check_cell_lengths(frame, source.name)
    return Table(source.name, frame, notes=text.notes(frame), decimal=".")


def _take_attributes(lines: list[str], data_line: int, name: str) -> list[_Attribute]:
    """Collect the attributes, and declare them in `lines` as strings.

    Left to itself, liac-arff refuses dates and undeclared categories, and truncates 1.5 in an integer column.
    """
    names, declarations = [], []
    for number, line in enumerate(lines[:data_line]):
        if line.lower().startswith("@relation"):
            lines[number] = "@relation table"
        elif match := _ATTRIBUTE.match(line):
            if match[4].lower().startswith("relational"):
                raise InputError(f"{name} has a relational attribute on line {number + 1}. Flatten it in Weka first.")
            names.append(re.sub(r"\\(.)", r"\1", match[1] or match[2] or match[3] or ""))
            declarations.append(match[4])
            lines[number] = f"@attribute a{number} string"
    return list(map(_Attribute, column_names(names, len(names)), declarations))


def _column(attribute: _Attribute, values: Sequence[str | None]) -> pl.Series:
    """The column in its declared type, or as text if some cell is not of that type."""
    texts = typed = pl.Series(attribute.name, values, pl.String)
    if attribute.is_numeric:
        typed = texts.cast(pl.Int64, strict=False)
        if typed.null_count() > texts.null_count():
            typed = whole_as_integers(texts.cast(pl.Float64, strict=False))
    elif attribute.declaration.lower().startswith("date"):
        pattern = attribute.declaration[4:].strip().strip("\"'") or "yyyy-MM-dd'T'HH:mm:ss"
        fields = _DATE_FIELDS | _TIME_FIELDS
        pattern = re.sub("|".join(fields), lambda match: fields[match[0]], re.sub(r"['\\%]", "", pattern))
        if "%d" in pattern and ("%H" in pattern) == ("%M" in pattern):
            typed = texts.str.strptime(pl.Datetime if "%H" in pattern else pl.Date, pattern, strict=False)
    return typed if typed.null_count() == texts.null_count() else texts


def _sparse_table(
    name: str, attributes: list[_Attribute], rows: list[dict[int, Any]], notes: tuple[Note, ...]
) -> Table:
    """Numbers become features, and so do categories, as indicators. The class, strings and dates stand aside."""
    from scipy.sparse import csr_array

    levels = [attribute.levels for attribute in attributes]
    n_nominal = sum(map(bool, levels))
    side = []
    feature_names: list[str] = []
    features: dict[tuple[int, str | None], int] = {}
    for index, (attribute, choices) in enumerate(zip(attributes, levels, strict=True)):
        is_class = choices and (n_nominal == 1 or attribute.name.lower().strip("@") in ("class", "label", "target"))
        if attribute.is_numeric or (choices == ["0", "1"] and not is_class):
            features[index, None] = len(feature_names)
            feature_names.append(attribute.name)
        elif choices and not is_class:
            for level in choices[1:]:  # A row leaves out the first level, as it does a zero.
                features[index, level] = len(feature_names)
                feature_names.append(f"{attribute.name}={level}")
        else:
            side.append(_column(attribute, [row.get(index, choices[0] if choices else None) for row in rows]))
    values, columns, starts = [], [], [0]
    for row in rows:
        for index, value in sorted(row.items()):
            if (index, None) in features:
                values.append(float("nan" if value is None else value))
                columns.append(features[index, None])
            elif (index, value) in features:
                values.append(1.0)
                columns.append(features[index, value])
        starts.append(len(values))
    matrix = csr_array((values, columns, starts), shape=(len(rows), len(feature_names)), dtype=float)
    if side:
        notes += (Note(NoteKind.NOT_FEATURES, tuple(column.name for column in side)),)
    return Table(name, matrix, pl.DataFrame(side) if side else None, tuple(feature_names), notes=notes, decimal=".")
