"""Where a command's outputs go, and the checks on that before the long work."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import IO

from odga.atomic import check_writable, replacing
from odga.errors import InputError
from odga.write.tables import check_format

STANDARD_OUTPUT = ("-", "/dev/stdout")
_NEED_A_FILE = ("--report", "--save")
_HELD_BYTES = 2**24


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    """`outputs` go by their options. None may replace an input or another output."""
    given = {option: path for option, path in outputs.items() if path is not None}
    sources = [file for path in inputs for file in _files_behind(path)]
    for option, path in given.items():
        if not path or (path == "-" and option in _NEED_A_FILE):
            raise InputError(f"{option} needs the name of a file.")
        check_writable(path, sources)
    if "-o" in given:
        check_format(given["-o"])
    for (option, path), (other, other_path) in combinations(given.items(), 2):
        if path in STANDARD_OUTPUT and other_path in STANDARD_OUTPUT:
            raise InputError(f"{option} and {other} both name standard output. Give one of them a file.")
        if os.path.realpath(path) == os.path.realpath(other_path) and not Path(path).is_char_device():
            raise InputError(f"{option} and {other} both name {path}. Give each its own file.")


@contextmanager
def byte_output(path: str) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all; for "-", standard output gets its content at the end."""
    if path != "-":
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
        return
    with tempfile.SpooledTemporaryFile(_HELD_BYTES) as held:
        yield held
        held.seek(0)
        sys.stdout.flush()
        while block := memoryview(held.read(_HELD_BYTES)):
            while block:  # Unbuffered, it may take only a part.
                block = block[sys.stdout.buffer.write(block) :]


def _files_behind(source: str) -> list[Path]:
    if source == "-":
        return [Path("/dev/stdin")]  # The shell may have put a file there.
    if "://" in source:
        return []
    if Path(source).is_dir():
        return [
            file for part in ("matrix", "barcodes", "features", "genes") for file in Path(source).glob(f"*{part}.*")
        ]
    return [Path(source)]
