"""The result of a query to a PostgreSQL server, through ADBC."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import adbc_driver_postgresql.dbapi as adbc
import polars as pl
import pyarrow as pa
from adbc_driver_postgresql import StatementOptions

from odga.errors import InputError
from odga.limits import MAX_DECIMAL_DIGITS
from odga.read.addresses import Address
from odga.read.columns import named_table
from odga.read.table import Piece, ReadOptions, Table, held_piece
from odga.wording import excerpt

# Up to the first semicolon outside strings, quoted names and comments.
_STATEMENT = re.compile(
    r"""(?:\b[eE]'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|(?<!\w)\$(\w*)\$.*?\$\1\$|--[^\n]*|/\*.*?\*/|[^;])*+""", re.DOTALL
)
_PLAIN_TYPES = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_boolean,
    pa.types.is_string,
    pa.types.is_binary,
    pa.types.is_time,
)


def pieces(address: Address, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    query, is_running = options.query or "", False
    try:
        with adbc.connect(address.uri, autocommit=False) as connection, connection.cursor() as cursor:
            cursor.execute("set transaction read only")
            cursor.execute("set client_encoding = 'UTF8'")  # The driver takes that for granted, in both directions.
            fields = list(cursor.adbc_execute_schema(query))  # Only prepares the query.
            if not fields:
                raise InputError(f'The --query for {address.name} gives no columns. It must be a "select".')
            if batch_bytes:
                cursor.adbc_statement.set_options(**{StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(batch_bytes)})
            is_running = True
            batches = _batches(cursor, _in_plain_types(next(_STATEMENT.finditer(query))[0], fields), batch_bytes)
            while (batch := _stoppable(partial(next, batches, None), cursor)) is not None:
                yield held_piece(_table(address.name, batch, fields))
    except (adbc.Error, pa.ArrowException, OSError) as error:
        words = excerpt(address.hide_passwords(str(error)).strip().partition("\n")[0], 300)
        # Not chained, since the driver's own message may quote the address.
        raise InputError(f"Cannot read {address.name}: {options.complaint(words) if is_running else words}.") from None


def _batches(cursor: Any, query: str, batch_bytes: int | None) -> Iterator[Any]:
    cursor.execute(query)
    batches = cursor.fetch_record_batch()
    yield from batches if batch_bytes else [batches.read_all()]


def _stoppable(call: Callable[[], Any], cursor: Any) -> Any:
    """Python hears no signal while the driver waits for the server, so another thread does the waiting."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(call)
        try:
            while not wait([future], timeout=1).done:  # On Windows, Ctrl-C ends no wait.
                pass
        except BaseException:
            cursor.adbc_cancel()
            raise
    return future.result()


def _in_plain_types(query: str, fields: list[Any]) -> str:
    """The driver gives cents for money, raw bytes for rarer types, and nonsense for an infinite date."""
    names, columns = [f"c{place}" for place in range(len(fields))], []
    for name, field in zip(names, fields, strict=True):
        if _is_decimal(field):
            columns.append(f"{name}::numeric::text")
        elif pa.types.is_interval(field.type):
            columns.append(f"(extract(epoch from {name}) * 1e6)::float8")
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
    return named_table(name, [_typed(*column) for column in columns], [field.name for field in fields])


def _typed(column: pl.Series, field: Any) -> pl.Series:
    if pa.types.is_interval(field.type):
        return column.round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    return _decimals(column) if _is_decimal(field) else column


def _decimals(text: pl.Series) -> pl.Series:
    """Exact, unless one is NaN or has too many digits."""
    whole, scale = (text.str.extract(digits).str.len_bytes().max() or 0 for digits in (r"(\d+)", r"\.(\d+)"))
    # With no more digits than it needs, a batch can be joined with the next.
    if isinstance(whole, int) and isinstance(scale, int) and whole + scale <= MAX_DECIMAL_DIGITS:
        exact = text.cast(pl.Decimal(max(whole + scale, 1), scale), strict=False)
        if exact.null_count() == text.null_count():
            return exact
    return text.cast(pl.Float64)
