"""The result of a query to a PostgreSQL server, through ADBC."""

import re
from collections.abc import Iterator
from typing import Any

import adbc_driver_postgresql.dbapi as adbc
import polars as pl
import pyarrow as pa
from adbc_driver_postgresql import StatementOptions

from odga.errors import InputError
from odga.read.addresses import Address
from odga.read.columns import named_table
from odga.read.table import Piece, ReadOptions, Table, held_piece
from odga.wording import excerpt

_LAST_SEMICOLON = re.compile(r";(?:\s|;|--[^\n']*)*\Z")
_MOST_DIGITS = 38
_PLAIN_TYPES = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_boolean,
    pa.types.is_string,
    pa.types.is_binary,
    pa.types.is_time,
)


def pieces(address: Address, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    query = _LAST_SEMICOLON.sub("", options.query or "")
    try:
        with adbc.connect(address.uri, autocommit=False) as connection, connection.cursor() as cursor:
            cursor.execute("set transaction read only")
            fields = list(cursor.adbc_execute_schema(query))  # Only prepares the query.
            if not fields:
                raise InputError(f'The --query for {address.name} gives no columns. It must be a "select".')
            if batch_bytes:
                cursor.adbc_statement.set_options(**{StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(batch_bytes)})
            cursor.execute(_in_plain_types(query, fields))
            batches = cursor.fetch_record_batch()
            for batch in batches if batch_bytes else [batches.read_all()]:
                yield held_piece(_table(address.name, batch, fields))
    except (adbc.Error, pa.ArrowException, OSError) as error:
        # Not chained, since the driver's own message may quote the address.
        raise InputError(f"Cannot read {address.name}: {_cause(address.hide_passwords(str(error)))}.") from None


def _cause(message: str) -> str:
    """The server's own words, without the driver's around them."""
    lines = message.strip().splitlines() or ["unknown error"]
    return excerpt(re.sub(r"^.*(?:\[libpq\]|ERROR:|FATAL:) *", "", lines[0]), 200)


def _in_plain_types(query: str, fields: list[Any]) -> str:
    """The driver gives cents for money, raw bytes for rarer types, and nonsense for an infinite date."""
    names, columns = [f"c{place}" for place in range(len(fields))], []
    for name, field in zip(names, fields, strict=True):
        if _is_decimal(field):
            columns.append(f"{name}::numeric::text")
        elif pa.types.is_date(field.type) or pa.types.is_timestamp(field.type):
            ends = f"when {name} = 'infinity' then '9999-12-31' when {name} = '-infinity' then '0001-01-02'"
            columns.append(f"case {ends} else {name} end")
        else:
            columns.append(name if any(is_type(field.type) for is_type in _PLAIN_TYPES) else f"{name}::text")
    selected = ", ".join(f"{column} as {name}" for column, name in zip(columns, names, strict=True))
    return f"select {selected} from (\n{query}\n) as result({', '.join(names)})"


def _is_decimal(field: Any) -> bool:
    return not {b"numeric", b"money"}.isdisjoint((field.metadata or {}).values())


def _table(name: str, batch: Any, fields: list[Any]) -> Table:
    columns = zip(pl.DataFrame(batch), fields, strict=True)
    typed = [_decimals(column) if _is_decimal(field) else column for column, field in columns]
    return named_table(name, typed, [field.name for field in fields])


def _decimals(text: pl.Series) -> pl.Series:
    """Exact, unless one is NaN or has too many digits."""
    scale = (text.str.len_bytes() - 1 - text.str.find(".", literal=True)).max() or 0
    if isinstance(scale, int) and scale < _MOST_DIGITS:
        exact = text.cast(pl.Decimal(_MOST_DIGITS, scale), strict=False)
        if exact.null_count() == text.null_count():
            return exact
    return text.cast(pl.Float64)
