"""JSON Lines, and JSON files that hold a list of records or a table by columns."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from odga.errors import InputError
from odga.parsing.text import text_of
from odga.read.columns import check_cell_lengths, check_width, column_names, typed_column
from odga.read.header import SAMPLE_ROWS, Header, Row, find_header
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import ReadOptions, Table
from odga.read.text import open_text

_VALUE_START = re.compile(r"[^\s,]")


def read(source: Source, options: ReadOptions) -> Table:
    text = open_text(source, options.encoding)
    # Not Polars' reader, which rounds long IDs and refuses or coerces a column of mixed types.
    records, notes = _unwrap(list(_parse_values(text.read(), source.name)))
    has_keys = all(isinstance(record, dict) for record in records)
    if not has_keys and not all(isinstance(record, list) for record in records):
        raise InputError(f"{source.name} is JSON but not a table. Give one object for each row.")
    header = Header(None, 0) if has_keys else _header_of_lists(records, options.header, source.name)
    rows = [dict(_flatten(record) if has_keys else enumerate(record)) for record in records[header.first_data :]]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_width(len(keys), source.name)
    source.check_unpacked(8 * len(keys) * len(rows))
    names = column_names([str(key) for key in keys] if has_keys else header.names or [], len(keys))
    columns = [typed_column(name, [row.get(key) for row in rows]) for name, key in zip(names, keys, strict=True)]
    frame = pl.DataFrame(columns)
    check_cell_lengths(frame, source.name)
    notes = text.notes(frame) + notes + header.notes
    return Table(source.name, frame, notes=notes, decimal=".", has_header=has_keys or bool(header.names))


def _header_of_lists(records: list[list[Any]], line: int | None, name: str) -> Header:
    first = records[: SAMPLE_ROWS + (line or 0)]
    rows = [Row(number, list(map(text_of, cells)) or [""]) for number, cells in enumerate(first, 1)]
    return find_header(rows, line, name)


def _parse_values(text: str, name: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False)
    position = 0
    while start := _VALUE_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{name} is not valid JSON on line {error.lineno}: {error.msg}.") from error
        yield value


def _unwrap(values: list[Any]) -> tuple[list[Any], tuple[Note, ...]]:
    """The records of a file that is one list of them, perhaps under keys, as web services answer."""
    if len(values) == 1 and isinstance(values[0], list):
        return values[0], ()
    if len(values) == 1 and isinstance(values[0], dict):
        # Links, errors and counts come with the records, but make fewer rows.
        readings = {Note(NoteKind.JSON_COLUMNS): _from_columns(values[0])}
        for key, value in _flatten(values[0]):
            if _is_records(value):
                readings[Note(NoteKind.JSON_RECORDS, (key,))] = value
        note, records = max(readings.items(), key=lambda reading: len(reading[1]))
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
            return [dict(zip(unique, row, strict=True)) for row in rows]
    parts = list(table.values())
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        rows = [dict(zip(table, row, strict=True)) for row in zip(*parts, strict=True)]
        return [] if len(parts) == 1 and _is_records(parts[0]) else rows
    if not all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return []
    # Either level may be the rows. They are the one that is numbered, or else the longer one.
    outer, inner = ((all(map(str.isdecimal, keys)), len(keys)) for keys in (table, parts[0]))
    labelled = table if outer > inner else {row: {name: table[name][row] for name in table} for row in parts[0]}
    return [record if max(outer, inner)[0] else {"index": label} | record for label, record in labelled.items()]


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[Any, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
