"""Bytes on their way to a file or to standard output."""

import gzip
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from odga.atomic import replacing

STANDARD_OUTPUT = ("-", "/dev/stdout")
_HELD_BYTES = 2**24


@contextmanager
def byte_output(path: str | Path) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all, packed if its name ends in .gz. "-" gets its content at the end."""
    if str(path) == "-":
        with tempfile.SpooledTemporaryFile(_HELD_BYTES) as held:
            yield held
            held.seek(0)
            sys.stdout.flush()
            while block := held.read(_HELD_BYTES):
                write_all(sys.stdout.buffer, block)
        return
    with replacing(path) as draft, draft.open("wb") as file:
        if not str(path).lower().endswith(".gz"):
            yield file
            return
        # With no name or time in it, the same content gives the same bytes.
        with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
            yield cast(IO[bytes], packed)


def write_all(stream: IO[bytes], content: bytes) -> None:
    """Unbuffered standard output, as with PYTHONUNBUFFERED, may take only a part and raise nothing."""
    rest = memoryview(content)
    while rest:
        rest = rest[stream.write(rest) :]
