"""The bytes behind a file name: plain, gzipped or piped."""

import atexit
import gzip
import shutil
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, cast

from odga import limits
from odga.errors import InputError

_BEST_GZIP_RATIO = 1032


@dataclass(frozen=True)
class Source:
    """A file that can be read any number of times."""

    name: str
    path: Path
    is_gzipped: bool
    is_piped: bool

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self.is_gzipped else self.path.open("rb")

    def head(self, n_bytes: int) -> bytes:
        with self.open() as stream:
            return stream.read(n_bytes)

    @property
    def n_bytes(self) -> int:
        return self.path.stat().st_size

    @property
    def extension(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix.removeprefix(".")

    def check_unpacked(self, n_bytes: float) -> None:
        if n_bytes > limits.MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self.name} unpacks to more than {limits.MAX_UNPACKED_BYTES / 2**30:g} GiB, the limit for a file "
                "that is read whole. Split it, or save it as CSV, Parquet or LIBSVM, which are read in batches."
            )

    def check_gzip_size(self) -> None:
        """Measure by unpacking and discarding, since gzip's own size field wraps at 4 GiB."""
        if self.is_gzipped and self.n_bytes * _BEST_GZIP_RATIO > limits.MAX_UNPACKED_BYTES:
            with self.open() as stream:
                while stream.read(2**20):
                    self.check_unpacked(stream.tell())

    def check_zip_size(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            self.check_unpacked(sum(member.file_size for member in archive.infolist()))


def locate(path: str | Path) -> Source:
    """Find the file, or take in the pipe, that the user named."""
    name, file = str(path), Path(path)
    is_piped = name == "-" or file.is_fifo()
    if name == "-":
        name, file = "standard input", Path(_spool(sys.stdin.buffer).name)
    elif is_piped:
        file = Path(_spool(file).name)
    elif not file.exists():
        raise InputError(f"{name} does not exist. Check its name and folder.")
    elif not file.is_file():
        raise InputError(f"{name} is a {'folder' if file.is_dir() else 'device'}. Name the files to read.")
    with file.open("rb") as stream:
        source = Source(name, file.absolute(), is_gzipped=stream.read(2) == b"\x1f\x8b", is_piped=is_piped)
    if not source.head(1):
        raise InputError(f"{name} is empty.")
    return source


@cache
def _spool(pipe: IO[bytes] | Path) -> IO[bytes]:
    """Copy a pipe to a temporary file that lasts as long as the process, because batches take several passes."""
    if isinstance(pipe, Path):
        with pipe.open("rb") as stream:
            return _spool(stream)
    copy = tempfile.NamedTemporaryFile(prefix="odga-")  # noqa: SIM115
    atexit.register(copy.close)
    shutil.copyfileobj(pipe, copy)
    copy.flush()
    return copy
