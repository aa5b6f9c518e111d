"""Reading a file of any format: whole, in batches, or in parts for other processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from odga.errors import InputError
from odga.read.addresses import Address, parse_address, shown_name
from odga.read.formats import FORMATS, POSTGRESQL, Format, find_format
from odga.read.source import Source, locate
from odga.read.table import Piece, ReadOptions, Table, held_piece
from odga.read.transpose import transposed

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
    """Refuse a file that cannot be opened, without reading its rows or running its query."""
    _identify(path, options)


def is_database(path: str | Path, options: ReadOptions = _NO_OPTIONS) -> bool:
    """Whether reading runs the user's query, which must not run again."""
    return options.query is not None


def read_table(path: str | Path, options: ReadOptions = _NO_OPTIONS) -> Table:
    """Read a whole file, standard input for "-", or a query's result. Any fault in it raises `InputError`."""
    return _identify(path, options).whole()


def read_batches(
    path: str | Path, options: ReadOptions = _NO_OPTIONS, batch_bytes: int = BATCH_BYTES
) -> Iterator[Table]:
    """Yield the rows of `read_table` in batches, none of them empty.

    Delimited text, Parquet, LIBSVM, .h5ad and databases take bounded memory; other formats come as one batch. A
    batch's notes are those on the whole file and those on its own rows.
    """
    return _identify(path, options).tables(batch_bytes)


def split(path: str | Path, options: ReadOptions = _NO_OPTIONS, batch_bytes: int = BATCH_BYTES) -> list[Part]:
    """Divide a file into picklable parts that hold the rows of `read_table`, in order.

    A file that cannot be entered in the middle, such as a compressed one, is one part. The rows of a pipe or a query
    travel with their parts, since no other machine can get them.
    """
    found = _identify(path, options)
    source, title = found.source, found.format.title
    if isinstance(source, Address) or source.is_piped or found.options.format == "sqlite":
        pieces = map(held_piece, found.tables(batch_bytes))
        return [Part(source.name, piece.n_bytes, title, piece.load) for piece in pieces]
    parts = []
    with _explaining(source.name, title):
        for piece in found.pieces(batch_bytes):
            if piece.fetch is None:
                return [Part(source.name, source.n_bytes, title, found.whole)]
            parts.append(Part(source.name, piece.n_bytes, title, piece.fetch))
    if not parts:
        raise found.no_rows()
    return parts


@dataclass(frozen=True)
class _Input:
    source: Source | Address
    format: Format
    options: ReadOptions

    def whole(self) -> Table:
        (table,) = self.tables(None)
        return table

    def tables(self, batch_bytes: int | None) -> Iterator[Table]:
        has_rows = False
        with _explaining(self.source.name, self.format.title):
            for piece in self.pieces(batch_bytes):
                if all((table := piece.load()).data.shape):
                    has_rows = True
                    yield table
        if not has_rows:
            raise self.no_rows()

    def pieces(self, batch_bytes: int | None) -> Iterator[Piece]:
        reader = self.reader()
        has_batches = hasattr(reader, "pieces")
        if isinstance(self.source, Source) and (batch_bytes is None or not has_batches or self.options.transpose):
            self.source.check_packed_size()
        if has_batches and not self.options.transpose:
            yield from reader.pieces(self.source, self.options, batch_bytes)
        else:
            yield Piece(self._read_at_once, self.source.n_bytes if isinstance(self.source, Source) else 0, self.whole)

    def reader(self) -> ModuleType:
        try:
            return import_module(f"odga.read.{self.format.module}")
        except ModuleNotFoundError as error:
            if self.format.extra is None:
                raise
            install = f'In odga\'s folder, run: pip install ".[{self.format.extra}]"'
            raise InputError(f"Reading {self.source.name} needs {error.name}. {install}") from error

    def no_rows(self) -> InputError:
        return InputError(f"{self.source.name} has no rows{' for this --query' if self.options.query else ''}.")

    def _read_at_once(self) -> Table:
        if hasattr(reader := self.reader(), "pieces"):
            tables = [piece.load() for piece in reader.pieces(self.source, self.options, None)]
        else:
            tables = [reader.read(self.source, self.options)]
        if not tables or not tables[0].n_rows:
            raise self.no_rows()
        return transposed(tables[0]) if self.options.transpose else tables[0]


def _identify(path: str | Path, options: ReadOptions) -> _Input:
    """Find the file and its format, which goes into the options."""
    if options.query is not None and not options.query.strip():  # An unset shell variable, most likely.
        raise InputError('--query is empty. Give one such as "select * from orders".')
    if address := parse_address(path):
        if options.query is None:
            raise InputError(f'{address.name} needs a --query, such as "select * from orders".')
        return _Input(address, POSTGRESQL, options)
    with _explaining(shown_name(path), "a table"):
        source = locate(path)
        name = find_format(source, options)
    if source.is_packed and not FORMATS[name].is_text:
        raise InputError(f"{source.name} is compressed, which only text formats may be. Unpack it first.")
    if options.query is not None and name != "sqlite":
        raise InputError(f"{source.name} is no database, so it takes no --query.")
    return _Input(source, FORMATS[name], replace(options, format=name))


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
        raise InputError(  # Without the parser's own words, which may quote a private cell.
            f"{name} cannot be read as {title}. It may be damaged; if it has another format, give its --format."
        ) from error
