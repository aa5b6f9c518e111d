"""JSON Lines, and JSON files that hold a list of records or a table by columns."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.errors import InputError
from odga.parsing.text import fold, text_of
from odga.read.columns import check_cell_lengths, check_width, column_names, typed_column
from odga.read.header import SAMPLE_ROWS, Header, Row, find_header
from odga.read.notes import Note, NoteKind
from odga.read.rows import with_ragged
from odga.read.source import Source
from odga.read.table import JsonPlace, ReadOptions, Table
from odga.read.text import open_text

_VALUE_START = re.compile(r"[^\s,]")
_USUAL_KEYS = ("data", "records", "rows", "results", "items", "values")


def read(source: Source, options: ReadOptions) -> Table:
    text = open_text(source, options.encoding)
    # Not Polars' reader, which rounds long IDs and refuses or coerces a column of mixed types.
    lines, values = _parse_values(text.read(), source.name)
    records, notes = _unwrap(values)
    has_keys = all(isinstance(record, dict) for record in records)
    if not has_keys and not all(isinstance(record, list) for record in records):
        raise InputError(f"{source.name} is JSON but not a table. Give one object for each row.")
    header = Header(None, 0) if has_keys else _header_of_lists(records, options, source.name)
    rows = [dict(_flatten(record) if has_keys else enumerate(record)) for record in records[header.first_data :]]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_width(len(keys), source.name)
    source.check_numbers(len(keys) * len(rows))
    names = column_names([str(key) for key in keys] if has_keys else header.names or [], len(keys))
    columns = [typed_column(name, [row.get(key) for row in rows]) for name, key in zip(names, keys, strict=True)]
    frame = pl.DataFrame(columns)
    check_cell_lengths(frame, source.name)
    under = None if records is values else notes[0].names[0] if notes and notes[0].names else ""
    place = None if Note(NoteKind.JSON_COLUMNS) in notes else JsonPlace(text.encoding, under, tuple(map(str, keys)))
    notes = text.notes(frame) + notes + header.notes
    starts = np.array(lines[header.first_data :]) if records is values else None
    has_header = has_keys or bool(header.names)
    table = Table(source.name, frame, notes=notes, decimal=".", has_header=has_header, lines=starts, json=place)
    return table if has_keys or not rows else _with_ragged_lists(table, np.array(list(map(len, rows))), options)


def _with_ragged_lists(table: Table, lengths: NDArray[np.int64], options: ReadOptions) -> Table:
    assert isinstance(table.data, pl.DataFrame)
    lines, usual = np.arange(1, table.n_rows + 1) if table.lines is None else table.lines, np.median(lengths)
    odd = {NoteKind.LONG_ROWS: lines[lengths > usual], NoteKind.SHORT_ROWS: lines[lengths < usual]}
    ignored = tuple(at for at, name in enumerate(table.data.columns) if fold(name) in map(fold, options.ignored))
    return with_ragged(table, lines, {kind: at for kind, at in odd.items() if len(at)}, ignored, ",")


def _header_of_lists(records: list[list[Any]], options: ReadOptions, name: str) -> Header:
    first = records[: SAMPLE_ROWS + (options.header or 0)]
    rows = [Row(number, list(map(text_of, cells)) or [""]) for number, cells in enumerate(first, 1)]
    return find_header(rows, options, name)


def _parse_values(text: str, name: str) -> tuple[list[int], list[Any]]:
    """The line on which each value starts, and the values."""
    decoder = json.JSONDecoder(strict=False)
    lines, values = [1], []
    previous = position = 0
    while start := _VALUE_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{name} is not valid JSON on line {error.lineno}: {error.msg}.") from error
        lines.append(lines[-1] + text.count("\n", previous, start.start()))
        values.append(value)
        previous = start.start()
    return lines[1:], values


def _unwrap(values: list[Any]) -> tuple[list[Any], tuple[Note, ...]]:
    """The records of a file that is one list of them, perhaps under keys, as web services answer."""
    if len(values) == 1 and isinstance(values[0], list):
        return values[0], ()
    if len(values) == 1 and isinstance(values[0], dict):
        # A schema, links and errors come with the records, but have other keys or make fewer rows.
        columns = Note(NoteKind.JSON_COLUMNS)
        readings = {columns: _from_columns(values[0])}
        for key, value in _flatten(values[0]):
            if _is_records(value):
                readings[Note(NoteKind.JSON_RECORDS, (key,))] = value
        usual = {note: rows for note, rows in readings.items() if note == columns or note.names[0] in _USUAL_KEYS}
        note, records = max((usual if len(usual) > 1 else readings).items(), key=lambda reading: len(reading[1]))
        if records:
            return records, (note,)
    return values, ()


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _from_columns(table: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of one object that holds a table by columns, as pandas writes it. Empty for any other object."""
    match table:
        case {"columns": list(names), "data": [list(), *_] as rows}:
            unique = column_names([str(name) for name in names], len(names))
            records = [dict(zip(unique, row, strict=True)) for row in rows]
            return _with_labels(table.get("index", range(len(rows))), records)
    parts = list(table.values())
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        records = [dict(zip(table, row, strict=True)) for row in zip(*parts, strict=True)]
        return [] if len(parts) == 1 and _is_records(parts[0]) else records
    if not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return []
    inner = {key: {name: table[name][key] for name in table} for key in parts[0]}
    labelled = max(inner, table, key=_likelihood_as_rows)
    return _with_labels(labelled, list(labelled.values()))


def _likelihood_as_rows(rows: dict[str, dict[str, Any]]) -> tuple[bool, bool, int]:
    """Either level may be the rows: the one that is numbered, gives each column one type, or is longer."""
    columns = zip(*([row[name] for name in sorted(row)] for row in rows.values()), strict=True)
    types = ({float if type(cell) is int else type(cell) for cell in cells if cell is not None} for cells in columns)
    return all(map(str.isdecimal, rows)), all(len(kinds) < 2 for kinds in types), len(rows)


def _with_labels(labels: Collection[Any], records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Labels that are more than the rows' numbers become a column."""
    if all(str(label).isdecimal() and int(label) < 10**9 for label in labels):  # Larger ones are pandas' moments.
        return records
    return [{"index": label} | record for label, record in zip(labels, records, strict=True)]


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[Any, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
