"""Weka's ARFF files, dense and sparse."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from odga.errors import InputError
from odga.read.arff_syntax import Attribute, parse_attribute, parse_instance
from odga.read.columns import check_width, column_names, named_table, whole_as_integers
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import ReadOptions, Table
from odga.read.text import LINE_END, open_text

_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "dd": "%d"}
_TIME_FIELDS = {"HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%3f"}
_WEIGHT = Attribute("instance_weight", "numeric")
_Cells = dict[int, str | None]


def read(source: Source, options: ReadOptions) -> Table:
    text = open_text(source, options.encoding)
    stripped = enumerate(map(str.strip, LINE_END.split(text.read())), 1)
    lines = {number: line for number, line in stripped if line[:1] not in ("", "%")}
    data_line = next((number for number, line in lines.items() if line.lower().startswith("@data")), None)
    if data_line is None:
        raise InputError(f"{source.name} has no @data line. If it is not ARFF, give its --format.")
    attributes = _attributes({number: line for number, line in lines.items() if number < data_line}, source.name)
    rows, weights = {}, []
    for number, line in lines.items():
        if number > data_line:
            if (instance := parse_instance(line, len(attributes))) is None:
                raise InputError(f"{source.name} is not valid ARFF on line {number}. Check its quotes and cells.")
            rows[number] = instance.cells
            weights.append(instance.weight)
    if not rows:
        raise InputError(f"{source.name} has no rows.")
    aside = [_column(_WEIGHT, [weight or "1" for weight in weights])] if any(weights) else []
    dense = [cells for cells in rows.values() if isinstance(cells, list)]
    if len(dense) == len(rows):
        table = _dense_table(source.name, attributes, dense, aside)
    else:
        named = {number: dict(enumerate(cells)) if isinstance(cells, list) else cells for number, cells in rows.items()}
        table = _sparse_table(source.name, attributes, named, aside)
    frame = table.data if isinstance(table.data, pl.DataFrame) else None
    return replace(table, notes=text.notes(frame) + table.notes, lines=np.array(list(rows)))


def _attributes(lines: dict[int, str], name: str) -> list[Attribute]:
    attributes = []
    for number, line in lines.items():
        if attribute := parse_attribute(line):
            if attribute.declaration.lower().startswith("relational"):
                raise InputError(f"{name} has a relational attribute on line {number}. Flatten it in Weka first.")
            attributes.append(attribute)
        elif not line.lower().startswith("@relation"):
            raise InputError(f"{name} is not valid ARFF on line {number}, where an @attribute is expected.")
    names = column_names([attribute.name for attribute in attributes], len(attributes))
    return [attribute._replace(name=unique) for attribute, unique in zip(attributes, names, strict=True)]


def _column(attribute: Attribute, values: Sequence[str | None]) -> pl.Series:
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


def _dense_table(name: str, attributes: list[Attribute], rows: list[list[str | None]], aside: list[pl.Series]) -> Table:
    check_width(len(attributes), name)
    columns = [*map(_column, attributes, zip(*rows, strict=True)), *aside]
    names = column_names([column.name for column in columns], len(columns))
    return replace(named_table(name, columns, names), roles=dict.fromkeys(names[len(attributes) :], "ignore"))


def _sparse_table(name: str, attributes: list[Attribute], rows: dict[int, _Cells], aside: list[pl.Series]) -> Table:
    """Numbers become features, and so do categories, as indicators. The class, strings and dates stand aside."""
    from scipy.sparse import csr_array

    levels = [dict.fromkeys(attribute.levels) for attribute in attributes]
    for row in rows.values():
        for index, cell in row.items():
            if levels[index] and cell is not None:
                levels[index][cell] = None  # A level that was not declared is one all the same.
    n_nominal = sum(map(bool, levels))
    side, names = [], list[str]()
    numbers: dict[int, int] = {}
    indicators: dict[int, dict[str, int]] = {}
    for index, (attribute, choices) in enumerate(zip(attributes, map(list, levels), strict=True)):
        is_class = choices and (n_nominal == 1 or attribute.name.lower().strip("@") in ("class", "label", "target"))
        if attribute.is_numeric or (choices == ["0", "1"] and not is_class):
            numbers[index] = len(names)
            names.append(attribute.name)
        elif choices and not is_class:  # A row leaves out the first level, as it does a zero.
            indicators[index] = {level: place for place, level in enumerate(choices[1:], len(names))}
            names += (f"{attribute.name}={level}" for level in choices[1:])
        else:
            side.append(_column(attribute, [row.get(index, choices[0] if choices else None) for row in rows.values()]))
    values, columns, starts = list[float](), list[int](), [0]
    for line, row in rows.items():
        for index, cell in sorted(row.items()):
            if index in numbers:
                values.append(_number(cell, name, line))
                columns.append(numbers[index])
            elif index in indicators and cell is None:
                values += [math.nan] * len(indicators[index])
                columns += indicators[index].values()
            elif cell in indicators.get(index, ()):
                values.append(1.0)
                columns.append(indicators[index][str(cell)])
        starts.append(len(values))
    matrix = csr_array((values, columns, starts), shape=(len(rows), len(names)), dtype=float)
    side += aside
    notes = (Note(NoteKind.NOT_FEATURES, tuple(column.name for column in side)),) if side else ()
    return Table(name, matrix, pl.DataFrame(side) if side else None, tuple(names), notes=notes, decimal=".")


def _number(cell: str | None, name: str, line: int) -> float:
    try:
        return math.nan if cell is None else float(cell)
    except ValueError:
        raise InputError(f"{name} has a word on line {line}, where it declares a number.") from None
