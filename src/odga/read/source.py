"""The bytes behind a file name: plain, compressed or piped."""

import atexit
import os
import re
import shutil
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, cast

from odga import limits
from odga.atomic import draft_folder
from odga.errors import InputError
from odga.read.addresses import shown_name
from odga.read.tenx import label_files, matrices_in

ZIP_START = b"PK\x03\x04"
# The first bytes of each, by its module. Python may be built without one, so they are imported on use.
_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY&SY", "lzma": rb"\xfd7zXZ\x00"}
_BYTES_OF_A_NUMBER = 8


@dataclass(frozen=True)
class Source:
    """A file that can be read any number of times. `member` is the one file in it, if it is a zip archive."""

    name: str
    path: Path
    is_piped: bool
    compression: str | None
    member: str | None
    modified: int  # So that what is cached for a file is not taken for its next version.

    def open(self) -> IO[bytes]:
        if self.member:
            with zipfile.ZipFile(self.path) as archive:  # The member stays open without it.
                return archive.open(self.member)
        if self.compression:
            return cast(IO[bytes], import_module(self.compression).open(self.path))
        return self.path.open("rb")

    @property
    def is_packed(self) -> bool:
        return bool(self.compression or self.member)

    def head(self, n_bytes: int) -> bytes:
        with self.open() as stream:
            return stream.read(n_bytes)

    def starts_with(self, magic: bytes) -> bool:
        return self.head(len(magic)) == magic

    @property
    def n_bytes(self) -> int:
        return self.path.stat().st_size

    @property
    def extension(self) -> str:
        return Path(re.sub(r"\.(gz|bz2|xz)$", "", (self.member or self.path.name).lower())).suffix.removeprefix(".")

    def check_unpacked(self, n_bytes: float) -> None:
        if n_bytes > limits.MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self.name} unpacks to more than {limits.MAX_UNPACKED_BYTES / 2**30:g} GiB, the limit for a file "
                "that is read whole. Split it, or save it as CSV, Parquet or LIBSVM, which are read in batches."
            )

    def check_numbers(self, count: float) -> None:
        self.check_unpacked(count * _BYTES_OF_A_NUMBER)

    def check_packed_size(self) -> None:
        """Measure by unpacking and discarding, since gzip's own size field wraps at 4 GiB."""
        if self.is_packed:
            with self.open() as stream:
                while stream.read(2**20):
                    self.check_unpacked(stream.tell())

    def check_zip_size(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            self.check_unpacked(sum(member.file_size for member in archive.infolist()))


def locate(path: str | Path) -> Source:
    """Find the file, or the matrix in the 10x folder, or take in the pipe, that the user named."""
    name, file = shown_name(path), Path(path)
    if not name:  # As when a script's variable is not set.
        raise InputError("A file's name is empty.")
    is_piped = name == "-" or file.is_fifo()
    if name == "-":
        name, file = "standard input", _spool(sys.stdin.buffer)
    elif is_piped:
        file = _spool(file)
    elif not file.exists():
        raise InputError(f"{name} does not exist. Check its name and folder.")
    elif file.is_dir() and len(matrices := matrices_in(file)) == 1:
        file = matrices[0]
    elif not file.is_file():
        raise InputError(f"{name} is a {'folder' if file.is_dir() else 'device'}. Name the files to read.")
    with file.open("rb") as stream:
        head = stream.read(10)
    compression = next((module for module, start in _COMPRESSIONS.items() if re.match(start, head)), None)
    member = _only_member(file) if head.startswith(ZIP_START) else None
    source = Source(name, file.absolute(), is_piped, compression, member, file.stat().st_mtime_ns)
    if not source.head(1):
        raise InputError(f"{name} is empty.")
    return source


def files_behind(path: str) -> list[Path]:
    """Every file that reading `path` may depend on."""
    if path == "-":
        return [Path("/dev/stdin")]  # The shell may have put a file there.
    if not os.path.exists(path):  # noqa: PTH110 - Path raises on a long address
        return []
    files = matrices_in(Path(path)) if Path(path).is_dir() else [Path(path)]
    journals = [Path(f"{Path(path).resolve()}-{kind}") for kind in ("wal", "shm", "journal")]  # SQLite's
    return [*files, *(labels for file in files for labels in label_files(file)), *journals]


def _only_member(path: Path) -> str | None:
    """Folders and the hidden files that macOS adds do not count. An archive of one array is an .npz file."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]*$", member)]
    return members[0] if len(members) == 1 and not members[0].endswith(".npy") else None


@cache
def _spool(pipe: IO[bytes] | Path, name: str = "input") -> Path:
    """Copy a pipe to a file that lasts as long as the process. It is closed, or Windows could not open it again."""
    if isinstance(pipe, Path):
        with pipe.open("rb") as stream:
            return _spool(stream, pipe.name)
    atexit.register((until_exit := ExitStack()).close)
    folder = until_exit.enter_context(draft_folder(Path(tempfile.gettempdir(), "odga")))
    with (path := folder / f"piped-{name}").open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return path
