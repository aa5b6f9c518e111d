"""Bytes to text, whole or in blocks that end between records."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from odga import limits
from odga.errors import InputError
from odga.read.source import Source

_USUAL_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_SAMPLE_BYTES = 2**18
_SEARCHED_BYTES = 2**28
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")


def end_of_lines(block: bytes) -> int:
    """The length of the whole lines in `block`. A final CR does not count: its LF may follow."""
    after_lf = block.rfind(b"\n") + 1
    return max(after_lf, block.rfind(b"\r", after_lf, -1) + 1)


@dataclass(frozen=True)
class Block:
    """Whole records of a text file. `utf8` is picklable, and fetches them only when called if the file can seek."""

    utf8: Callable[[], bytes]
    n_bytes: int
    is_first: bool
    is_last: bool


@dataclass(frozen=True)
class Text:
    """A file and its encoding."""

    source: Source
    encoding: str

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.encoding == "utf-8" else (f"Read as {self.encoding} text.",)

    @property
    def can_seek(self) -> bool:
        """Whether records can be found in the bytes on disk."""
        return not self.source.is_packed and not self.encoding.startswith(("utf-16", "utf-32", "utf-7", "iso2022"))

    def read(self, n_characters: int = -1) -> str:
        with self._open() as stream:
            return stream.read(n_characters).removeprefix("\ufeff")

    def blocks(
        self, n_bytes: int | None, end_of_records: Callable[[bytes], int] = end_of_lines, least: int = 1
    ) -> Iterator[Block]:
        """Cut the text into blocks of about `n_bytes`, and of `least` bytes or more. For None, yield it as one."""
        if n_bytes is None:
            yield Block(self._read_utf8, self.source.n_bytes, is_first=True, is_last=True)
        elif self.can_seek:
            with self.source.open() as stream:
                start = 0
                for block, is_last in self._cut(stream.read, n_bytes, end_of_records, least):
                    yield Block(partial(self._read_utf8, start, len(block)), len(block), start == 0, is_last)
                    start += len(block)
        else:
            with self._open() as text:
                blocks = self._cut(lambda length: text.read(length).encode(), n_bytes, end_of_records, least)
                for number, (block, is_last) in enumerate(blocks):
                    block = block if number else block.removeprefix(codecs.BOM_UTF8)
                    yield Block(partial(bytes, block), len(block), number == 0, is_last)

    def _open(self) -> IO[str]:
        return io.TextIOWrapper(self.source.open(), self.encoding, newline="")

    def _read_utf8(self, start: int = 0, length: int = -1) -> bytes:
        with self.source.open() as stream:
            stream.seek(start)
            block = stream.read(length)
        if self.encoding != "utf-8":  # Parsing checks UTF-8.
            block = block.decode(self.encoding).encode()
        return block if start else block.removeprefix(codecs.BOM_UTF8)

    def _cut(
        self, read: Callable[[int], bytes], n_bytes: int, end_of_records: Callable[[bytes], int], least: int
    ) -> Iterator[tuple[bytes, bool]]:
        pending = read(n_bytes)
        while peeked := read(1):
            end = end_of_records(pending)
            if end >= least:
                yield pending[:end], False
                pending = pending[end:]
            elif len(pending) > limits.MAX_LINE_BYTES:
                raise InputError(f"{self.source.name} has a line of more than {limits.MAX_LINE_BYTES // 2**20} MiB.")
            pending += peeked + read(n_bytes)
        yield pending, True


def open_text(source: Source, encoding: str | None) -> Text:
    """Settle the file's encoding, and refuse a file that is not text."""
    not_text = InputError(
        f"{source.name} is neither text nor a kind of table that odga reads. "
        "If it is text, give its --encoding, such as utf-16-le."
    )
    if encoding is None:
        from charset_normalizer import from_bytes

        # Tables are messier than the prose that it expects, so no reading is ruled out for that. Nor does one gain
        # by looking like a language: the English cells around a few Chinese ones would speak for cp1252.
        matches = from_bytes(_telling_sample(source), cp_isolation=_USUAL_ENCODINGS, threshold=10, language_threshold=1)
        if not matches:
            raise not_text
        encoding = min(matches, key=lambda match: match.encoding != "utf_8").encoding  # Never valid by chance.
    try:
        "".encode(encoding)  # Unlike a look-up, this also refuses codecs that are not for text.
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, utf-16, gbk or cp1252.") from None
    text = Text(source, codecs.lookup(encoding).name.removesuffix("-sig"))
    start = text.read(4096)
    if len(_CONTROL.findall(start)) > len(start) / 10:
        raise not_text
    if not start.strip() and len(start) < 4096:
        raise InputError(f"{source.name} is empty.")
    return text


def _telling_sample(source: Source) -> bytes:
    """The first lines that are not plain ASCII: the others say nothing of the encoding."""
    if source.head(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return source.head(2)
    with source.open() as stream:
        while stream.tell() < _SEARCHED_BYTES and (block := stream.read(_SAMPLE_BYTES)):
            block += stream.readline(limits.MAX_LINE_BYTES)
            if not block.isascii():
                lines = b"".join(line + b"\n" for line in block.splitlines() if not line.isascii())
                return lines * (1 + 1024 // len(lines))  # A short sample is judged poorly.
    return b""
