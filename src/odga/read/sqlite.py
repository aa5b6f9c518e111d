"""SQLite databases.

Read by Python's own module. Any cell may have any type, and the ADBC driver then rounds numbers or gives up.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import polars as pl

from odga.errors import InputError
from odga.read.columns import named_table, typed_column
from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table, held_piece
from odga.wording import excerpt, listed

_FIRST_ROWS = 256
_BYTES_PER_VALUE = 48  # As a Python object.
_STEPS_BETWEEN_SIGNALS = 1_000_000


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    address = f"{source.path.as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.execute("pragma query_only = on")
            database.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)  # Lets Ctrl-C in.
            cursor = database.execute(options.query or _whole_table(database, source.name))
            names = [column[0] for column in cursor.description or ()]
            n_rows = _FIRST_ROWS
            while rows := cursor.fetchmany(n_rows) if batch_bytes else cursor.fetchall():
                table = _table(source.name, names, rows)
                assert isinstance(table.data, pl.DataFrame)
                row_bytes = table.data.estimated_size() / len(rows) + _BYTES_PER_VALUE * len(names)
                n_rows = int((batch_bytes or 0) / row_bytes) + 1
                yield held_piece(table)
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {source.name}: SQLite says {excerpt(str(error), 200)}.") from error


def _whole_table(database: sqlite3.Connection, name: str) -> str:
    listing = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*' order by name"
    tables = [table for (table,) in database.execute(listing)]
    if not tables:
        raise InputError(f"{name} has no tables.")
    if len(tables) > 1:
        raise InputError(f'{name} has the tables {listed(tables)}. Choose with --query "select * from TABLE".')
    return 'select * from "{}"'.format(tables[0].replace('"', '""'))


def _table(name: str, names: list[str], rows: list[Any]) -> Table:
    columns = (typed_column("", values) for values in zip(*rows, strict=True))
    # A column that is empty in this batch takes its type from the others.
    return named_table(name, [column if column.count() else column.cast(pl.Null) for column in columns], names)
