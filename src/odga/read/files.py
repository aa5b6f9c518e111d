"""Reading a file of any format: whole, in batches, or in parts for other processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

from odga.errors import InputError
from odga.read.formats import FORMATS, find_format
from odga.read.source import SERVER_SCHEMES, Source, locate, shown_name
from odga.read.table import Piece, ReadOptions, Table, excerpt

BATCH_BYTES = 32 * 2**20
_NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Part:
    """Some rows of a file, which any process that sees the file can read. `n_bytes` is their share of it on disk."""

    name: str
    n_bytes: int
    _title: str
    _load: Callable[[], Table]

    def read(self) -> Table:
        """The rows. There are none if the part holds only empty lines."""
        with _explaining(self.name, self._title):
            return self._load()


def check_readable(path: str | Path, options: ReadOptions = _NO_OPTIONS) -> None:
    """Refuse a file that cannot be opened, without reading its rows."""
    _identify(path, options)


def is_database(path: str | Path, options: ReadOptions = _NO_OPTIONS) -> bool:
    """Whether reading runs a query, which must not run again."""
    return options.query is not None or shown_name(path).startswith(SERVER_SCHEMES)


def read_table(path: str | Path, options: ReadOptions = _NO_OPTIONS) -> Table:
    """Read a whole file, or standard input for "-". Any fault in it raises `InputError`."""
    (table,) = _read(path, options, None)
    return table


def read_batches(
    path: str | Path, options: ReadOptions = _NO_OPTIONS, batch_bytes: int = BATCH_BYTES
) -> Iterator[Table]:
    """Yield the rows of `read_table` in batches, none of them empty.

    Delimited text, Parquet and LIBSVM take bounded memory; other formats come as one batch. A batch's notes are
    those on the whole file, followed by any on its own rows.
    """
    return _read(path, options, batch_bytes)


def split(path: str | Path, options: ReadOptions = _NO_OPTIONS, batch_bytes: int = BATCH_BYTES) -> list[Part]:
    """Divide a file into picklable parts that hold the rows of `read_table`, in order.

    A file that cannot be entered in the middle, such as a compressed one, is one part.
    """
    source, options, title = _identify(path, options)
    if source.is_piped:  # No other machine sees it, so the rows travel with the part.
        return [Part(source.name, source.n_bytes, title, partial(replace, read_table(path, options)))]
    with _explaining(source.name, title):
        parts = []
        for piece in _pieces(source, options, batch_bytes):
            if piece.fetch is None:
                return [Part(source.name, source.n_bytes, title, partial(_read_whole, source, options))]
            parts.append(Part(source.name, piece.n_bytes, title, piece.fetch))
    if not parts:
        raise InputError(f"{source.name} has no rows.")
    return parts


def _read(path: str | Path, options: ReadOptions, batch_bytes: int | None) -> Iterator[Table]:
    source, options, title = _identify(path, options)
    has_rows = False
    with _explaining(source.name, title):
        for piece in _pieces(source, options, batch_bytes):
            table = piece.load()
            if all(table.data.shape):
                has_rows = True
                yield table
    if not has_rows:
        raise InputError(f"{source.name} has no rows.")


def _read_whole(source: Source, options: ReadOptions) -> Table:
    (piece,) = _pieces(source, options, None)
    return piece.load()


def _identify(path: str | Path, options: ReadOptions) -> tuple[Source, ReadOptions, str]:
    """Find the file and its format, which goes into the options."""
    with _explaining(str(path), "a table"):
        source = locate(path)
        name = find_format(source, options)
    if source.is_packed and not FORMATS[name].is_text:
        raise InputError(f"{source.name} is compressed, which only text formats may be. Unpack it first.")
    return source, replace(options, format=name), FORMATS[name].title


def _pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    reader = import_module(f"odga.read.{FORMATS[str(options.format)].module}")
    has_batches = hasattr(reader, "pieces")
    if batch_bytes is None or not has_batches:
        source.check_packed_size()
    if has_batches:
        yield from reader.pieces(source, options, batch_bytes)
    else:
        load = partial(reader.read, source, options)
        yield Piece(load, source.n_bytes, load)


@contextmanager
def _explaining(name: str, title: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into one line."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit, ImportError):
        raise
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory. Split it into smaller files.") from error
    except BaseException as error:  # A panic in a Rust parser is not an Exception.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from error
        raise InputError(
            f"{name} cannot be read as {title}: {excerpt(str(error) or type(error).__name__, 100)}. "
            "It may be damaged; if it has another format, give its --format."
        ) from error
