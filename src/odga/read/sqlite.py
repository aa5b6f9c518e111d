"""SQLite databases.

Read by Python's own module. Any cell may have any type, and the ADBC driver then rounds numbers or gives up.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from operator import methodcaller
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from odga.errors import InputError
from odga.read.columns import named_table, typed_column
from odga.read.encodings import codec_name
from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table, held_piece
from odga.wording import excerpt, listed

_WAL_MODE = b"\2\2"  # bytes 18 and 19 of the file
_FIRST_ROWS = 256
_BYTES_PER_VALUE = 48  # As a Python object.
_STEPS_BETWEEN_SIGNALS = 1_000_000


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    # To read a file in WAL mode, SQLite makes two files beside it, which fails in a read-only folder and may lock
    # the owner out. If they are not there, no program has it open, and it can be read as it lies.
    is_at_rest = source.head(20).endswith(_WAL_MODE) and not Path(f"{source.path.resolve()}-wal").exists()
    address, is_running = f"{file_uri(source.path)}?mode=ro&immutable={is_at_rest:d}", False
    encoding = codec_name(options.encoding or "utf-8")
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.execute("pragma query_only = on")
            database.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)  # Lets Ctrl-C in.
            query = options.query or _whole_table(database, source.name)
            database.execute(f"explain {query}")  # Finds the faults in the query itself, and reads no row.
            database.text_factory, is_running = methodcaller("decode", encoding), True
            cursor = database.execute(query)
            names = [column[0] for column in cursor.description or ()]
            n_rows = _FIRST_ROWS
            while rows := cursor.fetchmany(n_rows) if batch_bytes else cursor.fetchall():
                if is_at_rest and source.path.stat().st_mtime_ns != source.modified:
                    raise InputError(f"{source.name} changed while it was read. Run again.")
                table = _table(source.name, names, rows)
                assert isinstance(table.data, pl.DataFrame)
                row_bytes = table.data.estimated_size() / len(rows) + _BYTES_PER_VALUE * len(names)
                n_rows = int((batch_bytes or 0) / row_bytes) + 1
                yield held_piece(table)
    except UnicodeDecodeError:
        raise InputError(
            f"{source.name} has text that is not {encoding}. Give its --encoding, such as cp1252."
        ) from None
    except sqlite3.Error as error:
        words = f"SQLite says {excerpt(str(error), 200)}"
        raise InputError(f"Cannot read {source.name}: {options.complaint(words) if is_running else words}.") from None


def file_uri(path: PurePath) -> str:
    """SQLite takes no host, so the server of a Windows share goes into the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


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
