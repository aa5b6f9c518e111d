"""Bytes to text, whole or in blocks that end between records."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from odga import limits
from odga.errors import InputError
from odga.read.encodings import codec_name, count_bad_bytes, find_encoding
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import Piece, Table

LINE_END = re.compile(r"\r\n?|\n")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")
_LEAST_LAST_BYTES = 2**16
_EXAMPLES = 5
_LOOKED_AT_BYTES = 4096
_SEARCHED_COLUMNS = 200
_BYTES_AT_ONCE = 2**18  # So that NumPy's temporary arrays stay in the cache.


def end_of_lines(block: bytes) -> int:
    """The length of the whole lines in `block`. A final CR does not count: its LF may follow."""
    after_lf = block.rfind(b"\n") + 1
    return max(after_lf, block.rfind(b"\r", after_lf, -1) + 1)


def count_line_ends(block: bytes) -> tuple[int, int]:
    """The number of LFs, and of CRs that no LF follows."""
    codes, has_cr = np.frombuffer(block, np.uint8), b"\r" in block
    n_lf = n_cr = 0
    for start in range(0, len(codes), _BYTES_AT_ONCE):
        part = codes[start : start + _BYTES_AT_ONCE + 1]
        is_lf = part == ord("\n")
        n_lf += int(np.count_nonzero(is_lf[:_BYTES_AT_ONCE]))
        if has_cr:
            n_cr += int(np.count_nonzero((part[:-1] == ord("\r")) > is_lf[1:]))
    return n_lf, n_cr + block.endswith(b"\r")


@dataclass(frozen=True)
class Block:
    """Whole records of a text file. Where the file can seek, `start` and `n_bytes` say where they are in it."""

    text: "Text"
    content: bytes | None
    start: int
    n_bytes: int
    first_line: int
    is_last: bool

    def utf8(self) -> bytes:
        content = self.content
        if content is None:
            with self.text.source.open() as stream:
                stream.seek(self.start)
                content = stream.read(self.n_bytes)
        if self.text.can_seek and self.text.encoding != "utf-8":  # Parsing checks UTF-8.
            with self.text.naming_bad_bytes():
                content = content.decode(self.text.encoding).encode()
        return content if self.start else content.removeprefix(codecs.BOM_UTF8)

    def piece(self, read: Callable[["Block"], Table]) -> Piece:
        fetch = partial(read, replace(self, content=None)) if self.text.can_seek else None
        return Piece(partial(read, self), self.n_bytes, fetch)


@dataclass(frozen=True)
class Text:
    """A file and its encoding."""

    source: Source
    encoding: str
    is_guess: bool

    def notes(self, frame: pl.DataFrame | None = None) -> tuple[Note, ...]:
        """A guessed encoding comes with cells of `frame` that show whether the guess was right."""
        if self.encoding == "utf-8":
            return ()
        if not self.is_guess or self.encoding.startswith("utf"):
            return (Note(NoteKind.ENCODING, (self.encoding,)),)
        columns = [] if frame is None else frame.get_columns()[:_SEARCHED_COLUMNS]
        words = (column.filter(column.str.contains(r"[^\x00-\x7f]")) for column in columns if column.dtype == pl.String)
        examples = tuple(islice(((column.name, column[0]) for column in words if len(column)), _EXAMPLES))
        return (Note(NoteKind.GUESSED_ENCODING, (self.encoding,), examples=examples),)

    @property
    def can_seek(self) -> bool:
        """Whether records can be found in the bytes on disk."""
        return not self.source.is_packed and not self.encoding.startswith(("utf-16", "utf-32", "utf-7", "iso2022"))

    def read(self, n_characters: int = -1) -> str:
        with self.naming_bad_bytes(), self._open() as stream:
            return stream.read(n_characters).removeprefix("\ufeff")

    def blocks(
        self, n_bytes: int | None, end_of_records: Callable[[bytes], int] = end_of_lines, least: int = 1
    ) -> Iterator[Block]:
        """Cut the text into blocks of about `n_bytes`, and of `least` bytes or more. For None, yield it as one."""
        start, line = 0, 1
        with self.naming_bad_bytes(), self.source.open() if self.can_seek else self._open() as stream:
            read = partial(_read_lines, stream)
            block = read(-1 if n_bytes is None else n_bytes)
            while n_bytes is not None:
                # The last block is never tiny, because a footer is told by the rows above it.
                following = read(n_ahead := min(n_bytes // 2 + 1, _LEAST_LAST_BYTES))
                if len(following) < n_ahead:
                    block += following
                    break
                end = end_of_records(block)
                if end >= least:
                    whole, block = block[:end], block[end:]
                    yield Block(self, whole, start, end, line, is_last=False)
                    start, line = start + end, line + sum(count_line_ends(whole))
                elif len(block) > limits.MAX_LINE_BYTES:
                    limit = limits.MAX_LINE_BYTES // 2**20
                    raise InputError(f"{self.source.name} has more than {limit} MiB on line {line}.")
                if block or not self.can_seek:
                    block = b"".join([block, following, read(n_bytes)])
                else:  # The usual case, without a copy.
                    stream.seek(start)
                    block = read(n_bytes)
            yield Block(self, block, start, len(block), line, is_last=True)

    @contextmanager
    def naming_bad_bytes(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(
                f"{self.source.name} has a byte{self._place_of_bad_byte()} that is not {self.encoding} text. "
                "Mend it, or give the file's --encoding, such as cp1252, gbk or utf-16-le."
            ) from error

    def _place_of_bad_byte(self) -> str:
        try:
            with self._open(errors="surrogateescape") as stream:
                return next((f" on line {line}" for line, text in enumerate(stream, 1) if count_bad_bytes(text)), "")
        except UnicodeError:  # Not every fault in UTF-16 can be escaped.
            return ""

    def _open(self, errors: str = "strict") -> IO[str]:
        return io.TextIOWrapper(self.source.open(), self.encoding, errors, newline="")


def _read_lines(stream: IO[bytes] | IO[str], length: int) -> bytes:
    """About `length` bytes, up to the end of a line if one is near. Text comes as UTF-8."""
    if isinstance(stream, io.BufferedReader) and length > 0:
        start = stream.tell()
        stream.seek(start + length)
        length += len(stream.readline(length))
        stream.seek(start)
    content = stream.read(length)
    return content.encode() if isinstance(content, str) else content


def open_text(source: Source, encoding: str | None) -> Text:
    """Settle the file's encoding, and refuse a file that is not text."""
    not_text = InputError(
        f"{source.name} is neither text nor a kind of table that odga reads. "
        "If it is text, give its --encoding, such as utf-16-le."
    )
    name = find_encoding(source) if encoding is None else encoding
    if name is None:
        raise not_text
    text = Text(source, codec_name(name), is_guess=encoding is None)
    head = source.head(_LOOKED_AT_BYTES)
    start = head.decode(text.encoding, "replace").removeprefix("\ufeff")
    if len(_CONTROL.findall(start)) > len(start) / 10:
        raise not_text
    if not start.strip() and len(head) < _LOOKED_AT_BYTES:
        raise InputError(f"{source.name} is empty.")
    return text
